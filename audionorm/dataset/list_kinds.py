"""Which files of an output are lists that name its clips, and so may hold the user's edits."""

import os
from contextlib import suppress

from audionorm.core import files
from audionorm.core.errors import ConfigError
from audionorm.core.rows import SPLITS
from audionorm.store import LISTS, Filelists, Output, plain_list_name
from audionorm.targets import Target, is_untranscribed_list, recorded_settings


def is_clip_list(name: str, target: Target) -> bool:
    """Whether a path in an output is that of a split's list, or of the list for missing texts."""
    if not name.startswith(f"{LISTS}/"):
        return False
    is_for_texts = target.needs_text and is_untranscribed_list(name.removeprefix(f"{LISTS}/"))
    return is_for_texts or is_text_file(name, target) or split_of(name, target) is not None


def is_text_file(name: str, target: Target) -> bool:
    """Whether a file holds the text of one clip, as some trainers want it."""
    return bool(target.text_suffix and name.endswith(target.text_suffix))


def split_of(name: str, target: Target) -> str | None:
    splits = {f"{LISTS}/{target.name_of_list(split)}": split for split in SPLITS}
    return splits.get(plain_list_name(name))


def clip_lists(output: Output, target: Target) -> list[str]:
    """The lists in an output that name clips."""
    present = (f"{LISTS}/{name}" for name in files.names_in(output.path(LISTS)))
    names = sorted({*present, *Filelists(output).recorded()})
    return [
        name for name in names if is_clip_list(name, target) and os.path.isfile(output.path(name))
    ]


def target_of_lists(output: Output, target: Target) -> Target:
    """The target that wrote an output's lists, if it is not this one, which would misread them."""
    info = output.info()
    if info and info.profile not in (None, target.config.profile):
        with suppress(ConfigError):  # The next run replaces a damaged dataset.json.
            return recorded_settings(info).target
    return target
