"""`Lists`: the part of a `Target` that describes its lists."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from audionorm.core.config.schema import Path, TrainerOptions
from audionorm.core.findings import Finding, error
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.core.speaker_ids import is_id
from audionorm.core.spool import Spool
from audionorm.core.text_files import read_text, unquoted
from audionorm.targets.lists.contents import Locate, TrainerList
from audionorm.targets.lists.formats import JsonFormat, RowFormat
from audionorm.targets.lists.reader import ListReader
from audionorm.targets.rules import ListRule
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target

Files = dict[str, Iterable[str]]
"""The lines of each file, by its name."""


class ListOptions(TrainerOptions, frozen=True):
    """The options of a trainer that is given a folder of audio beside its list."""

    audio_dir: Path | None = None


class ExportLayout(Struct, frozen=True, kw_only=True):
    """Where an export puts a trainer's files."""

    audio_folder: str = "wavs"
    list_names: dict[str, str] = {}
    """By split, if they are not those of an output."""

    rows_hold_ids: bool = False
    """Whether a row names its clip by id, and not by path."""


class Lists(Struct, frozen=True, kw_only=True):
    """A trainer's lists. Give `formats` for rows between pipes or JSON lines, or else `write`.

    With `write` and no `read`, the lists are not read back, and `audit` judges the clips alone.
    """

    name: str = ""
    """The name of a split's list, with {split} in it. A trainer that reads only sidecars has none."""

    train_name: str | None = None
    """The name of the training list, if the trainer demands one."""

    formats: Sequence[RowFormat] | Callable[["Target"], Sequence[RowFormat]] = ()
    """The formats that the trainer reads. We write the first, unless `choose_format` is given."""

    choose_format: Callable[[DatasetStats], RowFormat] | None = None
    cells: dict[str, Callable[["Target", ClipRow], str]] = {}
    """Makes the cells of a column, where the trainer wants them otherwise than we list them."""

    reads_val: bool = False
    """Whether its command takes a validation list beside the training list."""

    other_files: Callable[["Target", DatasetStats], Files] | None = None
    """Makes the files that lie beside the lists, such as a config or a vocabulary."""

    write: Callable[["Target", Iterable[ClipRow], str, DatasetStats], Files] | None = None
    """Makes the lists. The trainer sees a clip at the given prefix plus `row.path`."""

    read: Callable[["Target", str, Locate, DatasetStats | None], TrainerList] | None = None
    """Reads a list as strictly as the trainer does. See `Target.read_list`."""

    read_edited: Callable[["Target", str], Iterable[Segment | Finding]] | None = None
    """Reads one of our lists after the user has edited it, if its rows are not between pipes."""

    exported: ExportLayout = ExportLayout()
    foreign_extensions: tuple[str, ...] = (".jsonl", ".json", ".gz", ".scp", ".stm")
    """`audit` reads a list with one of these as `normalize` would, and not as the trainer."""

    @property
    def can_be_read(self) -> bool:
        return bool(self.read or self.formats)

    @property
    def has_split_folders(self) -> bool:
        return self.name.startswith("{split}/")

    def name_of(self, split: str) -> str:
        return (
            self.train_name
            if split == "train" and self.train_name
            else self.name.format(split=split)
        )

    def holds_json(self, target: "Target") -> bool:
        return any(isinstance(list_format, JsonFormat) for list_format in self.formats_for(target))

    def formats_for(self, target: "Target") -> Sequence[RowFormat]:
        return self.formats(target) if callable(self.formats) else self.formats

    def format_to_write(self, target: "Target", stats: DatasetStats) -> RowFormat | None:
        if self.choose_format:
            return self.choose_format(stats)
        return next(iter(self.formats_for(target)), None)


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
    if target.numbers_speakers and not lists.read and "speaker" in contents.columns:
        contents.findings += _speakers_that_are_no_ids(target, contents.rows)
    for rule in target.rules_of(ListRule):
        contents.findings += rule.check(target, contents.rows)
    if target.transcripts and (from_list := target.transcripts.from_list):
        rows = (replace(row, text=row.text and from_list(row.text)) for row in contents.rows)
        contents.rows = Spool(rows)
    return contents


def _speakers_that_are_no_ids(target: "Target", rows: Iterable[Segment]) -> Iterator[Finding]:
    for row in rows:
        if not is_id(row.speaker or ""):
            message = (
                f"The speaker is {row.speaker!r}, and {target.title} takes only plain integers."
            )
            yield error("speaker_id", row.file, message, "Give it a number.", row.line)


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
