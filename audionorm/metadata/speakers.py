"""Name the speaker of a source, by its rows, its cues or its path, and find names that merge voices."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from audionorm.core.config.schema import Speaker
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.ids import as_text, split_extension
from audionorm.core.input_paths import ARCHIVE_IN_PATH
from audionorm.core.records import Root, Segment, Source
from audionorm.core.speaker_ids import is_id
from audionorm.core.split_names import SPLIT_WORDS, split_word
from audionorm.metadata.match import AUDIO_FOLDERS

_DIARIZERS_NAME = re.compile(r"SPEAKER_\d\d|Speaker \d\d?")
_NUMBERED_NAME = re.compile(r"(?:(?:speaker|spk)[ _-]?)?(?:\d\d?|[a-z])|s\d", re.IGNORECASE)
_COUNTED = r"(?i)(speaker|spk)?[ _-]?\d{1,2}"
"""The names that each list or diarizer gives anew."""


class SpeakerNames:
    """The rules that turn the speaker of a row, a cue or a path into a name.

    Paths count from after `prefix`, or from after the role of a pair. `top_folder` is the speaker
    of files that lie in no folder. `input_name` goes before every name. With
    `has_several_recordings`, a diarizer's `SPEAKER_00` gets the name of its recording before it.
    """

    def __init__(
        self,
        options: Speaker,
        trainers_names: Sequence[str] = (),
        *,
        has_roles: bool = False,
        prefix: str = "",
        top_folder: str | None = None,
        input_name: str | None = None,
        has_several_recordings: bool = False,
    ) -> None:
        self.by = options.by
        self.in_id_order = [_composed(name) for name in options.names or trainers_names]
        self._has_roles = has_roles
        self._prefix = prefix
        self._top_folder = top_folder
        self._input_name = input_name
        self._has_several_recordings = has_several_recordings
        self._pattern = re.compile(options.pattern) if options.pattern else None
        self._aliases = {_composed(old): _composed(new) for old, new in options.aliases.items()}
        self._wanted = set(self.in_id_order) if options.names else set()
        self._ids_stand_for_names = not any(map(is_id, self.in_id_order))

    def of(
        self, source: Source, segment: Segment | None = None, typed: str | None = None
    ) -> str | None:
        """The speaker of a source, or of one of its segments. `typed` is from a row for the clip."""
        if self.by == "none":
            return None
        segment_speaker = segment.speaker if segment else None
        is_row_of_list = bool(segment and segment.audio)  # Or else it is a cue.
        listed = typed or (segment_speaker if is_row_of_list else None) or source.whole.speaker
        if self.by == "folder":
            name = self._by_folder(source)
        else:
            name = listed or segment_speaker or self._by_pattern(source)
        if not name and self.by == "auto":
            name = source.corpus_speaker
        if not name:
            return None
        if segment and name == segment_speaker and not typed and self._is_local(name, segment):
            recording = split_extension(self._relative_name(source))[0]
            name = f"{recording}-{name}".replace("/", "-")
        name = self.renamed(name)
        is_listed_id = self._ids_stand_for_names and name == listed and is_id(name)
        if is_listed_id and int(name) < len(self.in_id_order):
            return self.in_id_order[int(name)]
        return self.renamed(f"{self._input_name}_{name}") if self._input_name else name

    def _is_local(self, name: str, segment: Segment) -> bool:
        """Whether a name only counts the voices of one recording, and no setting speaks of it."""
        if not self._has_several_recordings or name in self._aliases or name in self.in_id_order:
            return False
        is_from_transcript_list = bool(segment.audio and segment.text)  # Its ids hold throughout.
        pattern = _DIARIZERS_NAME if is_from_transcript_list else _NUMBERED_NAME
        return pattern.fullmatch(name) is not None

    def _relative_name(self, source: Source) -> str:
        name = source.name.removeprefix(self._prefix)
        return name.partition("/")[2] if self._has_roles else name

    def _by_folder(self, source: Source) -> str | None:
        """The first folder. Under one such as `wav` or `train`, the next that may be a person's."""
        *folders, name = self._relative_name(source).split("/")
        if folders and _is_of_no_speaker(folders[0]):
            others = [folder for folder in folders if not _is_of_no_speaker(folder)]
            folders = [folder for folder in others if folder in name] or others or folders
        folder = folders[0] if folders else self._top_folder
        return ARCHIVE_IN_PATH.sub("", folder) if folder else None

    def _by_pattern(self, source: Source) -> str | None:
        match = self._pattern.search(self._relative_name(source)) if self._pattern else None
        if match is None:
            return None
        return match.groupdict().get("speaker") or match[1 if match.groups() else 0]

    def renamed(self, name: str) -> str:
        """A name after `speaker.aliases`."""
        name = _composed(name)
        return self._aliases.get(name, name)

    def is_unwanted(self, name: str | None) -> bool:
        """Whether `speaker.names` leaves this speaker out."""
        return bool(self._wanted) and name not in self._wanted


def _is_of_no_speaker(folder: str) -> bool:
    return folder.lower() in (*AUDIO_FOLDERS, *SPLIT_WORDS)


def _composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", as_text(name))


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
