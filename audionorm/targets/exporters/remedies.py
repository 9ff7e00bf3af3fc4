"""`export` takes no settings, so advice that names one must say where to give it."""

import re
from functools import cache

from audionorm.core.formatting import Command
from audionorm.targets.exporters.parts import Export
from audionorm.targets.settings import all_setting_types
from audionorm.targets.trainers import TARGETS


@cache
def _setting() -> re.Pattern[str]:
    """Matches the name of a setting. One that is also a word must be quoted, or have a value."""
    keys = list(all_setting_types())
    compound = "|".join(re.escape(key) for key in keys if not key.isalpha())
    words = "|".join(key for key in [*keys, "split"] if key.isalpha())
    return re.compile(
        rf"(?<![\w./-])(?:{compound})(?![\w/]|\.\w)|`(?:{words})`|\b(?:ignore|channels): "
    )


def with_remedy(export: Export, advice: str) -> str:
    """A message or a fix. If it names a setting, it also says that `normalize` takes that."""
    if isinstance(advice, Command) or "export again" in advice or not _setting().search(advice):
        return advice
    # Only an output that was made for a trainer has that trainer's options.
    is_for_another = export.kind in TARGETS and export.kind != export.settings.config.profile
    profile = f" with --profile {export.kind}" if is_for_another and "trainer." in advice else ""
    if "normalize" in advice and not profile:
        return f"{advice} Then export again."
    return f"{advice} Give that to `audionorm normalize`{profile}, and export again."
