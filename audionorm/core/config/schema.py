"""Every setting, with its type, its range and its default. A profile may change defaults."""

from operator import attrgetter
from typing import Annotated, Any, Literal, NewType

from msgspec import Meta, Struct

from audionorm.core import limits
from audionorm.core.config.names import Code, Column, Corpus, Flag
from audionorm.core.errors import ConfigError
from audionorm.core.lengths import to_samples

Path = NewType("Path", str)
PathText = NewType("PathText", str)
"""A glob, or a path that is not made absolute."""

Regex = NewType("Regex", str)
Encoding = NewType("Encoding", str)
Shard = NewType("Shard", str)
Device = NewType("Device", str)
SplitKey = NewType("SplitKey", str)
Language = NewType("Language", str)
Replacement = tuple[Regex, str]
"""A pattern, and the text to put in its place, which may be empty."""

Origin = Literal["user", "input", "trainer"]
"""The user for the whole run, the user for one input, or what follows from the trainer's settings."""

DEFAULT_PROFILE = "generic"
INPUT_SETTINGS = (
    "corpus",
    "archives",
    "language",
    "input_list",
    "include",
    "exclude",
    "track",
    "downmix",
    "channels",
    "decoder",
    "on_damage",
    "chunk",
    "cues",
    "trim",
    "loudness",
    "filters",
    "text",
    "speaker",
    "labels",
    "split",
)
"""The settings and sections that a mapping under `input` may hold."""

