"""Make utterances of the tiers that Praat and ELAN have. Each tier of speech is a speaker's."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.errors import ConfigError
from audionorm.core.records import Segment
from audionorm.metadata.timed.intervals import are_plainly_classes, as_classes, as_utterances

_ENDS_WITH = r"(?i)(?:^|[\s_-]+)(?:{})s?(?:[\s_-]*\d+)?$"
_WORDS = _ENDS_WITH.format("word|token|ort-mau")
_SPEECH = _ENDS_WITH.format(
    "utterance|utt|sentence|phrase|text|transcript|transcription|ortho?|orthography|speech|"
    "segment|interval|label|annotation|default|tier|ipu|tx|vowel|consonant"
)
_NOT_SPEECH = _ENDS_WITH.format(
    "phone|phoneme|phon|mau|kan-mau|syllable|syll|tone|note|comment|translation|gloss|noise|"
    "event|silence|emotion|pos|intonation|prosody|stress|topic|task|misc|speaker"
)
_PLAINLY_SPEECH = r"(utterance|sentence|phrase|text|transcript(ion)?)s?"

Tiers = Mapping[str, list[Segment]]
"""The intervals of each tier, by its name."""


class _SpeechTier(NamedTuple):
    name: str
    utterances: list[Segment]


def utterances_of_tiers(
    path: str, tiers: Tiers, chosen: Collection[str], participants: Mapping[str, str]
) -> list[Segment]:
    """The utterances of the chosen tiers. `participants` has the speakers that the file names."""
    speakers_by_start = {
        interval.start: interval.text
        for name, intervals in tiers.items()
        if name.lower() == "speaker"
        for interval in intervals
    }
    of_classes = [name for name in chosen if name in tiers and _holds_classes(name, tiers[name])]
    speakers = {
        name: participants.get(name) or _speaker(name)
        for name in tiers
        if name in chosen and name not in of_classes
    }
    rows = []
    for tier_speaker, tier in _tiers_by_speaker(path, tiers, speakers).items():
        for utterance in tier.utterances:
            speaker = utterance.speaker or speakers_by_start.get(utterance.start) or tier_speaker
            rows.append(replace(utterance, speaker=speaker or None, file=path))
    if not rows:
        rows = [replace(row, file=path) for name in of_classes for row in as_classes(tiers[name])]
    if not rows:
        raise ConfigError(
            f"{path} has no tier of words or phrases. Name one in cues.styles, or add one."
        )
    return rows


def _tiers_by_speaker(
    path: str, tiers: Tiers, speakers: Mapping[str, str]
) -> dict[str, _SpeechTier]:
    """A speaker's tier of words counts only where there is none of phrases."""
    by_speaker: dict[str, _SpeechTier] = {}
    for name in sorted(speakers, key=_holds_words):
        speaker = speakers[name]
        if speaker in by_speaker and _are_tags(by_speaker[speaker].utterances, tiers[name], name):
            del by_speaker[speaker]
        repeats_all = by_speaker and re.fullmatch(_WORDS, name)
        if repeats_all:
            _require_phrases_for_words(path, name, tiers[name], by_speaker)
        if repeats_all or (_holds_words(name) and speaker in by_speaker):
            continue
        if utterances := as_utterances(tiers[name], are_words=_holds_words(name)):
            tier = _SpeechTier(name, utterances)
            _require_other_times(path, speaker, tier, by_speaker)
            by_speaker[speaker] = tier
    return by_speaker


def _require_phrases_for_words(
    path: str, name: str, words: list[Segment], by_speaker: Mapping[str, _SpeechTier]
) -> None:
    """Tiers that mark far less time than the words do may hold remarks."""
    phrases = [row for tier in by_speaker.values() for row in tier.utterances]
    if 2 * _seconds(phrases) < _seconds(as_utterances(words, are_words=True)):
        raise _two_readings(path, name, next(iter(by_speaker.values())).name)


def _seconds(rows: list[Segment]) -> float:
    return sum(float((row.end or 0) - (row.start or 0)) for row in rows)


def _are_tags(phrases: list[Segment], intervals: list[Segment], name: str) -> bool:
    """Whether a tier of words shows that the phrases over it are only marked, as by `utt1`."""
    spoken = as_utterances(intervals) if _holds_words(name) else []
    words = sum(len((row.text or "").split()) for row in spoken)
    are_one_word = all(re.fullmatch(r"[\w-]+", row.text or "", re.ASCII) for row in phrases)
    return are_one_word and words >= 2 * len(phrases)


def _holds_classes(name: str, intervals: list[Segment]) -> bool:
    is_speech = _holds_words(name) or re.fullmatch(_PLAINLY_SPEECH, name.lower())
    marked = [row for row in intervals if row.text]
    repeat_the_name = {(row.text or "").lower() for row in marked} == {name.lower()}
    return not is_speech and (repeat_the_name or are_plainly_classes(marked))


def _holds_words(tier: str) -> bool:
    return re.search(_WORDS, tier) is not None


def speech_tiers(tiers: Tiers) -> list[str]:
    """If a tier is called `text` or the like, tiers with other names are not speakers'."""
    names = [name for name, intervals in tiers.items() if intervals]
    names = [name for name in names if _holds_words(name) or not re.search(_NOT_SPEECH, name)]
    if any(re.fullmatch(_PLAINLY_SPEECH, name.lower()) for name in names):
        return [name for name in names if _holds_words(name) or re.search(_SPEECH, name)]
    return names


def _speaker(tier: str) -> str:
    """`ann` for the tiers `ann` and `ann - words`, and nothing for `words`."""
    return re.sub(_SPEECH, "", re.sub(_WORDS, "", tier)).strip()


def _require_other_times(
    path: str, speaker: str, tier: _SpeechTier, earlier: Mapping[str, _SpeechTier]
) -> None:
    spans = {(row.start, row.end) for row in tier.utterances}
    for other_speaker, other in earlier.items():
        shared = sum((row.start, row.end) in spans for row in other.utterances)
        fewest = min(len(other.utterances), len(tier.utterances))
        if speaker == other_speaker or shared > fewest / 2:
            raise _two_readings(path, other.name, tier.name)


def _two_readings(path: str, one_tier: str, other_tier: str) -> ConfigError:
    return ConfigError(
        f"{path} can be read in more than one way: the text may be in the tier {one_tier!r} or in "
        f"{other_tier!r}. Choose, as in cues.styles: [{one_tier}]."
    )
