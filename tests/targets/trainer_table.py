"""The table of docs/trainers.md. To write it again, run python -m tests.targets.trainer_table."""

import re
from typing import get_args

from audionorm.targets import TARGETS, load_settings
from audionorm.targets.target import Task
from tests.kit import ROOT

PAGE = ROOT / "docs/trainers.md"
HEADER = "| Profile | Task | Rate | Clips | Training list | Checked against | Run on our output |"


def clip_lengths(settings):
    config, chunk = settings.config, settings.recipe.chunk
    rate = config.output_rate
    if config.clip_samples:
        return f"{config.clip_samples / rate:.3g} s"
    has_maximum = config.chunk.max_seconds or settings.target.limits_at(None).has_maximum
    if not has_maximum:
        return "Any"
    start = f"{chunk.shortest / rate:.2g} to" if chunk.shortest > 2 else "Up to"
    return f"{start} {chunk.longest / rate:.3g} s"


def training_list(target):
    if name := target.name_of_list("train"):
        return name
    if target.links and target.links.sidecar:
        return f"{target.links.folder}/train, with {target.links.sidecar.suffix} files"
    return "None"


def row(name):
    settings = load_settings({"profile": name})
    target, checked = settings.target, settings.target.checked
    cells = [
        f"`{name}`",
        target.task.capitalize(),
        f"{settings.config.output_rate}{', stereo' if target.channels == 2 else ''}",
        clip_lengths(settings),
        training_list(target),
        f"{checked.repository} {checked.version}" if checked else "",
        (checked.ran or "Nothing") if checked else "",
    ]
    return f"| {' | '.join(cells)} |"


def updated_page():
    names = sorted(TARGETS, key=lambda name: get_args(Task).index(TARGETS[name].task))
    table = "\n".join([HEADER, "|---" * 7 + "|", *map(row, names)])
    page = PAGE.read_text("utf-8")
    return re.sub(r"\| Profile \|.*?\n\n", lambda _: f"{table}\n\n", page, count=1, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(updated_page(), "utf-8")
