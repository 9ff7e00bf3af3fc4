"""The rules that trainers share if they learn from transcribed clips."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, one_field, some
from audionorm.core.languages import foreign_letters, guess_language, language_code, may_be_english
from audionorm.core.records import Segment
from audionorm.targets.clips import TrainerClip
from audionorm.targets.lists import UNNAMED_SPEAKER, is_absolute
from audionorm.targets.phonemes import is_ipa
from audionorm.targets.rules import LanguageRule, Rule, SetRule, SettingsRule, TextRule
from audionorm.targets.stats import SAMPLE_TEXTS, DatasetStats, median_of
from audionorm.targets.target import STARTER_FOLDERS, Target
from audionorm.targets.traits import Loader, Transcripts

STARTER_VOICES = f"""{STARTER_FOLDERS}\
speaker:
  by: auto               # from the list; `folder` takes each first-level folder for a speaker
# A metadata.csv in the input, and .txt, .lab or subtitle files beside the audio, are found unasked.
# text: {{file: data/transcripts.txt}}       # rows of path|text or path|speaker|text
"""
STARTER_LANGUAGE = f"{STARTER_VOICES}language: en             # for the rows that name none\n"

_MOST_WITHOUT_LANGUAGE = 0.2
_UNEVEN_DB = 15
_ADD_AUDIO = "Add transcribed audio, or change `split`."


def listed_output(target: Target) -> str:
    """The output's path in the lists."""
    return target.config.path_prefix or os.path.abspath(target.config.output or os.sep)


def clip_language(target: Target, clip: TrainerClip) -> str | None:
    """The code of a clip's language, or else of the one in the settings."""
    return language_code(clip.language or target.config.language)


def needs_language(target: Target, texts: Sequence[str]) -> bool:
    """Whether the trainer cannot take these texts, unless it is told their language."""
    transcripts = _transcripts(target)
    if transcripts.needs_language:
        return transcripts.needs_language(target, texts)
    if not (transcripts.languages or transcripts.one_language):
        return False
    if getattr(target.trainer, "espeak_voice", None):
        return False
    return not (transcripts.assumes_english and may_be_english(texts))


def language_setting(target: Target, rows: Sequence[Segment]) -> dict[str, Any]:
    """A guess at `language`, if `normalize` would need that setting for an audited set's rows."""
    texts = [row.text for row in rows[:SAMPLE_TEXTS] if row.text and not row.language]
    if target.config.language or not (texts and needs_language(target, texts)):
        return {}
    return {"language": guess_language(texts) or "en"}


def _transcripts(target: Target) -> Transcripts:
    return target.transcripts or Transcripts()


def _paths_fit_a_list(target: Target) -> None:
    output = listed_output(target)
    if one_field(output) != output or not output.isprintable():
        raise ConfigError(
            f"The lists would hold paths under {output!r}, but {target.title} cannot take `|` or "
            "unprintable characters in a folder's name. Choose another output or path_prefix."
        )
    formats = target.lists.formats_for(target) if target.lists else ()
    if formats and formats[0].absolute and not is_absolute(output):
        raise ConfigError(f"path_prefix is {output}, but {target.title} takes only absolute paths.")


def _set_language_is_taken(target: Target) -> None:
    if language := language_code(target.config.language):
        _require_any_taken(target, [language])


def _languages_are_taken(
    target: Target, languages: Counter[str | None], texts: Sequence[str]
) -> None:
    if languages[None] > _MOST_WITHOUT_LANGUAGE * languages.total():
        if needs_language(target, texts):
            raise ConfigError(
                f"{target.title} needs the language of the texts, and the input gives none. Set "
                f"`language`, as in --set language={guess_language(texts) or 'en'}."
            )
    elif languages:
        _require_any_taken(target, [language for language in languages if language])


def _require_any_taken(target: Target, languages: Sequence[str]) -> None:
    taken = _transcripts(target).languages
    if taken and not any(language in taken for language in languages):
        raise ConfigError(
            f"The language is {some(languages)}, but {target.title} takes only "
            f"{', '.join(taken)}. Choose another profile."
        )


