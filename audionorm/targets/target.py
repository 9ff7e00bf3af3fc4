"""`Target`: all that audionorm knows about one trainer."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from audionorm.core.config.schema import DEFAULT_PROFILE, Config, TrainerOptions
from audionorm.core.findings import Finding
from audionorm.core.formatting import count, one_field
from audionorm.core.records import LabelledClip, Segment
from audionorm.core.rows import ClipRow
from audionorm.core.split_names import split_named, split_of_list
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import export_command
from audionorm.targets.limits import Limits
from audionorm.targets.lists import (
    UNNAMED_SPEAKER,
    Lists,
    Locate,
    TrainerList,
    read_list,
    write_lists,
)
from audionorm.targets.rules import LanguageRule, Rule, TextRule
from audionorm.targets.stats import DatasetStats
from audionorm.targets.traits import (
    Caches,
    Checked,
    Links,
    Loader,
    NamedClips,
    Recognition,
    Transcripts,
)

R = TypeVar("R", bound=Rule)
T = TypeVar("T")

Values = Mapping[str, Any]
"""Settings by dotted key."""

Task = Literal[
    "any",
    "text to speech",
    "voice conversion",
    "speech recognition",
    "music and sound",
    "classification",
    "separation",
]

STARTER_FOLDERS = """\
input: data/raw          # a folder of audio or video, searched with its subfolders
output: data/prepared    # a new or empty folder
"""

_NO_SETTINGS = Config(profile=DEFAULT_PROFILE)


@dataclass(frozen=True, kw_only=True)
class Target:
    """One trainer. `--profile`, `export --format` and `audit` all use this record.

    A file in trainers/ declares it, and `with_config` gives it the settings of one command. The
    functions in its fields are given that copy.
    """

    title: str = "The trainer"
    task: Task = "any"
    checked: Checked | None = None
    other_names: tuple[str, ...] = ()
    """What else users call it. An unknown profile of such a name gets a suggestion."""

    options: type[TrainerOptions] = TrainerOptions
    """The settings under `trainer`."""

    defaults: Values | Callable[[Values], Values] = field(default_factory=dict)
    """They replace the schema's. A function is given what the user has set."""

    implied: Callable[[Values], Values] = lambda _: {}
    """The settings that follow from the user's. They rank between those and the defaults."""

    starter: str = STARTER_FOLDERS
    """The config that `init` prints, after the profile's name."""

    loader: Loader = field(default_factory=Loader)
    limits: Limits | Callable[["Target"], Limits] = field(default_factory=Limits)
    transcripts: Transcripts | None = None
    """If it has these, its lists hold only transcribed clips."""

    lists: Lists | None = None
    rules: tuple[Rule, ...] = ()
    """Its rules beyond those that follow from `loader` and `limits`."""

    commands: Callable[["Target", DatasetStats], list[str]] = export_command
    """What to run on a finished set, with a sentence before each command."""

    caches: Caches = field(default_factory=Caches)
    recognition: Recognition = field(default_factory=Recognition)

    takes_captions: bool = False
    """Whether it learns sound from its description."""

    numbers_speakers: bool = False
    """Whether its lists give speakers as numbers, from speakers.json. Any other value is an error."""

    splits_itself: Callable[["Target", Iterable[str]], Mapping[str, str]] | None = None
    """The split that it gives each of the clips with these ids."""

    tally: Callable[["Target", TrainerClip], Mapping[str, int]] | None = None
    """What a clip adds to `DatasetStats.tally`, for rules that need counts of their own."""

    links: Links | None = None
    advice: Mapping[str, str] = field(default_factory=dict)
    """How to keep audio that is left out for a reason, where the usual advice does not fit."""

    config: Config = _NO_SETTINGS
    is_guessed: bool = False
    """Whether an audited set may be another trainer's. What any trainer wants then applies too."""

    _computed: dict[object, Any] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    # Settings

    def defaults_for(self, asked: Values) -> Values:
        """The defaults, given what the user has set."""
        declared = self.defaults(asked) if callable(self.defaults) else self.defaults
        return {"split.by": "auto", **declared} if self.needs_text else declared

    def with_config(self, config: Config) -> "Target":
        """This target with the settings of a command."""
        return replace(self, config=config)

    @cached_property
    def trainer(self) -> Any:
        """The values of `options`."""
        return self.options() if self.config is _NO_SETTINGS else self.config.trainer

    @property
    def channels(self) -> int:
        return 2 if self.config.channels == "stereo" else 1

    @property
    def needs_text(self) -> bool:
        return self.transcripts is not None

    @property
    def spells_numbers(self) -> bool:
        """Whether the texts that models write or align have their numbers in words."""
        return self.transcripts is not None and not self.transcripts.takes_digits

    @property
    def packs_windows(self) -> bool:
        """Whether it pads each clip to one length, so that consecutive texts should fill it."""
        return self.transcripts is not None and self.transcripts.text_share is not None

    @property
    def learns_voices(self) -> bool:
        """Whether each speaker must be one clean voice."""
        return self.task in ("text to speech", "voice conversion")

    @property
    def needs_labels(self) -> bool:
        """Whether it is given only clips that have a class."""
        return self.task == "classification"

    @property
    def takes_pairs(self) -> bool:
        """Whether its input is a folder for each role."""
        return self.task == "separation"

    @property
    def trains_on_its_folder(self) -> bool:
        """Whether it may train on any clip of the output, which can then hold no held-out audio."""
        return self.loader.takes_whole_folder or self.splits_itself is not None

    def speaker_names(self) -> tuple[str, ...]:
        """The speakers in the option `trainer.speakers`, in the order of their ids."""
        return getattr(self.trainer, "speakers", ())

    def cached(self, compute: Callable[["Target"], T]) -> T:
        """The result of `compute(self)`, which runs once. It suits a vocabulary or a tokenizer."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        result: T = self._computed[compute]
        return result

    def limits_at(self, rate: int | None) -> Limits:
        """The limits, in samples at a rate. With None, they are at the trainer's own."""
        limits = self.cached(self.limits) if callable(self.limits) else self.limits
        return limits.at_rate(rate)

    # Rules

    def rules_of(self, kind: type[R]) -> list[R]:
        if kind not in self._computed:
            self._computed[kind] = [rule for rule in self.rules if isinstance(rule, kind)]
        rules: list[R] = self._computed[kind]
        return rules

    def check_languages(self, languages: Counter[str | None], texts: Sequence[str]) -> None:
        """Raise ConfigError unless the trainer can take so many rows in each language."""
        for rule in self.rules_of(LanguageRule):
            rule.check(self, languages, texts)

    def text_findings(self, clip: TrainerClip, listed_text: str) -> list[Finding]:
        """What the rules find in a clip's text, as the trainer's list holds it."""
        findings: list[Finding] = []
        for rule in self.rules_of(TextRule):
            faults = list(rule.check(self, clip, listed_text))
            findings += faults
            if faults and rule.final:
                break
        return findings

    def text_fits(self, text: str, language: str | None, num_samples: int | None) -> bool:
        """Whether a transcript is neither too long nor too short for a clip."""
        row = Segment(text=self.list_text(text, language), language=language)
        return all(finding.code != "text_length" for finding in self.check_text(row, num_samples))

    def check_text(self, row: Segment, num_samples: int | None) -> list[Finding]:
        """What the rules find in the text of a list's row, whose clip is at the output's rate."""
        if not self.rules_of(TextRule):
            return []
        clip = TrainerClip(
            sample_rate=self.config.output_rate,
            num_samples=num_samples,
            language=row.language,
            cleaned=row.cleaned,
            text_file=row.file,
            line=row.line,
        )
        return self.text_findings(clip, row.text or "")

    # Lists

    def is_listed(self, clip: LabelledClip | ClipRow | TrainerClip) -> bool:
        """Whether the trainer is given a clip. The others wait for a text, or for a review."""
        return not clip.doubts and (clip.text is not None or not self.needs_text)

    def list_text(self, text: str, language: str | None = None) -> str:
        """A transcript as the trainer's lists hold it."""
        if self.transcripts and self.transcripts.to_list:
            return self.transcripts.to_list(self, text, language)
        return one_field(text)

    def list_speaker(self, name: str | None, ids: Mapping[str, int]) -> str:
        """A speaker as the trainer's lists hold it."""
        if self.numbers_speakers:
            return str(ids.get(name or "", 0))
        return one_field(name or "") or UNNAMED_SPEAKER

    def name_of_list(self, split: str) -> str:
        """The name of a split's list, or "" if the trainer has no lists."""
        return self.lists.name_of(split) if self.lists else ""

    def split_of_list(self, path: str) -> str:
        """The split that a list's name suggests, or its folder's if each split has a folder."""
        if self.lists and self.lists.has_split_folders:
            return split_named(os.path.basename(os.path.dirname(path))) or "train"
        return split_of_list(path)

    @property
    def text_suffix(self) -> str | None:
        """The suffix of the file that holds a clip's text, if it reads one beside each clip."""
        sidecar = self.links.sidecar if self.links else None
        return sidecar.suffix if sidecar and not sidecar.content else None

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        """The lines of each of its files, by name. The trainer sees a clip at `prefix + row.path`."""
        return write_lists(self, self.lists, rows, prefix, stats) if self.lists else {}

    def read_list(
        self, path: str, locate: Locate = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        """Read a list as the trainer does. `locate` maps the trainer's paths to this machine's.

        With `stats`, the trainer is taken to be set up for that set, as its commands say.
        """
        return read_list(self, path, locate, stats)

    def linked_clips(self, rows: Iterable[ClipRow], stats: DatasetStats) -> NamedClips:
        """The clips that the trainer needs under other names, each with its name beside the lists."""
        if self.links:
            for name, row in self.links.names(self, filter(self.is_listed, rows), stats):
                yield f"{self.links.folder}/{name}", row

    def next_steps(self, stats: DatasetStats) -> list[str]:
        """What to do with a finished set."""
        steps = self.commands(self, stats)
        if self.checked and steps and not steps[-1].startswith("audionorm "):
            version = f"{self.checked.repository} {self.checked.version}"
            steps[0] = f"These steps are for {version}. {steps[0]}"
        return [*self._notes(stats), *steps]

    def _notes(self, stats: DatasetStats) -> Iterator[str]:
        knows_language = any(stats.languages) or getattr(self.trainer, "espeak_voice", None)
        if self.transcripts and self.transcripts.assumes_english and not knows_language:
            yield "The texts were taken for English. If they are not, set `language`."
        held_out = stats.clips - stats.splits["train"]
        if self.lists and self.lists.formats and not self.lists.reads_val and held_out:
            yield f"{self.title} takes one list. It will not see {count(held_out, 'held-out clip')}."
