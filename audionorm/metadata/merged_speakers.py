"""Find the speakers who stand for several: by `speaker.by: folder`, or by one name in two inputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count, some
from audionorm.core.records import Root, Source
from audionorm.metadata.speakers import SpeakerNames


class MergedSpeakers:
    def __init__(self, roots: Sequence[Root]) -> None:
        self._roots = roots
        self._inputs: dict[str, set[int]] = defaultdict(set)
        self._told_apart: dict[tuple[int, str], set[str]] = defaultdict(set)
        self._folders: dict[int, set[str]] = defaultdict(set)

    def add(self, source: Source, names: SpeakerNames) -> None:
        if source.drop_reason or len(self._roots) < (1 if names.by == "folder" else 2):
            return
        root = self._roots[source.input]
        rows = {
            row.speaker or source.whole.speaker: row for row in source.segments or [source.whole]
        }
        for told, row in rows.items():
            speaker = names.of(source, row)
            if speaker:
                self._inputs[speaker].add(source.input)
            if names.by == "folder" and (name := told or source.corpus_speaker):
                self._told_apart[source.input, speaker or ""].add(names.renamed(name))
        folder, has_folder, _ = source.name.removeprefix(root.prefix).partition("/")
        if names.by == "folder" and has_folder and f"{source.speaker}/" == root.prefix:
            self._folders[source.input].add(folder)

    def findings(self) -> Iterator[Finding]:
        for (at, speaker), names in sorted(self._told_apart.items()):
            if len(names) > 1:
                message = (
                    f"speaker.by: folder makes one speaker of {speaker or 'the input'}, but its lists "
                    f"or cues tell {some(sorted(names))} apart."
                )
                yield warning("speaker_id", self._roots[at].path, message, "Set speaker.by: auto.")
        for at, folders in self._folders.items():
            if len(folders) > 1:
                root = self._roots[at]
                message = (
                    f"With several inputs, all of this one is the speaker {root.prefix[:-1]}, though it "
                    f"has the folders {some(sorted(folders))}."
                )
                fix = "If those are speakers, give the input as {path: FOLDER, speaker: {by: folder}}."
                yield warning("speaker_id", root.path, message, fix)
        shared = defaultdict(list)
        for speaker, inputs in sorted(self._inputs.items()):
            if len(inputs) > 1:
                shared[tuple(sorted(inputs))].append(speaker)
        for (first, *others), speakers in shared.items():
            message = (
                f"This input and {some([self._roots[at].path for at in others])} share "
                f"{count(len(speakers), 'speaker')} by name: {some(speakers)}."
            )
            fix = "If they are other people, give each input a name, as in {path: FOLDER, name: calls}."
            yield warning("speaker_id", self._roots[first].path, message, fix)
