"""Piper: OHF-Voice/piper1-gpl, which is piper-tts on PyPI."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from audionorm.core.config.schema import Index, Path
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.targets.profiles.list_format import ListFormat
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.listed import ListOptions, ListProfile
from audionorm.targets.profiles.phonemes import espeak_voice
from audionorm.targets.profiles.rules import Lengths, too_few
from audionorm.targets.profiles.stats import DatasetStats

_FEWEST_CLIPS = 10
_OWN_PHONEMIZERS = {"ja": "japanese", "th": "thai", "he": "hebrew"}
"""espeak-ng cannot read these languages as they are written."""


class Piper(ListProfile):
    """It converts any audio, and draws its own validation rows from one list."""

    class Options(ListOptions, frozen=True):
        cache: Path | None = None
        espeak_voice: str | None = None
        n_speakers: Index | None = None

    trainer: Options
    title = "Piper"
    defaults: ClassVar[Mapping[str, Any]] = {
        "chunk.max_seconds": 30.0,
        "split.by": "auto",
        "trainer.batch_size": 32,
    }
    formats = tuple(
        ListFormat(columns=columns, quoted=True, paths=("{}", "{}.wav"))
        for columns in (("path", "text"), ("path", "speaker", "text"), ("path", "skip", "text"))
    )
    list_name = "{split}.csv"
    lengths = Lengths(rate=22050, least=8192, fate="cannot cut its segment from")
    converts_audio = one_language = assumes_english = takes_phonemes = True
    cache_files = "*.audio.pt"

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        possible = super().likeness(sample)
        if possible and sample.name.endswith(".csv") and sample.length >= _FEWEST_CLIPS:
            is_ljspeech = sample.has_text_twice and sample.names_files_in("wavs")
            if not is_ljspeech and sample.names_files_in("wav", "wavs", "audio", "../clips"):
                return Likeness.LIKELY
        return possible

    def format_to_write(self, stats: DatasetStats) -> ListFormat:
        return self.formats[1] if len(stats.train_speakers) > 1 else self.formats[0]

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        yield from super().check_voice(stats)
        if stats.splits["train"] < _FEWEST_CLIPS:
            yield too_few(stats, _FEWEST_CLIPS, "Piper takes a tenth for validation, and gets none")
        given, speakers = self.trainer.n_speakers, len(stats.train_speakers)
        if given is not None and max(given, 1) < speakers:
            fate = "stops at an assertion" if given > 1 else "learns them as one voice"
            message = (
                f"The list has {count(speakers, 'speaker')}. With n_speakers {given}, Piper {fate}."
            )
            yield error("speaker_id", stats.path, message, f"Use --model.num_speakers {speakers}.")

    def commands(self, stats: DatasetStats) -> list[str]:
        language, home = self.language_of(stats), self.home(stats)
        # Its cache goes by a row's number and first words, so a changed set needs a new one.
        cache = self.new_folder(stats, "cache")
        options = {
            "data.voice_name": stats.name,
            "data.csv_path": self.list_path(stats, "train"),
            "data.audio_dir": home,
            "data.espeak_voice": self.trainer.espeak_voice or espeak_voice(language),
            "data.phoneme_type": "text"
            if self.config.text.cleaned
            else _OWN_PHONEMIZERS.get(language),
            "data.cache_dir": cache,
            "data.config_path": f"{home}.onnx.json",
            "data.batch_size": self.trainer.batch_size,
            "model.sample_rate": self.config.sample_rate,
        }
        if len(stats.train_speakers) > 1:
            options["model.num_speakers"] = self.trainer.n_speakers or len(stats.train_speakers)
        flags = (word for key, value in options.items() if value for word in (f"--{key}", value))
        return [
            "With Piper installed from its repository, run:",
            command("python", "-m", "piper.train", "fit", *flags),
        ]
