"""Praat's TextGrids. Each tier of speech is a speaker's."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from audionorm.core.errors import ConfigError
from audionorm.core.records import Segment
from audionorm.metadata.timed.intervals import as_utterances
from audionorm.metadata.times import parse_seconds

_KIND = r"(?:^|[\s_-]+)(?:{})s?(?:[\s_-]*\d+)?$"
_WORDS = re.compile(_KIND.format("word|token|ort-mau"), re.IGNORECASE)
_SPEECH = re.compile(
    _KIND.format(
        "utterance|utt|sentence|phrase|text|transcript|transcription|ortho?|orthography|speech|"
        "segment|interval|label|annotation|default|tier|ipu"
    ),
    re.IGNORECASE,
)
_NOT_SPEECH = re.compile(
    _KIND.format(
        "phone|phoneme|phon|mau|kan-mau|syllable|syll|tone|note|comment|translation|gloss|noise|"
        "event|silence|emotion|pos|intonation|prosody|stress|topic|task|misc|speaker"
    ),
    re.IGNORECASE,
)


def read_textgrid(path: str, text: str, chosen: Sequence[str]) -> list[Segment]:
    """The utterances of the `chosen` tiers or, if none are chosen, of those that hold speech."""
    tiers = _tiers(path, text)
    named = {
        each.start: each.text for name in tiers if name.lower() == "speaker" for each in tiers[name]
    }
    tiers = {name: tiers[name] for name in tiers if name in (chosen or _speech_tiers(tiers))}
    by_speaker: dict[str, tuple[str, list[Segment]]] = {}
    # A speaker's tier of words counts only where there is none of phrases.
    for name in sorted(tiers, key=lambda name: bool(_WORDS.search(name))):
        if said := as_utterances(tiers[name]):
            is_covered = _WORDS.fullmatch(name) and by_speaker
            if not is_covered and not (_WORDS.search(name) and _speaker(name) in by_speaker):
                _require_other_times(path, name, said, by_speaker)
                by_speaker[_speaker(name)] = name, said
    if not by_speaker:
        raise ConfigError(
            f"{path} has no tier of words or phrases. Name one in cues.styles, or add one."
        )
    return [
        replace(each, speaker=each.speaker or named.get(each.start) or speaker or None, file=path)
        for speaker, (_, said) in by_speaker.items()
        for each in said
    ]


def _speech_tiers(tiers: Mapping[str, list[Segment]]) -> list[str]:
    """Beside a tier that is called `text` or the like, tiers with other names are not speakers'."""
    names = [
        name
        for name in tiers
        if tiers[name] and (_WORDS.search(name) or not _NOT_SPEECH.search(name))
    ]
    if any(
        re.fullmatch("(utterance|sentence|phrase|text|transcript(ion)?)s?", name.lower())
        for name in names
    ):
        return [name for name in names if _SPEECH.search(name) or _WORDS.search(name)]
    return names


def _speaker(tier: str) -> str:
    """`ann` for the tiers `ann` and `ann - words`, and nothing for `words`."""
    return _SPEECH.sub("", _WORDS.sub("", tier)).strip()


def _require_other_times(
    path: str, name: str, said: list[Segment], earlier: dict[str, tuple[str, list[Segment]]]
) -> None:
    starts = {each.start for each in said}
    for speaker, (other, theirs) in earlier.items():
        shared = sum(each.start in starts for each in theirs)
        if speaker == _speaker(name) or 2 * shared > min(len(theirs), len(said)):
            raise ConfigError(
                f"{path} can be read in more than one way: the text may be in the tier {other!r} or "
                f"in {name!r}. Choose, as in cues.styles: [{other}]."
            )


def _tiers(path: str, text: str) -> dict[str, list[Segment]]:
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        lines = text.lstrip().split("\n")
        tiers = parseTextgridStr("\n".join(map(str.rstrip, [*lines, ""])))["tiers"]
        return {
            tier["name"]: [
                Segment(
                    start=parse_seconds(str(a)),
                    end=parse_seconds(str(b)),
                    text=" ".join(label.split()),
                )
                for a, b, label in tier["entries"]
            ]
            for tier in tiers
            if tier["class"] == "IntervalTier"
        }
    except Exception as cause:  # praatio lets many kinds of exception out.
        raise ConfigError(
            f"{path} cannot be read as a TextGrid ({cause}). Save it in Praat as a text file."
        ) from None
