"""The message for a name that is no profile. A trainer with a similar name is often another one."""

import re
from collections.abc import Iterable
from typing import get_args

from audionorm.targets.target import Task
from audionorm.targets.trainers import TARGETS


def profiles_by_task(names: Iterable[str] = TARGETS) -> str:
    """The names in groups, each with its task."""
    tasks = {name: TARGETS[name].task for name in names}
    groups = {task: [name for name in tasks if tasks[name] == task] for task in get_args(Task)}
    return "; ".join(f"{', '.join(group)} ({task})" for task, group in groups.items() if group)


def same_trainer(word: str, names: Iterable[str]) -> str:
    """A sentence that names the profile or format which `word` stands for, if there is one."""
    spellings: dict[str, str] = {}
    for name in names:
        others = (TARGETS[name].title, *TARGETS[name].other_names) if name in TARGETS else ()
        spellings |= dict.fromkeys(map(_plain, (name, *others)), name)
    typed = _plain(word[:100])
    slips = (name for spelling, name in spellings.items() if _is_a_slip(typed, spelling))
    name_meant = spellings.get(typed) or next(slips, None)
    return f" Did you mean {name_meant}?" if name_meant else ""


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_a_slip(typed: str, name: str) -> bool:
    """Another version, or a name with a part more or less, is another trainer."""
    from difflib import SequenceMatcher

    if re.findall(r"\d", typed) != re.findall(r"\d", name) or typed in name or name in typed:
        return False
    return len(name) > 4 and SequenceMatcher(None, typed, name).ratio() >= 0.8
