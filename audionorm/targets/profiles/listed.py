"""A speech trainer that is declared by its list formats, its limits and its languages."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from audionorm.core.config.schema import Path, TrainerOptions
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, one_field, some
from audionorm.core.languages import foreign_letters, guess_language, language_code, may_be_english
from audionorm.core.records import Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.metadata import split_of_list
from audionorm.targets.profiles.base import TrainerList
from audionorm.targets.profiles.list_format import ListFormat
from audionorm.targets.profiles.list_reader import ListReader, format_of, is_absolute
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.phonemes import is_ipa
from audionorm.targets.profiles.speech import STARTER_VOICES, SpeechProfile
from audionorm.targets.profiles.stats import SAMPLE_TEXTS, DatasetStats

_MANIFESTS = (".jsonl", ".json", ".gz", ".scp", ".stm")
_MOST_WITHOUT_LANGUAGE = 0.2
_UNNAMED = "unknown"


class ListOptions(TrainerOptions, frozen=True):
    audio_dir: Path | None = None


class ListProfile(SpeechProfile):
    formats: ClassVar[tuple[ListFormat, ...]]
    """The lists that the trainer takes. We write the first."""

    starter = f"{STARTER_VOICES}language: en             # for the rows that name none\n"
    languages: ClassVar[Collection[str]] = ()  # If it takes only some.
    one_language = False  # Its command names the language of the whole set.
    assumes_english = False
    takes_phonemes = False  # Its command can say that the texts are IPA.
    names_clash: str | None = None

    def list_formats(self) -> Sequence[ListFormat]:
        return self.formats

    def format_to_write(self, stats: DatasetStats) -> ListFormat:
        return self.list_formats()[0]

    def check_settings(self) -> None:
        super().check_settings()
        if self.list_formats()[0].absolute and not is_absolute(self.seen_output):
            raise ConfigError(
                f"path_prefix is {self.seen_output}, but {self.title} takes only absolute paths."
            )
        if language := language_code(self.config.language):
            self._require_known([language])

    def needs_language(self, texts: Sequence[str]) -> bool:
        """Whether the trainer cannot do with these texts, unless it is told their language."""
        if not (self.languages or self.one_language) or getattr(self.trainer, "espeak_voice", None):
            return False
        return not (self.assumes_english and may_be_english(texts))

    def check_languages(self, languages: Counter[str | None], texts: Sequence[str]) -> None:
        if languages[None] > _MOST_WITHOUT_LANGUAGE * languages.total():
            if self.needs_language(texts):
                raise ConfigError(
                    f"{self.title} needs the language of the texts, and the input gives none. Set "
                    f"`language`, as in --set language={guess_language(texts) or 'en'}."
                )
        elif languages:
            self._require_known([name for name in languages if name])

    def _require_known(self, languages: Sequence[str]) -> None:
        if self.languages and not any(name in self.languages for name in languages):
            raise ConfigError(
                f"The language is {some(languages)}, but {self.title} takes only "
                f"{', '.join(self.languages)}. Choose another profile."
            )

    def language_of(self, stats: DatasetStats) -> str:
        """The language that the trainer's command names."""
        named = [name for name, _ in stats.languages.most_common() if name]
        return named[0] if named else language_code(self.config.language) or "en"

    def check_text(self, row: Segment, num_samples: int | None) -> Iterator[Finding]:
        text, language = row.text or "", language_code(row.language or self.config.language)
        if self.languages and language and language not in self.languages:
            message = f"Its language is {language}. {self.title} takes only {some([*self.languages], 20)}."
            yield error("bad_row", row.file, message, "Correct it, or leave the row out.", row.line)
        elif 2 * len(foreign_letters(text, language)) > sum(map(str.isalpha, text)):
            message = (
                f"Its language is {language}, and its text, {text[:30]!r}, is in another script."
            )
            yield error(
                "symbols", row.file, message, "Correct its language, or its text.", row.line
            )
        elif is_ipa(text) and not (self.takes_phonemes and self.config.text.cleaned):
            message = f"Its text, {text[:30]!r}, is phonemes, and {self.title} takes words."
            fix = "Give its words." + " Or set text.cleaned: true." * self.takes_phonemes
            yield error("symbols", row.file, message, fix, row.line)
        else:
            seconds = num_samples and num_samples / self.config.sample_rate
            yield from self.check_words(row, language, seconds)

    def check_words(
        self, row: Segment, language: str | None, seconds: float | None
    ) -> Iterator[Finding]:
        """The trainer's own rules on a text."""
        return iter(())

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        named = [name for name, _ in stats.languages.most_common() if name]
        lacking = stats.languages[None]
        is_needed = len(named) != 1 or not self.one_language
        if self.one_language and len(named) > 1:
            message = (
                f"The clips are in {some(named)}, and {self.title} would take all for one language."
            )
            fix = f'Keep one, as with filters.where: ["language == {named[0]}"].'
            yield error("trainer_config", stats.path, message, fix)
        elif lacking and is_needed and not stats.audited and self.needs_language(stats.unlabelled):
            message = (
                f"The language of {count(lacking, 'clip')} is not known, and {self.title} needs it."
            )
            fix = "Run normalize with `language` set. It decodes nothing again."
            yield error("trainer_config", stats.path, message, fix)
        yield from self._check_unnamed(stats)
        if not stats.splits["train"] and not stats.audited:
            fix = "Add transcribed audio, or change `split`."
            yield error("too_few_clips", stats.path, "There is no training row.", fix)

    def _check_unnamed(self, stats: DatasetStats) -> Iterator[Finding]:
        unnamed = stats.clips_by_speaker[None]
        lists_names = "speaker" in self.format_to_write(stats).columns and not self.numbers_speakers
        if lists_names and 0 < unnamed < stats.clips and not stats.audited:
            message = (
                f"The lists give {count(unnamed, 'clip')} without a speaker the name `{_UNNAMED}`, "
                f"which {self.title} takes for one more speaker."
            )
            fix = "Type their speaker in its place, or keep only the others with speaker.names."
            yield warning("speaker_id", stats.path, message, fix)

    @classmethod
    def reads_list(cls, path: str) -> bool:
        return not path.lower().endswith(_MANIFESTS)

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        return Likeness.POSSIBLE if format_of(sample, cls.formats) else Likeness.NONE

    def read_list(
        self, path: str, locate: Callable[[str], str] = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        audio_dir = None if stats else getattr(self.trainer, "audio_dir", None)
        reader = ListReader(
            title=self.title, formats=self.list_formats(), encoding=self.config.text.encoding,
            audio_dir=audio_dir,
        )  # fmt: skip
        found = reader.read(path, locate)
        if self.reads_val and split_of_list(path) == "val" and not (found.rows or found.findings):
            message, fix = f"It has no rows. {self.title} crashes.", "Move some here from training."
            found.findings.append(error("too_few_clips", path, message, fix))
        return found

    def own_rows(self, path: str) -> list[Segment | Finding]:
        found = self.read_list(path)
        return [*found.rows, *found.absent, *found.unread]

    def settings_to_fix(self, rows: Sequence[Segment], names: Sequence[str]) -> dict[str, Any]:
        texts = [row.text for row in rows[:SAMPLE_TEXTS] if row.text and not row.language]
        if self.config.language or not (texts and self.needs_language(texts)):
            return {}
        return {"language": guess_language(texts) or "en"}

    def list_speaker(self, name: str | None, ids: Mapping[str, int]) -> str:
        if self.numbers_speakers:
            return super().list_speaker(name, ids)
        return one_field(name or "") or _UNNAMED

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        kind = self.format_to_write(stats)
        if stats.exported and not (kind.absolute or kind.by_file_name):
            prefix = ""
        elif kind.beside:
            prefix = "../"

        def fields(split: str) -> Iterator[dict[str, str]]:
            for row in rows:
                if row.split == split and row.text is not None:
                    yield {
                        "path": prefix + row.path,
                        "text": self.list_text(row.text, row.language),
                        "speaker": self.list_speaker(row.speaker, stats.speaker_ids),
                        "language": row.language or "",
                    }

        needed = ("train", "val") if self.reads_val else ("train",)
        splits = [split for split in SPLITS if split in needed or stats.splits[split]]
        lists = {self.name_of_list(split): kind.lines(fields(split)) for split in splits}
        return {**lists, **super().write_lists(rows, prefix, stats)}

    def list_path(self, stats: DatasetStats, name: str) -> str:
        """Where the trainer finds the list of a split, or another file of ours."""
        name = self.name_of_list(name) if name in SPLITS else name
        return (
            f"{self.home(stats)}/{name}"
            if stats.exported
            else f"{self.home(stats)}/filelists/{name}"
        )

    def next_steps(self, stats: DatasetStats) -> list[str]:
        steps = []
        if self.assumes_english and not (
            any(stats.languages) or getattr(self.trainer, "espeak_voice", None)
        ):
            steps.append("The texts were taken for English. If they are not, set `language`.")
        if not self.reads_val and (held_out := stats.clips - stats.splits["train"]):
            steps.append(
                f"{self.title} takes one list. It will not see {count(held_out, 'held-out clip')}."
            )
        return [*steps, *self.commands(stats)]

    def commands(self, stats: DatasetStats) -> list[str]:
        """The trainer's commands, with a sentence before each."""
        raise NotImplementedError
