"""What a profile is: one trainer's options, defaults, limits, rules, lists and commands."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from msgspec.structs import replace

from audionorm.core.config.schema import Config, TrainerOptions
from audionorm.core.errors import ConfigError, load
from audionorm.core.extras import has_extra
from audionorm.core.findings import Finding, Severity, error, warning
from audionorm.core.formatting import command, count, one_field, some
from audionorm.core.limits import MAX_CLIP_SAMPLES
from audionorm.core.records import AudioInfo, AudioRef, Record, Segment
from audionorm.core.rows import ClipRow
from audionorm.core.spool import Spool
from audionorm.metadata import spoken_letters
from audionorm.targets.profiles import PROFILES
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.rules import Lengths, more_clips, stale_cache
from audionorm.targets.profiles.stats import DatasetStats

STARTER_FOLDERS = """\
input: data/raw          # a folder of audio or video, searched with its subfolders
output: data/prepared    # a new or empty folder
"""

_SHORT_TEXT, _BRISK_LETTERS_A_SECOND = 60, 18
_ADVICE = {
    "too_short": "Lower chunk.seconds or chunk.min_seconds, or set chunk.tail: pad",
    "too_long": "Raise chunk.max_seconds, or cut long files at silences or by subtitles",
    "tail": "Lower chunk.seconds, or set chunk.tail to shift or pad",
    "silent": "Lower filters.min_peak_db, if this audio is not silence",
    "trimmed": "Set trim: false, or raise chunk.margin_seconds, if this audio is not silence",
    "pause": "Raise chunk.margin_seconds or chunk.pause_seconds, if this audio is not silence",
    "no_cue": "Check the subtitles beside the audio, cues.language and cues.styles",
    "unlisted": "Check that the lists of the input name its audio",
    "unaligned": "Check that the text is what is read, and set `language`",
    "not_speech": "Listen to it. If it is speech, give it a transcript, or set chunk.detector: energy",
    "duplicate": "Set duplicates: keep, to keep them",
    "no_text": "Add the text to a list in text.file, or to a .txt file beside the audio",
    "text_length": "Fix the texts that the other findings name",
    "filtered": "Check `filters`, speaker.names and speaker.max_seconds, and the other findings",
    "drop_list": "Check drop_list and corrections.jsonl",
    "pair_mismatch": "Check that the roles hold the same names and lengths, or set pair_key",
}


class Limits(Record, frozen=True, kw_only=True):
    """The clips that a trainer takes, and the fewest that it needs."""

    min_samples: int = 2
    max_samples: int = MAX_CLIP_SAMPLES
    min_train: int = 1
    min_val: int = 0
    needed_sizes: range = range(0)
    """Training must hold a file whose size in bytes is one of these, if there are any."""


@dataclass
class TrainerList:
    """A list as its trainer reads it. Each row's `audio` is the absolute path of a file."""

    rows: Spool[Segment] = field(default_factory=Spool)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    absent: list[Segment] = field(default_factory=list)
    """The rows whose file does not exist."""

    unread: list[Finding] = field(default_factory=list)
    """Those of the findings whose line gave no row."""

    columns: tuple[str, ...] = ()
    """What its fields were taken for, if it has no header."""

    def add_row(self, row: Segment, audio: str) -> None:
        if os.path.isfile(audio):
            self.rows.append(replace(row, audio=audio))
            return
        self.absent.append(replace(row, audio=audio))
        message = f"This file does not exist, and line {row.line} of {row.file} names it."
        fix = "Fix the path, or remove the row."
        self.findings.append(error("missing", audio, message, fix, row.line))

    def add_bad_row(self, path: str, line: int | None, message: str, fix: str) -> None:
        self.findings.append(error("bad_row", path, message, fix, line))


