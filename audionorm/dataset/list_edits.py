"""Add what the user has changed in our lists to corrections.jsonl."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from audionorm.core import files
from audionorm.core.formatting import count, some
from audionorm.core.records import Segment
from audionorm.dataset.list_comparison import Changes, ListComparison
from audionorm.dataset.list_kinds import clip_lists, split_of, target_of_lists
from audionorm.metadata import append_corrections, correction, read_corrections
from audionorm.store import CORRECTIONS, Filelists, Output
from audionorm.targets import Target


@dataclass
class ListEdits:
    """The edits that are not in corrections.jsonl yet."""

    output: Output
    corrections_sha256: str | None
    """The hash of corrections.jsonl before these edits, and after `save` with them."""

    corrections: list[Segment] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)
    """The edited lists, as they were read."""

    notes: list[str] = field(default_factory=list)

    def summary(self) -> Iterator[str]:
        """What the edits do."""
        yield from self.notes
        clips = defaultdict[str, list[str]](list)
        for row in self.corrections:
            for label, value in row.extra.items():
                if label != "drop":
                    clips[f"change the {label} of"].append(row.audio)
                elif value:
                    clips["drop"].append(row.audio)
        for action, ids in clips.items():
            yield f"Your edits of the lists {action} {count(len(ids), 'clip')}: {some(ids, 3)}."

    def save(self, scratch: Callable[[], str]) -> None:
        """Add the edits to corrections.jsonl. The output must be locked."""
        path = self.output.path(CORRECTIONS)
        lists = Filelists(self.output)
        is_as_read = files.sha256_of(path) == self.corrections_sha256
        copies = {name: files.read_if_there(lists.copy_path(name)) for name in self.contents}
        if copies == self.contents and not is_as_read:
            return  # A review has taken them in since, and its own rows are later.
        if self.corrections:
            append_corrections(path, self.corrections, scratch())
            if is_as_read:
                self.corrections_sha256 = files.sha256_of(path)
        for name, content in self.contents.items():
            lists.mark_taken_in(name, content, scratch())


def find_edits(output: Output, target: Target) -> ListEdits:
    """Read the edits of an output's lists. Raises ConfigError unless all of them can be read."""
    path = output.path(CORRECTIONS)
    edits = ListEdits(output, files.sha256_of(path))
    encoding = target.config.text.encoding
    target = target_of_lists(output, target)
    lists = Filelists(output)
    edited = [
        name
        for name in clip_lists(output, target)
        if lists.is_pending(name) or (split_of(name, target) is None and lists.is_edited(name))
    ]
    if not edited:
        return edits
    edits.contents = {name: files.read_if_there(output.path(name)) or b"" for name in edited}
    corrected: Changes = {}
    for row in read_corrections(path, encoding):
        if isinstance(row, Segment):
            corrected[row.audio] = corrected.get(row.audio, {}) | row.extra
    comparison = ListComparison(output, target, encoding, corrected)
    edits.notes = comparison.notes
    for clip, changes in comparison.changes(edited).items():
        if not changes.items() <= corrected.get(clip, {}).items():
            edits.corrections.append(correction(clip, changes, path))
    return edits
