"""Give each clip its voice, leave out the voices that are not kept, and report on them."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.doubts import one_of_each_kind
from audionorm.core.findings import Finding, as_warning, error, warning
from audionorm.core.formatting import duration, some
from audionorm.core.records import LabelledClip, Source
from audionorm.core.segmentation import Segmentation
from audionorm.dataset.plan import Plan
from audionorm.dataset.splits import Splits
from audionorm.models import (
    NO_SPEAKER,
    Excerpt,
    Identity,
    VoiceChoice,
    VoiceIndex,
    is_cut_by_content,
)
from audionorm.store import CORRECTIONS
from audionorm.targets import Settings

UNCHOSEN = "several_voices"
_MOST_VOICES_SHOWN = 10
_GOOD_SAMPLE_SECONDS = 5


def keep_voices(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """The clips, each with its `voice_match`. Those that are not of a kept voice alone are left out."""
    if not (choice := plan.voices):
        return clips

    def until_chosen(entry: SourceClips) -> SourceClips:
        """Nothing is transcribed, split or published before the user has chosen."""
        waiting = [replace(clip, drop_reason=clip.drop_reason or UNCHOSEN) for clip in entry.clips]
        return replace(entry, clips=waiting)

    def with_voice(source: Source, clip: LabelledClip, known: Segmentation) -> LabelledClip:
        identity = _identify(source, clip, known, choice)
        if identity is None:
            return clip
        judged = _judged(clip, identity, choice, settings)
        if clip.speaker != _given_speaker(source, clip, plan):  # The user has typed it.
            return judged
        return replace(judged, speaker=choice.speaker_for(clip.speaker, identity.voice))

    def with_voices(entry: SourceClips) -> SourceClips:
        if not (known := choice.recordings.last(entry.source.name)):
            return entry
        return replace(entry, clips=[with_voice(entry.source, clip, known) for clip in entry.clips])

    clips = clips.map(with_voices)
    return clips.map(until_chosen) if choice.kept is None else clips


def _given_speaker(source: Source, clip: LabelledClip, plan: Plan) -> str | None:
    if clip.segment is None:
        return source.speaker
    return plan.metadata.speakers[source.input].of(source, source.segments[clip.segment])


def _identify(
    source: Source, clip: LabelledClip, known: Segmentation, choice: VoiceChoice
) -> Identity | None:
    """Among several voices, a clip that is too short to judge has none of them."""
    speaker = choice.speaker_key(clip.speaker)
    if speaker not in choice.index.voices:  # The user has typed a new name for it.
        return None
    start, end = 1000 * clip.start // clip.rate, 1000 * clip.end // clip.rate
    identity = choice.index.identify(Excerpt(known, speaker, start, end))
    if identity is None and source.segmentation and source.segmentation.turns:
        # A breath at the edge of a turn is its voice's too.
        turn = source.segmentation.turns[source.segmentation.turn_of(start, end)]
        identity = choice.index.identify(Excerpt(known, speaker, turn.start, turn.end))
    has_several = len(known.voices) > 1 or (speaker == NO_SPEAKER and len(choice.voices) > 1)
    return Identity(None, 0.0) if identity is None and has_several else identity


def _judged(
    clip: LabelledClip, identity: Identity, choice: VoiceChoice, settings: Settings
) -> LabelledClip:
    config = settings.config
    is_named = choice.speaker_key(clip.speaker) == NO_SPEAKER and identity.voice is not None
    is_kept = choice.is_kept(clip.speaker, identity.voice) or (is_named and choice.kept is None)
    clip = replace(clip, scores=clip.scores | {"voice_match": identity.match})
    if is_kept and not identity.is_mixed:
        return clip
    reason = "overlap" if is_kept else "other_voice"
    # A correction overrules the model, but not the user's own choice of a voice.
    is_chosen_against = not is_kept and identity.voice is not None and bool(config.voices.keep)
    is_accepted = reason in config.ignore or (clip.confirmed and not is_chosen_against)
    drop_reason = clip.drop_reason or (None if is_accepted else reason)
    return replace(clip, flags=(*clip.flags, reason), drop_reason=drop_reason)


def intruder_finding(path: str, speaker: str | None, code: str) -> Finding:
    """The error for a clip that has another voice than its speaker's, or a second one."""
    if code == "overlap":
        return error(code, path, "A second voice is heard in it.", "Listen to it, or leave it out.")
    whose = f"the speaker {speaker}" if speaker else "most other clips"
    message = f"Its voice is not that of {whose}."
    return error(code, path, message, "Give it its own speaker, or leave it out.")


