"""Flag the clips whose text is in doubt, and have them wait outside a speech trainer's lists."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.doubts import DOUBTS, doubt_finding, doubts_among, text_doubts
from audionorm.core.findings import Finding
from audionorm.core.formatting import count
from audionorm.core.records import LabelledClip
from audionorm.core.texts import letters
from audionorm.targets import Target

_LEAST_SPEECH_DB = 12
"""A second or more of speech has a higher `snr_db`. Room noise has 1 to 8, and dense music 5 to 12."""

_UNDER_USUAL_DB = 10
_SAMPLE_CLIPS = 5000
_MOST_NO_SPEECH = 0.6
"""Whisper's own threshold for the `no_speech_prob` in its JSON."""

_LOOP_CUES = 3


class DoubtFinder:
    """Flags the clips of a set, one source at a time."""

    def __init__(self, clips: ClipSet) -> None:
        self._clips = clips

    def flag(self, entry: SourceClips) -> SourceClips:
        """The source, with a flag on each clip for each of its doubts."""
        looping = _looping_cues(entry.clips)
        clips = []
        for clip in entry.clips:
            if clip.text is None or clip.drop_reason:
                clips.append(clip)
                continue
            flags = [finding.code for finding in _text_doubts("", clip)]
            if clip.id in looping and "repeated_text" not in flags:
                flags.append("repeated_text")
            if self._lacks_speech(clip):
                flags.append("no_speech")
            clips.append(replace(clip, flags=(*clip.flags, *flags)) if flags else clip)
        return replace(entry, clips=clips)

    def _lacks_speech(self, clip: LabelledClip) -> bool:
        """Speech rises and falls from syllable to syllable. Noise and most music hold their level."""
        if "speech_share" in clip.scores:  # A voice detector has passed it.
            return False
        no_speech_prob = clip.extra.get("no_speech_prob")
        if isinstance(no_speech_prob, float) and no_speech_prob > _MOST_NO_SPEECH:
            return True
        snr_db = clip.scores.get("snr_db")
        if snr_db is None or snr_db >= _LEAST_SPEECH_DB or clip.seconds < 1:
            return False
        return snr_db < self._usual_snr_db - _UNDER_USUAL_DB

    @cached_property
    def _usual_snr_db(self) -> float:
        """That of the set's clearer clips. Where all speech is buried in noise, a low one says nothing."""
        all_ratios = (
            clip.scores["snr_db"]
            for entry in self._clips
            for clip in entry.clips
            if "snr_db" in clip.scores
        )
        ratios = sorted(islice(all_ratios, _SAMPLE_CLIPS))
        return ratios[len(ratios) * 9 // 10]


def _text_doubts(path: str, clip: LabelledClip) -> Iterator[Finding]:
    if clip.text is not None:
        yield from text_doubts(
            path, clip.text, (clip.end - clip.start) / clip.rate, clip.text_source
        )


def _looping_cues(clips: Sequence[LabelledClip]) -> set[str]:
    """The ids of the clips in each run of subtitles that all say the same."""
    looping: set[str] = set()
    cues = [clip for clip in clips if clip.text_source == "cues"]
    for _, run in groupby(cues, lambda clip: (clip.channel, letters(clip.text or ""))):
        ids = [clip.id for clip in run]
        if len(ids) >= _LOOP_CUES:
            looping.update(ids)
    return looping


def hold_back(entry: SourceClips, target: Target) -> SourceClips:
    """Give the clips that were kept their `doubts`, and the source a warning for each kind."""
    clips = []
    doubtful: dict[str, list[LabelledClip]] = defaultdict(list)
    for clip in entry.clips:
        if clip.flags and not clip.drop_reason:
            for flag in doubts_among(clip.flags, (), confirmed=clip.confirmed):
                doubtful[flag].append(clip)
            if target.needs_text:
                doubts = doubts_among(clip.flags, target.config.ignore, confirmed=clip.confirmed)
                clip = replace(clip, doubts=doubts)
        clips.append(clip)
    if not doubtful:
        return entry
    findings = _findings(entry.source.path, doubtful, target)
    return replace(entry, clips=clips, findings=(*entry.findings, *findings))


def _findings(
    path: str, doubtful: dict[str, list[LabelledClip]], target: Target
) -> Iterator[Finding]:
    for flag, (first, *others) in doubtful.items():
        by_flag = {finding.code: finding for finding in _text_doubts(path, first)}
        finding = by_flag.get(flag) or doubt_finding(flag, path, first.text)
        message = finding.message
        if others:
            message += f" The same holds for {count(len(others), 'more clip')} of this file."
        yield replace(finding, message=message, fix=f"{finding.fix} {_way_on(flag, target)}")


def _way_on(flag: str, target: Target) -> str:
    if not target.needs_text or flag in target.config.ignore:
        return f"filters.drop: [{flag}] leaves such clips out."
    choice = "correct or keep" if DOUBTS[flag].can_be_confirmed else "correct"
    return (
        f"Such clips wait outside the lists until you {choice} them in `audionorm review`, "
        f"or set ignore: [{flag}]."
    )
