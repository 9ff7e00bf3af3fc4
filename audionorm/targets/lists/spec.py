"""`Lists`: the part of a `Target` that describes its lists."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from audionorm.core.config.schema import Path, TrainerOptions
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.lists.contents import Locate, TrainerList
from audionorm.targets.lists.formats import JsonFormat, RowFormat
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

    choose_format: Callable[["Target", DatasetStats], RowFormat] | None = None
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
            return self.choose_format(target, stats)
        return next(iter(self.formats_for(target)), None)
