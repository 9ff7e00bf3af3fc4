"""The generic profile, and the base of all others."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from audionorm import limits
from audionorm.config.schema import Config
from audionorm.phrases import command, count
from audionorm.profiles.batches import more_clips, partial_batch
from audionorm.profiles.facts import Audio, Census, Line, Listing
from audionorm.records import Finding, error, warning

_ADVICE = {
    "too_short": "Lower chunk.seconds or chunk.min_seconds, or set chunk.tail: pad",
    "too_long": "Raise chunk.max_seconds, or cut long files at silences or by subtitles",
    "tail": "Lower chunk.seconds, or set chunk.tail to shift or pad",
    "silent": "Lower filters.min_peak_db, if this audio is not silence",
    "trimmed": "Set trim: false, or raise chunk.margin_seconds, if this audio is not silence",
    "pause": "Raise chunk.margin_seconds or chunk.pause_seconds, if this audio is not silence",
    "no_cue": "Check the subtitles beside the audio, cues.language and cues.styles",
    "duplicate": "Set duplicates: keep, to keep them",
    "no_text": "Add the text to a list in text.file, or to a .txt file beside the audio",
    "text_length": "Mend the texts, or raise trainer.max_text_len",
    "filtered": "Check filters.drop and speaker.names, and subtitles for cues that overlap",
    "drop_list": "Check drop_list",
    "pair_mismatch": "Check that the roles hold the same names and lengths, or set pair_key",
}


class Profile:
    """What any trainer wants: mono audio at one rate, and a full batch."""

    defaults: ClassVar[Mapping[str, Any]] = {}
    """By dotted key, over the schema's."""

    trainer_keys: ClassVar[tuple[str, ...]] = ("batch_size", "drop_last")
    equal_lengths: ClassVar[bool] = False
    loads_every_entry: ClassVar[bool] = False
    """Whether the trainer takes everything in its folder for audio."""

    stereo_error: ClassVar[str] = "A trainer's tensors get an extra dimension."

    def __init__(self, config: Config) -> None:
        self.config = config

    @classmethod
    def implied(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Settings that follow from the user's. They rank between those and the defaults."""
        return {}

    def check_settings(self, given: Mapping[str, Any]) -> None:
        """Raise ConfigError for settings that the trainer cannot work with."""

    def sample_limits(self) -> tuple[int, int]:
        """The shortest and the longest clip that the trainer takes."""
        return 2, limits.MAX_CLIP_SAMPLES

    def chunk_mode(self, *, has_cues: bool, has_text: bool) -> str:
        """How to cut one source."""
        mode = self.config.chunk.mode
        if mode == "auto":
            return "fixed" if self.config.clip_samples else "none"
        return mode

    def advice(self, reason: str) -> str:
        """How to keep what is left out for a reason."""
        if reason == "no_text" and self.config.text.required:
            return f"{_ADVICE[reason]}, or set text.required: false"
        return _ADVICE[reason]

    def is_listed(self, text: str | None) -> bool:
        """Whether a clip with this text is given to the trainer."""
        return True

    @staticmethod
    def is_form(name: str) -> bool:
        """Whether a file of this name under filelists/ is for users to type text into."""
        return False

    def is_anchor(self, size: int) -> bool:
        """Whether a file of this size is of a kind that the training split must hold."""
        return False

    def count_in(
        self,
        census: Census,
        split: str,
        size: int,
        speaker: str | None = None,
        *,
        listed: bool = True,
    ) -> None:
        """Add an item to a census."""
        if listed:
            census.splits[split] += 1
            census.voices[speaker] += 1
            census.anchors += split == "train" and self.is_anchor(size)
        else:
            census.unlisted += 1

    def split_minimums(self) -> tuple[int, int]:
        """The fewest training and validation clips."""
        return 1, 0

    def own_split(self, names: Iterable[str]) -> Mapping[str, str] | None:
        """The split of each file name, for a trainer that makes its own."""
        return None

    def check_audio(self, audio: Audio) -> Iterator[Finding]:
        """The rules on one file."""
        if audio.channels != 1:
            message = f"It has {audio.channels} channels, and 1 is wanted. {self.stereo_error}"
            yield error(
                "channels", audio.path, message, "Mix it to mono with `audionorm normalize`."
            )
        least = self.config.filters.min_peak_db
        if audio.constant:
            yield self.constant(audio)
        elif audio.peak_db is not None and least is not None and audio.peak_db < least:
            message = f"Its peak is {audio.peak_db:.1f} dB, under filters.min_peak_db ({least:g})."
            yield warning("silent", audio.path, message, "Leave it out.")

    def constant(self, audio: Audio) -> Finding:
        """The finding for a file whose samples are all the same."""
        return warning("silent", audio.path, "All its samples are the same.", "Leave it out.")

    def check_text(self, line: Line, samples: int | None) -> Iterator[Finding]:
        """The rules on one item's text."""
        return iter(())

    def check_set(self, census: Census) -> Iterator[Finding]:
        """The rules on a set that is not empty."""
        size, train = self.config.trainer.batch_size, census.splits["train"]
        if size and train < size:
            yield error(
                "too_few_clips",
                census.path,
                f"{count(train, 'training clip')} give no batch of {size}.",
                f"Use a batch size up to {train}, or "
                f"{more_clips(census, self.config, census.clips + size - train)}.",
            )
        if census.audited:
            yield from partial_batch(census.path, census.clips, "clip", self.config)
        else:
            yield from partial_batch(
                census.path, census.splits["val"], "validation clip", self.config
            )

    def cache_of(self, path: str) -> str | None:
        """The clip that the trainer made this file from, if it is one of its caches."""
        return None

    def check_cache(self, audio: Audio, *, named_by_content: bool) -> Iterator[Finding]:
        """The rules on what the trainer has cached for one file."""
        return iter(())

    def check_list(self, path: str) -> Iterator[Finding]:
        """The rules on what the trainer has made from a list."""
        return iter(())

    def lists(self, listing: Listing) -> dict[str, Iterable[str]]:
        """The lines of each file to write under filelists/."""
        return {}

    def next_steps(self, census: Census) -> list[str]:
        """What to do with a finished output."""
        return [
            f"Read the clips with audionorm.ClipDataset({census.path!r}), or export them:",
            command("audionorm", "export", census.path, "--format", "mirror", "--to", "DIR"),
        ]
