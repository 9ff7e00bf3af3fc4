"""Flag the clips whose text may be wrong, and keep flagged clips out of a speech trainer's lists."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.doubts import DOUBTS, doubt_finding, doubts_among, one_of_each_kind, text_doubts
from audionorm.core.findings import Finding, as_error
from audionorm.core.records import LabelledClip
from audionorm.core.texts import letters, main_difference
from audionorm.targets import Target

_LOOP_CUES = 3
_FROM_THE_AUDIO = ("recognized", "aligned")
"""These texts were matched to the decoded audio, so a gap in a damaged file cannot shift them."""


def flag_texts(entry: SourceClips) -> SourceClips:
    """Flag each clip whose text looks wrong by itself, for example because it repeats a phrase."""
    looping = _looping_cues(entry.clips)
    clips = []
    for clip in entry.clips:
        flags = [finding.code for finding in _text_doubts(entry.source.path, clip)]
        if clip.id in looping and "repeated_text" not in flags:
            flags.append("repeated_text")
        clips.append(replace(clip, flags=(*clip.flags, *flags)) if flags else clip)
    return replace(entry, clips=clips)


def _text_doubts(path: str, clip: LabelledClip) -> Sequence[Finding]:
    if clip.text is None or clip.drop_reason:
        return ()
    return text_doubts(path, clip.text, (clip.end - clip.start) / clip.rate, clip.text_source)


def _looping_cues(clips: Sequence[LabelledClip]) -> set[str]:
    """The ids of the clips whose subtitle comes `_LOOP_CUES` times or more in a row."""
    looping: set[str] = set()
    cues = [clip for clip in clips if clip.text_source == "cues"]
    for _, run in groupby(cues, lambda clip: (clip.channel, letters(clip.text or ""))):
        ids = [clip.id for clip in run]
        if len(ids) >= _LOOP_CUES:
            looping.update(ids)
    return looping


def hold_back(entry: SourceClips, target: Target) -> SourceClips:
    """Set the `doubts` of the kept clips from their flags. Report every kind of doubt once.

    A clip with doubts is left out of the trainer's lists until the user corrects or keeps it.
    """
    clips, findings = [], []
    for clip in entry.clips:
        if clip.flags and not clip.drop_reason:
            raised = doubts_among(clip.flags, (), confirmed=clip.confirmed)
            for flag in raised:
                if flag == "damaged" and not (clip.text or _has_timed_labels(clip)):
                    continue  # Its source has a warning already.
                # `TextReport` reports a mismatch in a text that the user gave.
                if flag != "text_mismatch" or clip.text_source == "recognized":
                    findings.append(_finding(flag, entry.source.path, clip, target))
            doubts = tuple([flag for flag in raised if flag not in target.config.ignore])
            if target.needs_text:
                clip = replace(clip, doubts=doubts)
            elif not clip.is_accepted and any(_is_left_out_for(doubt, target) for doubt in doubts):
                clip = replace(clip, drop_reason="background", can_accept=True)
        clips.append(clip)
    if not (findings or any(clip.doubts for clip in clips)):
        return entry
    return replace(entry, clips=clips, findings=(*entry.findings, *one_of_each_kind(findings)))


def _has_timed_labels(clip: LabelledClip) -> bool:
    return bool(clip.events or (clip.segment is not None and (clip.labels or clip.caption)))


def _is_left_out_for(doubt: str, target: Target) -> bool:
    """Whether a doubt drops a clip. A voice trainer without texts has no list to leave it out of."""
    has_no_list = target.learns_voices and not target.needs_text
    return has_no_list and doubt == "background" and doubt not in target.config.ignore


def _finding(flag: str, path: str, clip: LabelledClip, target: Target) -> Finding:
    with_details = (finding for finding in _text_doubts(path, clip) if finding.code == flag)
    finding = next(with_details, None) or doubt_finding(flag, path, clip.text)
    if flag == "text_mismatch":
        written, heard = main_difference(clip.text or "", clip.recognized_text or "")
        finding = replace(finding, message=f"The text says {written!r} where {heard!r} was heard.")
    if flag == "damaged" and not target.needs_text and clip.text_source not in _FROM_THE_AUDIO:
        # The trainer would get this clip, though a gap in the file shifts all later times.
        fix = "Get the file again, or exclude it. If its times do fit, set ignore: [damaged]."
        return replace(as_error(finding), fix=fix)
    return replace(finding, fix=f"{finding.fix} {_next_step(flag, target)}")


def _next_step(flag: str, target: Target) -> str:
    """What happens to the clips that have a flag, and how the user can change that."""
    if _is_left_out_for(flag, target):
        return f"Such clips are left out, unless you set ignore: [{flag}]."
    if not target.needs_text or flag in target.config.ignore:
        return f"filters.drop: [{DOUBTS[flag].flag or flag}] leaves such clips out."
    choice = "correct or keep" if DOUBTS[flag].can_be_confirmed else "correct"
    return (
        f"Such clips wait outside the lists until you {choice} them in `audionorm review`, "
        f"or set ignore: [{flag}]."
    )
