"""Find the speakers who stand for several: by `speaker.by: folder`, or by one name in two inputs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.records import Root, Source
from audionorm.core.split_names import split_word
from audionorm.metadata.speakers import SpeakerNames

_COUNTED = r"(?i)(speaker|spk)?[ _-]?\d{1,2}"
"""The names that each list or diarizer gives anew."""


class MergedSpeakers:
    """Collects the speakers of a run's sources. With no roots, as for pairs, it checks nothing."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self._roots = roots
        self._any_corpus = False
        self._inputs_by_speaker: dict[str, set[int]] = defaultdict(set)
        self._listed_names: dict[tuple[int, str], set[str]] = defaultdict(set)
        """For an input and a speaker by folder, the names that lists and cues give instead."""

        self._subfolders: dict[int, set[str]] = defaultdict(set)
        """The folders in each input that is one speaker as a whole."""

    def add(self, source: Source, names: SpeakerNames) -> None:
        is_by_folder = names.by == "folder"
        if source.drop_reason or not self._roots or (len(self._roots) == 1 and not is_by_folder):
            return
        self._any_corpus |= source.corpus_speaker is not None
        rows = source.segments or [source.whole]
        row_by_name = {row.speaker or source.whole.speaker: row for row in rows}
        for listed_name, row in row_by_name.items():
            speaker = names.of(source, row)
            if speaker:
                self._inputs_by_speaker[speaker].add(source.input)
            if is_by_folder and (name := listed_name or source.corpus_speaker):
                self._listed_names[source.input, speaker or ""].add(names.renamed(name))
        prefix = self._roots[source.input].prefix
        folder, has_folder, _ = source.name.removeprefix(prefix).partition("/")
        if is_by_folder and has_folder and f"{source.speaker}/" == prefix:
            self._subfolders[source.input].add(folder)

    def findings(self) -> Iterator[Finding]:
        yield from self._folders_with_several_names()
        yield from self._inputs_with_several_folders()
        yield from self._names_in_several_inputs()

    def _folders_with_several_names(self) -> Iterator[Finding]:
        for (position, speaker), names in sorted(self._listed_names.items()):
            if len(names) > 1:
                message = (
                    f"speaker.by: folder makes one speaker of {speaker or 'the input'}, but its "
                    f"lists or cues tell {some(sorted(names))} apart."
                )
                path = self._roots[position].path
                yield warning("speaker_id", path, message, "Set speaker.by: auto.")

    def _inputs_with_several_folders(self) -> Iterator[Finding]:
        fix = "If those are speakers, give the input as {path: FOLDER, speaker: {by: folder}}."
        for position, folders in self._subfolders.items():
            if len(folders) > 1:
                root = self._roots[position]
                message = (
                    f"With several inputs, all of this one is the speaker {root.prefix[:-1]}, "
                    f"though it has the folders {some(sorted(folders))}."
                )
                yield warning("speaker_id", root.path, message, fix)

    def _names_in_several_inputs(self) -> Iterator[Finding]:
        fix = "If they are other people, give each input a name, as in {path: FOLDER, name: calls}."
        speakers_by_inputs = defaultdict(list)
        for speaker, positions in sorted(self._inputs_by_speaker.items()):
            if len(positions) > 1:
                speakers_by_inputs[tuple(sorted(positions))].append(speaker)
        for inputs, speakers in speakers_by_inputs.items():
            first, *others = [self._roots[position].path for position in inputs]
            message = (
                f"This input and {some(others)} share {count(len(speakers), 'speaker')} by name: "
                f"{some(speakers)}."
            )
            are_splits = all(split_word(os.path.basename(path)) for path in (first, *others))
            are_counted = all(re.fullmatch(_COUNTED, speaker) for speaker in speakers)
            is_in_doubt = are_counted and not (are_splits or self._any_corpus)
            yield (error if is_in_doubt else warning)("speaker_id", first, message, fix)
