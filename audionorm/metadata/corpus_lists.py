"""Read the lists of the corpora that a group's audio belongs to."""

from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.metadata.corpora import Layout
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.listed_rows import Rank
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import bare_name
from audionorm.metadata.row_matcher import ListOptions, RowMatcher


def read_corpus_lists(
    files: GroupFiles, layouts: Layouts, matcher: RowMatcher, inventory: Inventory
) -> None:
    """A corpus's list is about the audio that its layout leads to it from. Rows match by stem."""
    if not layouts:
        return
    lists: dict[str, tuple[Layout, str | None]] = {}
    audio_by_row = Table(str)
    for audio in files.all_audio():
        if corpus := layouts.match(audio.path):
            if (
                speaker_table := layouts.speaker_table_of(corpus)
            ) and speaker_table not in inventory:
                inventory.pass_over(speaker_table)
            for path, split in layouts.lists_of(corpus):
                lists[path] = corpus.layout, split
                audio_by_row.add(_row_key(path, audio.path), audio.path)
    for layout in layouts.recognized.values():
        inventory.note(f"{layout.title}. {layout.note}" if layout.note else layout.title)

    def read(path: str, layout: Layout, options: ListOptions) -> None:
        listing = open_list(_list_file(files, path, layout))
        # A list above the input also has the rows of the corpus's other subsets.
        is_in_input = any(is_above(root.path, path) for root in files.roots.values())
        findings: list[Finding] = []
        unmatched: list[Segment] = []
        matched = 0
        for row in listing.rows:
            if isinstance(row, Finding):
                findings.append(row)
            elif audio_paths := audio_by_row.get(_row_key(path, row.audio)):
                if tidy_row := layout.tidy(row):
                    matcher.add_row(audio_paths, tidy_row, options)
                matched += 1
            elif is_in_input:
                unmatched.append(row)
        matcher.report(findings, unmatched)
        if path not in inventory:
            inventory.used_list(path, listing.describe(), matched)

    for path, (layout, split) in lists.items():
        try:
            read(path, layout, ListOptions(rank=Rank.CORPUS, split=split))
        except ConfigError as cause:
            inventory.unusable(path, cause)


def _row_key(list_path: str, audio: str) -> str:
    return f"{list_path}\0{bare_name(audio)}"


def _list_file(files: GroupFiles, path: str, layout: Layout) -> ListFile:
    return ListFile(
        path=path,
        fs=files.fs,
        encoding=files.config.text.encoding,
        format=layout.format,
        columns=layout.columns,
        quotes_are_text=True,
    )