class Profile:
    """What any trainer wants: mono audio at one rate, and a full batch. Subclasses add the rest."""

    Options: ClassVar[type[TrainerOptions]] = TrainerOptions
    """The settings under `trainer`."""

    defaults: ClassVar[Mapping[str, Any]] = {}
    """By dotted key, over the schema's."""

    starter: ClassVar[str] = STARTER_FOLDERS
    """The config that `init` prints, after the profile's name."""

    # What the trainer is like.
    title = "The trainer"
    lengths: Lengths | None = None
    converts_audio = False  # It mixes and resamples any file as it reads it.
    other_rates: Severity | None = "error"  # The finding for a file at another rate.
    takes_stereo = takes_any_rate = False
    cuts_at_pauses = False
    takes_pairs = False  # Its input is a folder for each role.
    needs_text = False  # Its lists hold only transcribed clips, so it cuts by subtitles unasked.
    lists_phonemes = ignores_text = False
    takes_unknown_lists = False  # `audit` gives it a list that is like no trainer's.
    names_clash: str | None = "stem"  # See `check_names`.
    cache_files: str | None = None  # A glob of what it makes from a set, in a folder of its own.
    numbers_speakers = False  # Its model has a place for each speaker id.
    equal_lengths: bool | None = False  # With None, odd lengths among equal ones get a warning.
    loads_every_entry = False  # It takes everything in its folder for audio.
    template: str | None = None  # The stem of the list that users type missing texts into.
    list_name: str | None = None  # Under filelists/, with {split} in it. `read_list` reads these.
    reads_val = False  # Its command takes a validation list beside the training list.
    cache_suffix: str | None = None  # Of the file that it keeps beside each clip.
    stereo_error = "A trainer's tensors get an extra dimension."
    header_error: str | None = None  # What a faulty WAV header does to the trainer.
    silence_error: str | None = None  # What a constant clip does to it, if that is an error.

    def __init__(self, config: Config) -> None:
        self.config = config
        self.trainer: Any = config.trainer
        self.channels = 2 if config.channels == "stereo" else 1
        self.is_guessed = False
        """Whether an audited set may be another trainer's. What any trainer wants then applies too."""

    options: ClassVar[type[TrainerOptions]] = TrainerOptions

    def __init_subclass__(cls) -> None:
        cls.options = cls.Options

    @classmethod
    def with_config(cls, config: Config) -> "Profile":
        return cls(config)

    @property
    def loader(self) -> "Profile":
        return self

    def limits_at(self, rate: int | None) -> Limits:
        return self.limits()

    def text_fits(self, text: str, language: str | None, num_samples: int | None) -> bool:
        """Whether a transcript is neither too long nor too short for a clip."""
        row = Segment(text=self.list_text(text, language), language=language)
        return all(finding.code != "text_length" for finding in self.check_text(row, num_samples))

    @classmethod
    def defaults_for(cls, asked: Mapping[str, Any]) -> dict[str, Any]:
        return dict(cls.defaults)

    @classmethod
    def implied(cls, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Settings that follow from the user's. They rank between those and the defaults."""
        return {}

    def check_settings(self) -> None:
        """Raise ConfigError for settings that the trainer cannot work with."""
        if self.channels == 2 and not (self.takes_stereo or self.converts_audio):
            raise ConfigError(
                f"channels is stereo, but {self.title} reads only mono. Use mono or split."
            )
        if self.config.keeps_rate and not self.takes_any_rate:
            raise ConfigError(
                f"sample_rate is keep, but {self.title} needs one rate. Leave it out."
            )
        if self.config.pairs and not self.takes_pairs:
            name, other = self.config.profile, pairs_profile()
            raise ConfigError(f"pairs is set, but profile is {name}. Use profile: {other}.")

    def check_languages(self, languages: Counter[str | None], texts: Sequence[str]) -> None:
        """Raise unless the trainer can do with so many rows in each language. `texts` are a sample."""

    def clip_lengths(self) -> Lengths | None:
        return self.lengths

    def limits(self) -> Limits:
        if lengths := self.clip_lengths():
            least, most = lengths.at(self.config.sample_rate)
            return Limits(min_samples=least, max_samples=most)
        return Limits()

    def pieces(self, num_samples: int) -> int:
        """How many items the trainer makes of a file."""
        return 1

    def home(self, stats: DatasetStats) -> str:
        """The set's folder, as the trainer sees it."""
        return (self.config.path_prefix or stats.path).rstrip("/\\")

    def new_folder(self, stats: DatasetStats, purpose: str) -> str:
        """A folder beside a set for the trainer to write to. Its name changes with the set."""
        return f"{self.home(stats)}-{purpose}-{stats.digest:08x}"

    def new_stats(self, path: str, *, audited: bool = False) -> DatasetStats:
        """Empty counts for a set. In someone else's, a file counts whether or not it has a text."""
        needs_text, sizes = self.needs_text and not audited, self.limits().needed_sizes
        return DatasetStats(
            path=path,
            audited=audited,
            needs_text=needs_text,
            needed_sizes=sizes,
            count_pieces=self.pieces,
        )

    def chunk_mode(self, *, timed: str | None, text: str | None) -> str:
        """How to cut one source. `timed` is `segments` or `cues`, if it has such times.

        A transcript belongs to its whole file, so such a file is not cut unasked, unless it is aligned.
        """
        config, mode = self.config, self.config.chunk.mode
        if text is not None and not timed:
            if mode == "auto" and self._is_to_be_aligned(text):
                return "align"
            if mode == "segments" or (self.needs_text and mode in ("auto", "cues")):
                return "none"
        if mode != "auto":
            return mode
        if config.clip_samples and not (timed and self.needs_text):
            return "fixed"
        wants_phrases = (
            self.needs_text or self.cuts_at_pauses or (config.speech.transcribe and text is None)
        )
        return timed or ("silence" if wants_phrases else "none")

    def _is_to_be_aligned(self, text: str) -> bool:
        """Whether a text is too long for any one clip, and may have its words found in its audio."""
        config = self.config
        is_as_given = (
            config.text.cleaned or config.corpus == "none" or "text_length" in config.ignore
        )
        if not self.needs_text or len(text) < _SHORT_TEXT or is_as_given or config.clip_samples:
            return False
        longest = self.limits().max_samples / config.sample_rate
        seconds = min(longest, config.chunk.max_seconds or longest)
        findings = self.check_text(Segment(text=self.list_text(text)), None)
        is_too_long = spoken_letters(text) > _BRISK_LETTERS_A_SECOND * seconds or any(
            (each.code, each.severity) == ("text_length", "error") for each in findings
        )
        return is_too_long and has_extra("speech")

    def advice(self, reason: str) -> str:
        """How to keep what is left out for a reason."""
        if reason == "no_text" and self.config.chunk.mode == "align":
            return (
                "Give the text that is read as text.file, or put it in a .txt file beside the audio"
            )
        if reason == "no_text" and self.config.text.required:
            return f"{_ADVICE[reason]}, or set text.required: false"
        return _ADVICE[reason]

    def speaker_names(self) -> tuple[str, ...]:
        """The speakers that the trainer knows, in the order of their ids."""
        return ()

    def own_split(self, ids: Iterable[str]) -> Mapping[str, str] | None:
        """The split of each clip, for a trainer that makes its own."""
        return None

    def check_audio(self, file: AudioRef, info: AudioInfo) -> Iterator[Finding]:
        """The rules on one file."""
        if lengths := self.clip_lengths():
            yield from lengths.check(file.path, info, self.title)
        if info.channels != self.channels and (self.is_guessed or not self.converts_audio):
            message = f"It has {count(info.channels, 'channel')}, not {self.channels}. {self.stereo_error}"
            fix = f"Mix it to {'stereo' if self.channels == 2 else 'mono'} with `audionorm normalize`."
            yield error("channels", file.path, message, fix)
        if info.header_fault:
            message = f"Its header is wrong: {info.header_fault}."
            fix = "Write it again with `audionorm normalize`."
            if self.header_error:
                yield error("damaged", file.path, f"{message} {self.header_error}", fix)
            else:
                yield warning("damaged", file.path, f"{message} Some loaders refuse that.", fix)
        least, constant = self.config.filters.min_peak_db, "All its samples are the same."
        if info.constant and self.silence_error:
            fix = "Leave its pair out." if self.takes_pairs else "Leave it out."
            yield error("silent", file.path, f"{constant} {self.silence_error}", fix)
        elif info.constant:
            yield warning("silent", file.path, constant, "Leave it out.")
        elif info.peak_db is not None and least is not None and info.peak_db < least:
            message = f"Its peak is {info.peak_db:.1f} dB, under filters.min_peak_db ({least:g})."
            yield warning("silent", file.path, message, "Leave it out.")

    def check_folder(
        self, folder: str, audio: Sequence[str], others: Sequence[str]
    ) -> Iterator[Finding]:
        """The rules on an audited folder, given the names of its audio and of its other files."""
        return iter(())

    def list_text(self, text: str, language: str | None = None) -> str:
        """A text as the trainer's lists hold it."""
        return one_field(text)

    def list_speaker(self, name: str | None, ids: Mapping[str, int]) -> str:
        """A speaker as the trainer's lists hold it."""
        return str(ids.get(name or "", 0))

    def left_out_symbols(self, text: str, language: str | None) -> set[str]:
        return set(one_field(text)) - set(self.list_text(text, language)) - {" "}

    def check_left_out(self, path: str, text: str, language: str | None) -> Iterator[Finding]:
        """The warning for what `list_text` takes out of a text."""
        if symbols := sorted(self.left_out_symbols(text, language)):
            message = f"The trainer has no symbol for {some(symbols)}, so the lists leave that out."
            fix = "If the words in brackets are not spoken, take them out of the transcript."
            if self.lists_phonemes:
                fix = "If your model has more symbols, give all of them as trainer.symbols."
            yield warning("symbols", path, message, fix)

    def check_text(self, row: Segment, num_samples: int | None) -> Iterator[Finding]:
        """The rules on one item's text."""
        return iter(())

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        """The rules on a set that is not empty."""
        size, train = self.trainer.batch_size, stats.splits["train"]
        if size and train < size:
            message = f"{count(train, 'training clip')} give no batch of {size}."
            more = more_clips(stats, self.config, stats.clips + size - train)
            fix = f"Use a batch size up to {train}, or {more}."
            yield error("too_few_clips", stats.path, message, fix)

    def check_cache(self, path: str, num_samples: int | None = None) -> Iterator[Finding]:
        """The rules on what the trainer has made from a clip or, with no length, from a list."""
        return iter(())

    def check_cache_folders(self, lists: Sequence[str], audio: Iterable[str]) -> Iterator[Finding]:
        """The rule on `trainer.cache`, or else on the folders beside an audited set's lists."""
        homes = dict.fromkeys(map(os.path.dirname, lists))
        beside = (at.path for home in homes for at in os.scandir(home) if at.is_dir())
        given = getattr(self.trainer, "cache", None)
        if given and not os.path.isdir(given):
            raise ConfigError(f"trainer.cache is {given}, which is no folder. Give the trainer's.")
        for folder in ([given] if given else [*homes, *beside]) if self.cache_files else ():
            yield from stale_cache(folder, self.cache_files or "", [*lists, *audio], self.title)

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        """How much a list is like the trainer's."""
        return Likeness.NONE

    @classmethod
    def settings_of(cls, sample: ListSample) -> dict[str, Any]:
        """The settings that an audited list shows."""
        return {}

    @classmethod
    def folder_likeness(cls, path: str) -> Likeness:
        return Likeness.NONE

    def settings_to_fix(self, rows: Sequence[Segment], names: Sequence[str]) -> dict[str, Any]:
        """What `normalize` must be told about an audited set, given its rows and its files' names."""
        return {}

    def name_of_list(self, split: str) -> str:
        return (self.list_name or "").format(split=split)

    def own_rows(self, path: str) -> list[Segment | Finding] | None:
        """The rows of one of our lists, if only the trainer's own way of reading gets them right."""
        return None

    @classmethod
    def reads_list(cls, path: str) -> bool:
        """Whether a list that is given to `audit` is of the trainer's own kind."""
        return False

    def read_list(
        self, path: str, locate: Callable[[str], str] = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        """Read a list as the trainer does. `locate` maps the trainer's paths to this machine's.

        With `stats`, the trainer is set up for that dataset, as `next_steps` says.
        """
        return TrainerList()

    def linked_clips(
        self, rows: Iterable[ClipRow], stats: DatasetStats
    ) -> Iterator[tuple[str, ClipRow]]:
        """The clips that the trainer needs under other names, each with its name under filelists/."""
        return iter(())

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        """The lines of each file under filelists/. The trainer sees a clip at `prefix + row.path`."""
        return {}

    def next_steps(self, stats: DatasetStats) -> list[str]:
        """What to do with a finished output."""
        to = f"{stats.path}-huggingface"  # Of the formats, this one takes any output.
        return [
            f"Read the clips with audionorm.ClipDataset({stats.path!r}), or export them, for example:",
            command("audionorm", "export", stats.path, "--format", "huggingface", "--to", to),
        ]


def all_profiles() -> dict[str, type[Profile]]:
    return {name: load(where) for name, where in PROFILES.items()}


def pairs_profile() -> str:
    """The name of the first profile that takes pairs."""
    return next(name for name, kind in all_profiles().items() if kind.takes_pairs)


def is_template(name: str, stem: str | None) -> bool:
    """Whether a file under filelists/ is a profile's `template`, or a later copy of it."""
    return stem is not None and name.startswith(stem) and name.endswith(".txt")
