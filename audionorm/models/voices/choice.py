"""The step before any cut: tell the voices of a run apart, and choose those to keep."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.audio import has_audio_extension
from audionorm.core.config.schema import Voices
from audionorm.core.errors import ConfigError
from audionorm.core.extras import has_extra
from audionorm.core.formatting import duration, some
from audionorm.core.index import Table
from audionorm.core.records import Segment, Source
from audionorm.core.segmentation import Segmentation, StoredVoice
from audionorm.inputs import local_file
from audionorm.models.model import ModelInput
from audionorm.models.model_inputs import is_cut_at_pauses, source_input
from audionorm.models.runner import ModelRunner
from audionorm.models.voices.detector import VoiceDetector
from audionorm.models.voices.grouping import CLEAR_SECONDS, Group
from audionorm.models.voices.index import NO_SPEAKER, Excerpt, VoiceIndex
from audionorm.models.voices.names import VoiceNames
from audionorm.store import Output
from audionorm.targets import Settings

_LIKE_THE_EXAMPLE = 0.5
_MAIN_SHARE_OF_EXAMPLE = 0.75
_ALL_BUT_ALONE = 0.98
"""A voice with this share of the speech is the one that is wanted, and nobody has to say so."""

SpeakerOf = Callable[[Source, Segment], str | None]


class VoiceChoice:
    """The voices of a run's sources, and which of them are kept.

    Where speakers are given, each has its own voices, and the main one is kept. All other audio has
    one set of voices, with names. So has all audio, if `voices.keep` has names or examples.
    """

    def __init__(
        self,
        recordings: Table[Segmentation],
        index: VoiceIndex,
        output: Output,
        settings: Settings,
        examples: dict[str, StoredVoice],
        corrections: Sequence[Mapping[str, Any]],
    ) -> None:
        """`examples` are the voices of the files in `voices.keep`.

        `corrections` are the rows of corrections.jsonl about voices. They win over the settings.
        """
        self.recordings = recordings
        self.index = index
        self._config = settings.config
        self.history = VoiceNames(output)
        self.voices = index.voices.get(NO_SPEAKER, [])
        self.names = self.history.give(self.voices)
        self.typed_names: dict[int, str] = self._latest("name", corrections)
        self.typed_keeps: dict[int, bool] = self._latest("keep", corrections)
        self.is_users_choice = bool(self._config.voices.keep or self.typed_keeps)
        self.kept = self._with_typed_keeps(self._kept_by_settings(examples))
        """Positions in `voices`. None means that there are several, and the user has to choose."""

    def _latest(self, key: str, rows: Sequence[Mapping[str, Any]]) -> dict[int, Any]:
        values = {row["voice"]: row[key] for row in rows if key in row}
        return {
            voice: values[name]
            for voice, name in enumerate(self.names)
            if values.get(name) not in (None, "")
        }

    def _kept_by_settings(self, examples: dict[str, StoredVoice]) -> set[int] | None:
        keep = self._config.voices.keep
        all_voices = set(range(len(self.voices)))
        if keep == ("all",) or not self.voices:
            return all_voices
        share = self.voices[0].seconds / sum(voice.seconds for voice in self.voices)
        if keep == ("main",) or (not keep and share >= _ALL_BUT_ALONE):
            return {0}
        if keep:
            return {
                self._like(item, examples[item]) if item in examples else self._named(item)
                for item in keep
            }
        return all_voices if "several_voices" in self._config.ignore else None

    def _with_typed_keeps(self, by_settings: set[int] | None) -> set[int] | None:
        wanted = {voice for voice, is_kept in self.typed_keeps.items() if is_kept}
        undecided = set(range(len(self.voices))) - self.typed_keeps.keys()
        if by_settings is not None:
            return wanted | (by_settings & undecided)
        if wanted:
            return wanted
        return undecided if len(undecided) <= 1 else None

    def speaker_for(self, given: str | None, voice: int | None) -> str | None:
        """A clip's speaker. It is its voice's name, where that tells voices apart or was asked for."""
        if voice is None or self.speaker_key(given) != NO_SPEAKER:
            return given
        if self.kept is None or voice in self.typed_names:
            return self.name_of(voice)
        if self.is_users_choice and len(self.kept) > 1:
            return self.name_of(voice)
        is_one_of_several = len(self.voices) > 1 or self._config.voices.keep != ("main",)
        return given or (
            self.name_of(voice) if self.is_users_choice and is_one_of_several else None
        )

    def speaker_key(self, speaker: str | None) -> str:
        return speaker_key(speaker, self._config.voices)

    def is_kept(self, speaker: str | None, voice: int | None) -> bool:
        if self.speaker_key(speaker) != NO_SPEAKER:
            return voice == 0
        return voice in (self.kept or ())

    def is_wanted(self, source: Source, voice: int | None) -> bool:
        """Whether one of a source's own voices may be kept, and so is worth recognizing."""
        known = self.recordings.last(source.name)
        if known is None or voice is None:
            return True
        identity = self.index.nearest(self.speaker_key(source.speaker), known.voices[voice])
        if identity is None or "other_voice" in self._config.ignore:
            return True
        return self.is_kept(source.speaker, identity.voice)

    def name_of(self, voice: int) -> str:
        name = self.typed_names.get(voice, self.names[voice])
        return self._config.speaker.aliases.get(name, name)

    def describe(self, voice: int) -> str:
        return f"{self.name_of(voice)} ({duration(self.voices[voice].seconds)} of speech)"

    def with_turns(self, source: Source) -> Source:
        """A source that is to be cut within its turns."""
        known = self.recordings.last(source.name)
        if known is None or not is_cut_at_pauses(source):
            return source
        return replace(source, segmentation=Segmentation(turns=known.turns))

    def _named(self, name: str) -> int:
        for voice, own_name in enumerate(self.names):
            alias = self._config.speaker.aliases.get(own_name)
            if name in (own_name, alias, self.name_of(voice)):
                return voice
        raise ConfigError(
            f"voices.keep holds {name!r}, which is not a file, `main`, `all` or a voice. "
            f"The voices are {self._all_voices()}."
        )

    def _like(self, path: str, example: StoredVoice) -> int:
        centre = Group.from_stored(example).centre
        cosines = [float(centre @ voice.centre) for voice in self.voices]
        cosine = max(cosines)
        voice = cosines.index(cosine)
        if cosine < _LIKE_THE_EXAMPLE:
            raise ConfigError(
                f"The voice of {path} is not in the input, whose voices are {self._all_voices()}. "
                f"The nearest is {self.name_of(voice)}, with a match of {cosine:.2f} where "
                f"{_LIKE_THE_EXAMPLE} is needed. Give another example, or a voice's name."
            )
        return voice

    def _all_voices(self) -> str:
        return some([self.describe(voice) for voice in range(len(self.voices))], 10)


