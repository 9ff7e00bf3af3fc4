"""Give each clip its voice, and leave out the voices that are not kept."""

from collections.abc import Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.formatting import some
from audionorm.core.records import LabelledClip, Segment, Source
from audionorm.core.segmentation import Segmentation
from audionorm.dataset.plan import Plan
from audionorm.models import (
    NO_SPEAKER,
    Excerpt,
    Identity,
    VoiceChoice,
)
from audionorm.store import CORRECTIONS, read_voices
from audionorm.targets import Settings

UNCHOSEN = "several_voices"


def keep_voices(clips: ClipSet, plan: Plan, settings: Settings) -> ClipSet:
    """The clips, each with its `voice_match`. Those that are not of a kept voice alone are left out."""
    if not (choice := plan.voices):
        return clips

    def until_chosen(entry: SourceClips) -> SourceClips:
        """Nothing is transcribed, split or published before the user has chosen."""
        waiting = [
            replace(clip, drop_reason=clip.drop_reason or UNCHOSEN, can_accept=False)
            for clip in entry.clips
        ]
        return replace(entry, clips=waiting)

    def with_voice(source: Source, clip: LabelledClip, known: Segmentation) -> LabelledClip:
        identity = _identify(source, clip, known, choice)
        if identity is None:
            return clip
        judged = _judged(clip, identity, choice, settings)
        if "speaker" in clip.corrected:
            return judged
        return replace(judged, speaker=choice.speaker_for(clip.speaker, identity.voice))

    def with_voices(entry: SourceClips) -> SourceClips:
        if not (known := choice.recordings.last(entry.source.name)):
            return entry
        return replace(entry, clips=[with_voice(entry.source, clip, known) for clip in entry.clips])

    judged = clips.map(with_voices)
    return clips.with_entries(judged.map(until_chosen) if choice.kept is None else judged)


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
    scores = clip.scores | {"voice_match": identity.match}
    clip = replace(clip, scores=scores, voice=identity.voice if is_named else None)
    if is_kept and not identity.is_mixed:
        return clip
    reason = "overlap" if is_kept else "other_voice"
    clip = replace(clip, flags=(*clip.flags, reason))
    # A correction overrules the model, but not the user's own choice of a voice.
    is_choice = choice.is_users_choice if is_named else bool(config.voices.keep)
    can_accept = is_kept or identity.voice is None or not is_choice
    if reason in config.ignore or (can_accept and (clip.confirmed or clip.is_accepted)):
        return clip
    return replace(clip, drop_reason=clip.drop_reason or reason, can_accept=can_accept)


def voice_corrections(plan: Plan) -> list[Segment]:
    """The rows of corrections.jsonl that name a voice, or choose it."""
    return [row for row in plan.metadata.corrections.rows if not row.audio]


def earlier_voice_names(plan: Plan) -> Iterator[tuple[str, str]]:
    """The names that each voice may have had as a speaker, the latest first, with its name now."""
    if not (choice := plan.voices):
        return
    earlier = [(row.voice, row.name) for row in read_voices(plan.output)]
    for row in reversed(voice_corrections(plan)):
        earlier.append((row.extra["voice"], row.extra.get("name") or ""))
    for voice, first_name in enumerate(choice.names):
        names = [name for owner, name in earlier if owner == first_name]
        yield from ((name, choice.name_of(voice)) for name in (*names, first_name))


def voice_lines(plan: Plan) -> Iterator[str]:
    """What the summary says about the voices."""
    choice = plan.voices
    if not (choice and choice.kept and len(choice.voices) > 1):
        return
    kept = [choice.describe(voice) for voice in sorted(choice.kept)]
    others = [choice.describe(v) for v in range(len(choice.voices)) if v not in choice.kept]
    heading = f"Voices, as chosen in {CORRECTIONS}" if choice.typed_keeps else "Voices"
    yield f"{heading}: kept {some(kept)}" + (f"; left out {some(others)}" if others else "")
