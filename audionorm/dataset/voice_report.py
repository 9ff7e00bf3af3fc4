"""What a run or an audit says about voices: findings, a line of the summary, and rows for `review`."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.doubts import one_of_each_kind
from audionorm.core.findings import Finding, as_warning, error, warning
from audionorm.core.formatting import duration, some
from audionorm.core.records import LabelledClip, Segment
from audionorm.dataset.plan import Plan
from audionorm.dataset.splits import Splits
from audionorm.dataset.voices import voice_corrections
from audionorm.models import (
    NO_SPEAKER,
    VoiceChoice,
    VoiceIndex,
    is_cut_by_content,
)
from audionorm.store import VoiceRow
from audionorm.targets import Settings

_MOST_VOICES_SHOWN = 10
_GOOD_SAMPLE_SECONDS = 5
_SAMPLES = 3


def intruder_finding(path: str, speaker: str | None, code: str) -> Finding:
    """The error for a clip that has another voice than its speaker's, or a second one."""
    if code == "overlap":
        return error(code, path, "A second voice is heard in it.", "Listen to it, or leave it out.")
    whose = f"the speaker {speaker}" if speaker else "most other clips"
    message = f"Its voice is not that of {whose}."
    return error(code, path, message, "Give it its own speaker, or leave it out.")


def report_voices(
    clips: ClipSet, splits: Splits, plan: Plan, settings: Settings, *, is_estimate: bool
) -> ClipSet:
    """The set, with the findings on its voices. Its files must be in their places."""
    findings = list(_unknown_voices(plan, is_estimate=is_estimate))
    choice = plan.voices
    if choice and choice.kept is None:
        findings.append(_several_voices(clips, choice, plan))
    elif choice:
        kept = (clip for entry in clips for clip in entry.clips if not clip.drop_reason)
        speaker_splits = {(clip.speaker, splits.of(clip)) for clip in kept if clip.speaker}
        findings += _other_voices(choice, plan.output.root)
        findings += shared_voice_findings(choice.index, speaker_splits, plan.output.root)
        if not settings.config.voices.names_some:  # Or else the user knows of other voices.
            clips = clips.map(_with_intruders_named)
    return dataclasses.replace(clips, findings=(*clips.findings, *findings))


def _with_intruders_named(entry: SourceClips) -> SourceClips:
    """Warn about a clip that was given to us whole, and was left out for its voice."""
    if is_cut_by_content(entry.source):
        return entry
    fix = "To keep such a clip, accept it in `audionorm review`."
    findings = []
    for clip in entry.clips:
        if clip.drop_reason in ("other_voice", "overlap"):
            finding = intruder_finding(entry.source.path, clip.speaker, clip.drop_reason)
            message = f"{finding.message} Its clip {clip.id} was left out."
            findings.append(replace(as_warning(finding), message=message, fix=fix))
    return replace(entry, findings=(*entry.findings, *one_of_each_kind(findings)))


def _worth_as_a_sample(clip: LabelledClip) -> tuple[bool, float]:
    clarity = clip.scores.get("voice_match", 0) * min(clip.seconds, _GOOD_SAMPLE_SECONDS)
    return "overlap" not in clip.flags, clarity


def _best_samples(clips: Iterable[LabelledClip]) -> defaultdict[int, list[LabelledClip]]:
    """For each voice, the few clips that show it best. Those with a second voice come last."""
    samples = defaultdict[int, list[LabelledClip]](list)
    for clip in clips:
        if clip.voice is not None:
            best = sorted([*samples[clip.voice], clip], key=_worth_as_a_sample, reverse=True)
            samples[clip.voice] = best[:_SAMPLES]
    return samples


def voice_rows(choice: VoiceChoice, clips: Iterable[LabelledClip]) -> list[VoiceRow]:
    """The voices that have names. `clips` are all of the run's, kept or not."""
    samples = _best_samples(clips if choice.voices else ())
    return [
        VoiceRow(
            voice=name,
            name=choice.name_of(voice),
            seconds=round(choice.voices[voice].seconds, 1),
            kept=None if choice.kept is None else voice in choice.kept,
            clips=[clip.id for clip in samples[voice]],
        )
        for voice, name in enumerate(choice.names)
    ]


def _unknown_voices(plan: Plan, *, is_estimate: bool) -> Iterator[Finding]:
    """A row about a voice that was not found. It is an error if the row would leave audio out."""
    names = plan.voices.names if plan.voices else []
    if is_estimate and not names:
        return
    latest: dict[str, Segment] = {}
    for row in voice_corrections(plan):
        earlier = latest.get(row.extra["voice"], row)
        latest[row.extra["voice"]] = replace(row, extra=earlier.extra | row.extra)
    for voice, row in latest.items():
        keep = row.extra.get("keep")
        if voice in names or (keep is None and not row.extra.get("name")):
            continue
        message = f"This run found no voice {voice}, so the row was not applied."
        if names:
            fix = f"The voices are {some(names)}. The row counts again when its voice is back."
            yield warning("missing", row.file, message, fix, row.line)
        else:
            fix = "Set voices.detect: true, and give that audio no speaker. Or remove the row."
            report = error if keep is False and not plan.voices else warning
            yield report("missing", row.file, message, fix, row.line)


def _several_voices(clips: ClipSet, choice: VoiceChoice, plan: Plan) -> Finding:
    samples = _best_samples(clip for entry in clips for clip in entry.clips)
    described = []
    for voice in range(len(choice.voices)):
        sample = next(iter(samples[voice]), None)
        where = (
            f" as in {plan.output.path(sample.files[0].path)}" if sample and sample.files else ""
        )
        described.append(f"{choice.describe(voice)}{where}")
    message = f"The input has {len(described)} voices: {some(described, _MOST_VOICES_SHOWN)}"
    fix = (
        f"Listen and choose in `audionorm review`. Or set voices.keep to a name such as "
        f"{choice.name_of(0)}, to a file with an example, to main, or to all. If they are one "
        "person, set ignore: [several_voices]."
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
    index: VoiceIndex, speaker_splits: Collection[tuple[str, str]], path: str
) -> Iterator[Finding]:
    """The errors for speakers who are held out whole, and whose voice is in train by another name."""
    speakers = {speaker for speaker, _ in speaker_splits}
    in_train = {speaker for speaker, split in speaker_splits if split == "train"}
    for held_out, twin in index.same_voices(speakers - in_train, in_train):
        message = (
            f"The speaker {held_out} is held out, but has the voice of {twin}, who is in train."
        )
        fix = f"Give them one name, as with speaker.aliases: {{{held_out}: {twin}}}."
        yield error("leakage", path, message, fix)
