"""Read a list for a trainer: in an audit, in `verify`, or after the user has edited it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from audionorm.core.findings import Finding, error
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.core.text_files import read_text, unquoted
from audionorm.targets.lists.contents import Locate, TrainerList
from audionorm.targets.lists.row_reader import ListReader
from audionorm.targets.rules import ListRule
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target


def reads_list(target: "Target", path: str) -> bool:
    """Whether a list that is given to `audit` is of the trainer's own kind."""
    if not target.lists or target.takes_pairs:  # Pairs are audited by the folders of their roles.
        return False
    if target.lists.holds_json(target):
        return path.lower().endswith(".jsonl")
    return target.lists.can_be_read and not path.lower().endswith(target.lists.foreign_extensions)


def read_list(
    target: "Target", path: str, locate: Locate = str, stats: DatasetStats | None = None
) -> TrainerList:
    """Read a list, and judge its rows. See `Target.read_list`."""
    lists = target.lists
    if lists is None or not lists.can_be_read:
        return TrainerList()
    if lists.read:
        contents = lists.read(target, path, locate, stats)
    else:
        reader = ListReader(
            title=target.title,
            formats=lists.formats_for(target),
            encoding=target.config.text.encoding,
            audio_dir=None if stats else getattr(target.trainer, "audio_dir", None),
        )
        contents = reader.read(path, locate)
    if (
        lists.reads_val
        and target.split_of_list(path) == "val"
        and not (contents.rows or contents.findings)
    ):
        message = f"It has no rows. {target.title} crashes."
        fix = "Move some here from training."
        contents.findings.append(error("too_few_clips", path, message, fix))
    for rule in target.rules_of(ListRule):
        contents.findings += rule.check(target, contents.rows)
    if target.transcripts and (from_list := target.transcripts.from_list):
        rows = (replace(row, text=row.text and from_list(row.text)) for row in contents.rows)
        contents.rows = Spool(rows)
    return contents


def read_edited_list(target: "Target", path: str) -> Iterable[Segment | Finding] | None:
    """The rows of one of our lists, or None if their columns have to be guessed."""
    if target.text_suffix and path.endswith(target.text_suffix):
        text = " ".join(read_text(path, target.config.text.encoding).split())
        return [Segment(audio=path, text=text, file=path, line=1)]
    if target.lists and target.lists.read_edited:
        return target.lists.read_edited(target, path)
    if target.lists and target.lists.formats:
        contents = read_list(target, path)
        rows = [*contents.rows, *contents.absent]
        if not (target.lists.formats_for(target)[0].quoted or target.lists.holds_json(target)):
            rows = list(map(_without_quotes, rows))
        return [*rows, *contents.unread]
    return None


def _without_quotes(row: Segment) -> Segment:
    """A spreadsheet puts quotes around every cell, or around those that hold a quote."""
    speaker = row.speaker and unquoted(row.speaker)
    if speaker == row.speaker and '""' not in (row.text or ""):
        return row
    text, language = row.text and unquoted(row.text), row.language and unquoted(row.language)
    return replace(row, text=text, speaker=speaker, language=language)