def report_voices(clips: ClipSet, splits: Splits, plan: Plan, settings: Settings) -> ClipSet:
    """The set, with the findings on its voices. Its files must be in their places."""
    if not (choice := plan.voices):
        return clips
    if choice.kept is None:
        findings = [_several_voices(clips, choice, plan)]
    else:
        splits_by_speaker = defaultdict[str, set[str]](set)
        for clip in (clip for entry in clips for clip in entry.clips if not clip.drop_reason):
            splits_by_speaker[clip.speaker or NO_SPEAKER].add(splits.of(clip))
        findings = [
            *_other_voices(choice, plan.output.root),
            *shared_voice_findings(choice.index, splits_by_speaker, plan.output.root),
        ]
        if not settings.config.voices.names_some:  # Or else the user knows of other voices.
            clips = clips.map(_with_intruders_named)
    return dataclasses.replace(clips, findings=(*clips.findings, *findings))


def _with_intruders_named(entry: SourceClips) -> SourceClips:
    """Warn about a clip that was given to us whole, and was left out for its voice."""
    if is_cut_by_content(entry.source):
        return entry
    fix = f'To keep such a clip, add {{"clip": ID, "drop": false}} to {CORRECTIONS}.'
    findings = []
    for clip in entry.clips:
        if clip.drop_reason in ("other_voice", "overlap"):
            finding = intruder_finding(entry.source.path, clip.speaker, clip.drop_reason)
            message = f"{finding.message} Its clip {clip.id} was left out."
            findings.append(replace(as_warning(finding), message=message, fix=fix))
    return replace(entry, findings=(*entry.findings, *one_of_each_kind(findings)))


def _worth_as_a_sample(clip: LabelledClip) -> float:
    return clip.scores.get("voice_match", 0) * min(clip.seconds, _GOOD_SAMPLE_SECONDS)


def _several_voices(clips: ClipSet, choice: VoiceChoice, plan: Plan) -> Finding:
    samples: dict[str | None, LabelledClip] = {}
    for clip in (clip for entry in clips for clip in entry.clips if clip.drop_reason == UNCHOSEN):
        samples[clip.speaker] = max(samples.get(clip.speaker, clip), clip, key=_worth_as_a_sample)
    described = []
    for voice in range(len(choice.voices)):
        sample = samples.get(choice.name_of(voice))
        where = (
            f" as in {plan.output.path(sample.files[0].path)}" if sample and sample.files else ""
        )
        described.append(f"{choice.describe(voice)}{where}")
    message = f"The input has {len(described)} voices: {some(described, _MOST_VOICES_SHOWN)}"
    fix = (
        f"Listen to them. Set voices.keep to a name such as {choice.name_of(0)}, to a file with an "
        "example, to main, or to all. If they are one person, set ignore: [several_voices]."
    )
    return error("several_voices", plan.output.root, message, fix)


def _other_voices(choice: VoiceChoice, path: str) -> Iterator[Finding]:
    """A speaker's main voice may be a guest's, if others have nearly as much speech."""
    for speaker, (main, *others) in choice.index.voices.items():
        seconds = sum(voice.seconds for voice in others)
        if speaker != NO_SPEAKER and 2 * seconds > main.seconds:
            message = (
                f"The speaker {speaker} has {duration(main.seconds)} of one voice, which was kept, "
                f"and {duration(seconds)} of others."
            )
            fix = "Listen to a clip. To keep another voice, give an example of it as voices.keep."
            yield warning("other_voice", path, message, fix)


def shared_voice_findings(
    index: VoiceIndex, splits_by_speaker: Mapping[str, Collection[str]], path: str
) -> Iterator[Finding]:
    """The errors for speakers who are held out whole, and whose voice is in train by another name."""
    speakers = splits_by_speaker.keys() - {NO_SPEAKER}
    in_train = {speaker for speaker in speakers if "train" in splits_by_speaker[speaker]}
    for held_out, twin in index.same_voices(speakers - in_train, in_train):
        message = (
            f"The speaker {held_out} is held out, but has the voice of {twin}, who is in train."
        )
        fix = f"Give them one name, as with speaker.aliases: {{{held_out}: {twin}}}."
        yield error("leakage", path, message, fix)


def voice_lines(plan: Plan) -> Iterator[str]:
    """What the summary says about the voices."""
    choice = plan.voices
    if not (choice and choice.kept and len(choice.voices) > 1):
        return
    kept = [choice.describe(voice) for voice in sorted(choice.kept)]
    others = [choice.describe(v) for v in range(len(choice.voices)) if v not in choice.kept]
    yield f"Voices: kept {some(kept)}" + (f"; left out {some(others)}" if others else "")