_LONGEST = limits.MAX_HOURS * 3600
Count = Annotated[int, Meta(ge=1, le=limits.MAX_CLIP_SAMPLES)]
Index = Annotated[int, Meta(ge=0, le=limits.MAX_CLIP_SAMPLES)]
Rate = Annotated[int, Meta(ge=limits.MIN_RATE, le=limits.MAX_RATE)]
Seconds = Annotated[float, Meta(ge=0, le=_LONGEST)]
Length = Annotated[float, Meta(ge=0.001, le=_LONGEST)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[
    float, Meta(ge=0, le=10**9, description="a share such as 0.1, or a count of clips")
]
Level = Annotated[float, Meta(ge=-200, le=0)]


class Escaped(str):
    """Text in which YAML's double quotes turned a backslash and a letter into another character."""


class Chunk(Struct, frozen=True):
    mode: Literal["auto", "none", "fixed", "silence", "cues", "segments", "align"] = "auto"
    seconds: Length | None = None
    samples: Count | None = None
    overlap_seconds: Seconds = 0.0
    tail: Literal["drop", "pad", "keep", "shift"] = "drop"
    min_seconds: Seconds | None = None
    max_seconds: Length | None = None
    multiple_of: Count = 1
    margin_seconds: Seconds = 0.1
    pause_seconds: Length = 0.3
    silence_db: Level | None = None
    detector: Literal["energy", "speech"] = "energy"


class Cues(Struct, frozen=True):
    cut: bool = True
    language: str | None = None
    styles: tuple[str, ...] = ()
    offset_seconds: Annotated[float, Meta(ge=-_LONGEST, le=_LONGEST)] = 0.0


class Loudness(Struct, frozen=True):
    lufs: Annotated[float, Meta(ge=-69, le=0)] | Literal["auto"] | None = "auto"
    peak_db: Annotated[float, Meta(ge=-80, le=0)] | None = None
    scope: Literal["clip", "source"] = "clip"
    max_gain_db: Annotated[float, Meta(ge=0, le=120)] = 30.0


class Filters(Struct, frozen=True):
    min_peak_db: Level | None = -60.0
    drop: tuple[Flag, ...] = ()
    where: tuple[str, ...] = ()


class Scores(Struct, frozen=True):
    file: Path | None = None
    dnsmos: Literal["auto"] | bool = "auto"


class Text(Struct, frozen=True):
    file: tuple[Path, ...] = ()
    format: str = "auto"
    """`auto`, or a key of `metadata.LIST_FORMATS`."""

    suffix: str | None = None
    key: Regex | None = None
    columns: tuple[Column, ...] | dict[Column, str] = ()
    case: Literal["keep", "lower", "upper"] = "keep"
    strip_markup: bool = False
    replace: tuple[Replacement, ...] = ()
    required: bool = False
    cleaned: bool = False
    encoding: Encoding = Encoding("utf-8")


class Speaker(Struct, frozen=True):
    by: Literal["auto", "folder", "none"] = "auto"
    pattern: Regex | None = None
    aliases: dict[str, str] = {}
    names: tuple[str, ...] = ()
    max_seconds: Annotated[float, Meta(ge=0.001, le=10**9)] | None = None


class Labels(Struct, frozen=True):
    by: Literal["auto", "folder", "none"] = "auto"
    pattern: Regex | None = None


class Split(Struct, frozen=True):
    val: Amount = 0.0
    test: Amount = 0.0
    by: SplitKey = SplitKey("source")
    assign: dict[Literal["train", "val", "test"], tuple[PathText, ...]] = {}
    seed: int = 0
    official: bool = True


class Speech(Struct, frozen=True):
    transcribe: bool = False
    check: Literal["auto"] | bool = "auto"
    model: str = "openai/whisper-small"
    aligner: str | None = None
    prompt: str | None = None
    sentences: bool = True

    @property
    def checks_given_texts(self) -> bool:
        return self.check is True


class Voices(Struct, frozen=True):
    detect: Literal["auto"] | bool = "auto"
    keep: tuple[PathText, ...] = ()
    """`main`, `all`, or names of voices and files with examples of them."""

    model: PathText = PathText(
        "csukuangfj/speaker-embedding-models/"
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
    )

    @property
    def names_some(self) -> bool:
        """Whether `keep` holds names or examples."""
        return self.keep not in ((), ("main",), ("all",))

    @property
    def are_asked_for(self) -> bool:
        return self.detect is True or bool(self.keep)


class TrainerOptions(Struct, frozen=True):
    """The `trainer` section. Each profile adds its own trainer's settings in a subclass."""

    batch_size: Count | None = None


class Config(Struct, frozen=True, kw_only=True):
    input: Path | tuple[Path, ...] | None = None
    output: Path | None = None
    profile: str
    """A key of `targets.TARGETS`."""

    corpus: Corpus = "auto"
    archives: Literal["auto"] | bool = "auto"
    language: Language | None = None
    input_list: Path | None = None
    include: tuple[PathText, ...] = ()
    exclude: tuple[PathText, ...] = ()

    sample_rate: Rate | Literal["keep"] = 22050
    channels: Literal["mono", "stereo", "split"] = "mono"
    sample_format: Literal["int16", "int24", "float32"] = "int16"
    format: Literal["wav", "flac"] = "wav"
    layout: Literal["flat", "speaker", "hashed"] = "flat"
    track: Index | str = 0
    downmix: Literal["auto", "mean"] | Index = "auto"
    chunk: Chunk = Chunk()
    cues: Cues = Cues()
    trim: bool = False
    loudness: Loudness = Loudness()
    filters: Filters = Filters()
    scores: Scores = Scores()
    duplicates: Literal["keep", "drop"] = "keep"
    holdout: tuple[Path, ...] = ()
    drop_list: Path | None = None
    on_damage: Literal["fail", "salvage"] = "fail"

    text: Text = Text()
    speaker: Speaker = Speaker()
    labels: Labels = Labels()
    split: Split = Split()
    speech: Speech = Speech()
    voices: Voices = Voices()
    pairs: dict[str, Path] = {}
    pair_key: Regex | None = None
    trainer: TrainerOptions = TrainerOptions()
    path_prefix: PathText | None = None
    ignore: tuple[Code, ...] = ()

    device: Device = Device("auto")
    resampler: Literal["auto", "soxr", "torchaudio"] = "auto"
    decoder: Literal["auto", "ffmpeg"] = "auto"
    decoder_restarts: bool = True
    workers: Literal["auto"] | Annotated[int, Meta(ge=1, le=1024)] = "auto"
    scheduler: str | None = None
    shard: Shard | None = None
    timeout_seconds: Length = 120.0
    max_failed: Share = 0.05
    prune: bool = False
    durable: bool = False
    report: bool = True

    origins: dict[str, Origin] = {}
    """Not a setting: who set each one that is not left to its default, by dotted key."""

    def is_set(self, key: str) -> bool:
        """Whether a setting was given, by the user or by the trainer's own config."""
        return key in self.origins

    def values_from(self, origin: Origin) -> dict[str, Any]:
        """The settings of one origin, by dotted key."""
        keys = [key for key, setter in self.origins.items() if setter == origin]
        return {key: attrgetter(key)(self) for key in keys}

    @property
    def keeps_rate(self) -> bool:
        """Whether each clip has the rate of its source."""
        return self.sample_rate == "keep"

    @property
    def output_rate(self) -> int:
        """The one rate of all clips. With `sample_rate: keep` there is none, and this raises."""
        if self.sample_rate == "keep":
            raise ConfigError("sample_rate is keep, but this needs one rate. Give a number.")
        return self.sample_rate

    @property
    def has_clip_length(self) -> bool:
        """Whether a fixed length is given, in seconds or in samples."""
        return self.chunk.seconds is not None or self.chunk.samples is not None

    @property
    def clip_samples(self) -> int | None:
        """The length of a fixed clip, if one is given and does not depend on the source's rate."""
        if self.chunk.samples is not None:
            return self.chunk.samples
        if self.chunk.seconds is None or self.keeps_rate:
            return None
        length = to_samples(self.chunk.seconds, self.output_rate)
        return length - length % self.chunk.multiple_of


def parse_shard(shard: str) -> tuple[int, int]:
    """The (index, count) of a checked `I/N`."""
    index, _, count = shard.partition("/")
    return int(index), int(count)