def speaker_key(speaker: str | None, options: Voices) -> str:
    """The speaker among whose voices some audio is looked for."""
    return NO_SPEAKER if options.names_some else speaker or NO_SPEAKER


def choose_voices(
    sources: Iterable[Source],
    speaker_of: SpeakerOf,
    output: Output,
    settings: Settings,
    runner: ModelRunner,
    *,
    is_partial: bool,
    corrections: Sequence[Mapping[str, Any]] = (),
) -> VoiceChoice | None:
    """The voices of the sources that the settings have checked, or None if there are none.

    A run that `is_partial` sees only some of the voices. It finds the turns, and chooses nothing.
    """
    options = settings.config.voices
    if not (options.are_asked_for or (options.detect and settings.target.learns_voices)):
        return None
    if not has_extra("voices"):
        return None
    detector = VoiceDetector.for_options(options)
    checked = Table(Source)
    for source in sources:
        if VoiceDetector.for_source(source, settings.of_input(source.input)):
            checked.add(source.name, source)

    def input_of(source: Source) -> ModelInput:
        return source_input(source, settings.of_input(source.input))

    examples = _examples(options.keep, detector, runner)
    requests = ((detector, input_of(source)) for source in checked)
    runner.run(requests, if_possible=not options.are_asked_for)
    recordings = Table(Segmentation)
    for source in checked:
        if known := runner.result(detector, input_of(source)):
            recordings.add(source.name, known)
    # A dry run that has yet to hear some of the audio cannot tell which voice is which.
    is_partial = is_partial or (runner.dry_run and runner.has_forecast)
    if not recordings:
        return None

    def excerpts() -> Iterator[Excerpt]:
        for source in checked:
            if known := recordings.last(source.name):
                for row in source.segments or [source.whole]:
                    speaker = speaker_of(source, row) if source.segments else source.speaker
                    yield Excerpt.of_row(known, speaker_key(speaker, options), row)

    index = VoiceIndex(() if is_partial else excerpts())
    return VoiceChoice(recordings, index, output, settings, examples, corrections)


def _examples(
    keep: tuple[str, ...], detector: VoiceDetector, runner: ModelRunner
) -> dict[str, StoredVoice]:
    """The voice of each file in `voices.keep`."""
    for item in keep:
        if (os.sep in item or has_audio_extension(item)) and not os.path.isfile(item):
            raise ConfigError(
                f"voices.keep holds {item}, and there is no such file. Check its path."
            )
    inputs = {
        path: ModelInput(file=local_file(path), seconds=1)
        for path in keep
        if os.path.isabs(path) and os.path.isfile(path)
    }
    runner.run((detector, model_input) for model_input in inputs.values())
    examples = {}
    for path, model_input in inputs.items():
        known = runner.result(detector, model_input)
        if known is None and runner.dry_run:
            continue
        if known is None:
            raise ConfigError(f"voices.keep holds {path}, which cannot be read as audio.")
        seconds = known.voices[0].seconds if known.voices else 0
        others = sum(span.end - span.start for span in known.voice_spans if span.voice != 0) / 1000
        if seconds < max(CLEAR_SECONDS, _MAIN_SHARE_OF_EXAMPLE * (seconds + others)):
            problem = "several voices" if others else "too little speech"
            raise ConfigError(
                f"voices.keep holds {path}, which has {problem}. Give five seconds or more of the "
                "voice alone."
            )
        examples[path] = known.voices[0]
    return examples