def _words_of_its_language(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    transcripts, language = _transcripts(target), clip_language(target, clip)
    if transcripts.languages and language and language not in transcripts.languages:
        taken = some([*transcripts.languages], 20)
        message = f"Its language is {language}. {target.title} takes only {taken}."
        yield clip.text_error("bad_row", message, "Correct it, or leave the row out.")
    elif 2 * len(foreign_letters(text, language)) > sum(map(str.isalpha, text)):
        message = f"Its language is {language}, and its text, {text[:30]!r}, is in another script."
        yield clip.text_error("symbols", message, "Correct its language, or its text.")
    elif not target.learns_voices:
        return  # Many African alphabets have the letters of IPA.
    elif is_ipa(text) and not (transcripts.takes_phonemes and target.config.text.cleaned):
        message = f"Its text, {text[:30]!r}, is phonemes, and {target.title} takes words."
        fix = "Give its words."
        if transcripts.takes_phonemes:
            fix += " Or set text.cleaned: true."
        yield clip.text_error("symbols", message, fix)


def _every_clip_has_a_speaker(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    unnamed = stats.clips_by_speaker[None]
    if not unnamed:
        return
    clips = f"{count(unnamed, 'clip')} without a speaker"
    fix = "Give them a speaker, or keep only the others with speaker.names."
    if target.numbers_speakers:
        if stats.has_several_speakers:
            yield error("speaker_id", stats.path, f"{clips} would be learned as speaker 0.", fix)
    elif unnamed < stats.clips and not stats.audited:
        written = target.lists.format_to_write(target, stats) if target.lists else None
        if (
            written is None or "speaker" in written.columns
        ):  # Kaldi's lists and folders have one too.
            message = (
                f"The lists give {clips} the name `{UNNAMED_SPEAKER}`, which {target.title} takes "
                "for one more speaker."
            )
            yield error("speaker_id", stats.path, message, fix)


def _has_validation_rows(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    needed, rows = target.limits_at(None).min_val, stats.splits["val"]
    if 0 < rows < needed:
        message = f"The set has {count(rows, 'validation row')}, and {target.title} needs {needed}."
        yield error("too_few_clips", stats.path, message, _ADD_AUDIO)
    elif needed and not (rows or stats.audited):  # An audit may be given the training list alone.
        message = f"There is no validation row. {target.title} crashes."
        fix = "Add transcribed audio, or set another split.seed, which draws again."
        yield error("too_few_clips", stats.path, message, fix)


def _levels_are_even(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    usual_db = median_of(stats.levels)
    odd_levels = [level for level in stats.levels if abs(level - usual_db) > _UNEVEN_DB]
    if odd_levels and target.learns_voices:
        farthest = max(odd_levels, key=lambda level: abs(level - usual_db))
        clips = count(sum(stats.levels[level] for level in odd_levels), "clip")
        message = (
            f"Its level is {farthest} dB, and the set's is {usual_db} dB. With {clips} so far "
            "from the rest, the voice would learn to vary."
        )
        path = os.path.join(stats.path, stats.clip_at_level[farthest])
        yield warning("uneven_level", path, message, "Level all clips with loudness.lufs: -23.")


def _has_training_rows(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if not (stats.audited or stats.splits["train"]):
        yield error("too_few_clips", stats.path, "There is no training row.", _ADD_AUDIO)


def _language_is_known(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    named, lacking = stats.named_languages, stats.languages[None]
    one_language = _transcripts(target).one_language
    if one_language and len(named) > 1:
        message = (
            f"The clips are in {some(named)}, and {target.title} would take all for one language."
        )
        fix = f'Keep one, as with filters.where: ["language == {named[0]}"].'
        yield error("trainer_config", stats.path, message, fix)
    elif one_language and named:
        return  # The command names that language for all clips.
    elif lacking and not stats.audited and needs_language(target, stats.texts_without_language):
        message = (
            f"The language of {count(lacking, 'clip')} is not known, and {target.title} needs it."
        )
        fix = "Run normalize with `language` set. It decodes nothing again."
        yield error("trainer_config", stats.path, message, fix)


SPEECH_RULES: tuple[Rule, ...] = (
    SettingsRule(_paths_fit_a_list),
    SettingsRule(_set_language_is_taken),
    LanguageRule(_languages_are_taken),
    SetRule(_every_clip_has_a_speaker),
    SetRule(_has_training_rows),
    SetRule(_has_validation_rows),
    SetRule(_levels_are_even),
    SetRule(_language_is_known),
)
"""For any trainer that has `transcripts`."""

TAKES_WORDS = TextRule(_words_of_its_language, final=True)
"""A text is words in the script of a language that the trainer takes. Later rules may rely on it."""

VOICE = Target(
    task="text to speech",
    starter=STARTER_VOICES,
    loader=Loader(converts_audio=True),
    transcripts=Transcripts(),
    rules=(*SPEECH_RULES, TAKES_WORDS),
)
"""The usual trainer of voices. A declaration replaces what differs."""
