"""The integer ids that speakers keep from run to run, and the checks on their names."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import some
from audionorm.core.text_files import read_text

SPEAKERS = "filelists/speakers.json"


def similar_names(names: Iterable[str], path: str) -> Iterator[Finding]:
    """The warnings for speakers whose names differ only in case, width or spacing."""
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings["".join(unicodedata.normalize("NFKC", name).casefold().split())].append(name)
    for first, *others in spellings.values():
        if others:
            message = f"The speakers {first} and {some(others)} differ only in case or spacing."
            aliases = json.dumps(dict.fromkeys(others, first), ensure_ascii=False)
            fix = f"If they are one, set speaker.aliases: {aliases}."
            yield warning("speaker_id", path, message, fix)


def is_id(name: str) -> bool:
    """Whether a speaker's name is a plain integer."""
    return re.fullmatch(r"0|[1-9][0-9]{0,5}", name) is not None


def read_speaker_ids(path: str) -> dict[str, int]:
    """The ids that earlier runs gave, or that the user has written in their place."""
    if not os.path.exists(path):
        return {}
    try:
        ids = json.loads(read_text(path))
    except (ValueError, RecursionError):
        ids = None
    if not (isinstance(ids, dict) and _are_distinct_ids(list(ids.values()))):
        raise ConfigError(
            f'{path} must give each speaker an id of its own, as in {{"ann": 0, "bo": 1}}. Fix it, '
            "or delete it to number the speakers anew."
        )
    return ids


def _are_distinct_ids(values: Sequence[object]) -> bool:
    are_ids = all(type(value) is int and value >= 0 for value in values)
    return are_ids and len(set(values)) == len(values)


def number_speakers(
    names: Collection[str],
    history: Mapping[str, int],
    in_id_order: Sequence[str],
    listed_ids: Collection[str],
) -> dict[str, int]:
    """Ids for all speakers, past and present: by the settings, then as before, then as listed."""
    ids: dict[str, int] = {}
    taken: set[int] = set()
    claims = [
        *((name, number) for number, name in enumerate(in_id_order)),
        *history.items(),
        *((name, int(name)) for name in sorted(names) if name in listed_ids),
    ]
    for name, number in claims:
        if name not in ids and number not in taken:
            ids[name] = number
            taken.add(number)
    newcomers = sorted(set(names) - ids.keys())
    for number, name in enumerate(newcomers, start=max(taken, default=-1) + 1):
        ids[name] = number
    return dict(sorted(ids.items(), key=lambda item: item[1]))


def check_ids(path: str, history: Mapping[str, int], ids: Mapping[str, int]) -> Iterator[Finding]:
    """The warning for ids that no longer fit a model that was trained with the earlier ones."""
    before = max(history.values(), default=-1) + 1
    now = max(ids.values(), default=-1) + 1
    moved = [name for name, number in history.items() if ids.get(name) != number]
    if moved or 0 < before < now:
        grown = f"n_speakers grows from {before} to {now}"
        change = f"The ids of {some(moved)} have changed" if moved else grown
        fix = "Train anew, or adapt the checkpoint's speaker embedding."
        yield warning("speaker_id", path, f"{change}, so old checkpoints no longer fit.", fix)
