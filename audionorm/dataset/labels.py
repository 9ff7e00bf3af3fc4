"""What each clip says, and who says it. Labels come from text files, so they need no decoding."""

import dataclasses
from collections.abc import Collection, Sequence
from functools import partial

from msgspec.structs import asdict, replace

from audionorm.core.clip_set import ClipSet, ResultOf, SourceClips
from audionorm.core.doubts import is_plausible
from audionorm.core.ids import as_text
from audionorm.core.languages import language_tag
from audionorm.core.markup import strip_markup, tidy_text
from audionorm.core.records import LabelledClip, Segment, Source, SourceResult
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.core.stretches import recording_hashes, stretches_of
from audionorm.core.texts import TIMED_TEXTS, join_texts
from audionorm.dataset.correction_report import correction_findings
from audionorm.dataset.corrections import RECUT, Change
from audionorm.dataset.cuts import SourceCuts
from audionorm.dataset.mending import mend
from audionorm.dataset.plan import Plan
from audionorm.targets import Settings

_UNEVEN_DB = 18


def label(plan: Plan, result_of: ResultOf, settings: Settings) -> ClipSet:
    """The clips of a plan's sources, with the texts and speakers that the user gave them."""
    labeller = _Labeller(plan, settings)

    def clips_of(source: Source) -> SourceClips:
        result = result_of(source)
        return SourceClips(source, labeller.clips_of(source, result) if result else [], result)

    clips = ClipSet(plan.sources, result_of, clips_of)
    return dataclasses.replace(
        clips, findings=tuple(correction_findings(plan.corrections, clips, settings))
    )


class _Labeller:
    """Labels a clip from its source or segment, and then from the corrections of its audio."""

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._metadata = plan.metadata
        self._settings = settings
        self._corrections = plan.corrections
        self._speaker_ids = read_speaker_ids(plan.output.path(SPEAKERS))
        self._names_by_id = {str(number): name for name, number in self._speaker_ids.items()}

    def clips_of(self, source: Source, result: SourceResult) -> list[LabelledClip]:
        clips = flag_uneven_gain(self._from_source(source, result))
        if not (result.cuts or self._corrections.of_recording(recording_hashes(result))):
            return clips
        cuts = SourceCuts(self._corrections, source, result, self._settings)
        positions = [position for position, clip in enumerate(clips) if not clip.is_mended]
        stretches = [clips[position].stretch for position in positions]
        correct = partial(self._corrected, source=source)
        for index, changes in self._corrections.changes(stretches, cuts.rows_for_parts).items():
            clips[positions[index]] = correct(clips[positions[index]], changes)
        if not (cuts.roots or result.cuts):
            return clips
        settings = self._settings.of_input(source.input)
        has_model = source.aligns or settings.config.speech.transcribe
        return mend(clips, cuts, correct, expects_text=has_model or settings.target.needs_text)

    def _from_source(self, source: Source, result: SourceResult) -> list[LabelledClip]:
        """Each clip takes the labels of its segment, or else those of the whole source."""
        rate = self._settings.rate_of(result)
        assigned_split = self._metadata.assigned_split(source)
        whole = source.whole
        if whole.text and (source.aligns or not is_whole(source, result)):
            whole = replace(whole, text=None)

        clips = []
        for clip, stretch in zip(result.clips, stretches_of(result, source.segments), strict=True):
            segment, speaker = whole, source.speaker
            if clip.segment is not None:
                parts = source.segments[clip.segment : clip.segment + clip.joined + 1]
                segment = _joined(parts, clip.start / rate)
                speaker = self._metadata.speakers[source.input].of(source, segment)
                if source.aligns:
                    segment = replace(segment, text=None)
            extra = segment.extra
            if clip.channel is not None and clip.segment is None:
                extra = extra | {"channel": clip.channel}
            labelled = LabelledClip(
                **asdict(clip),
                rate=rate,
                source=as_text(source.name),
                group=as_text(segment.group or source.name),
                input=source.input,
                stretch=stretch,
                text=segment.text,
                text_source=segment.text and segment.text_source,
                cleaned=segment.cleaned,
                speaker=speaker,
                language=segment.language,
                extra=extra,
                split=assigned_split,
                own_split=None if assigned_split or segment.split == "train" else segment.split,
            )
            clips.append(labelled)
        return clips

    def _corrected(
        self, clip: LabelledClip, changes: Sequence[Change], source: Source
    ) -> LabelledClip:
        """A clip with the changes that are certain. If any other would alter it, it waits."""
        confirmed_at = -1
        for change in changes:
            if change.is_certain:
                changed = self._changed(clip, change, source)
                if _confirms(change, clip, changed, self._settings.config.ignore):
                    confirmed_at = max(confirmed_at, change.correction.order)
                if changed != clip or not change.correction.is_listed:
                    clip = replace(changed, corrected=(*clip.corrected, change.label))
        waiting = [
            change
            for change in changes
            if not change.is_certain
            and (change.label == "text" or change.correction.order > confirmed_at)
            and (change.label == "cuts" or self._changed(clip, change, source) != clip)
        ]
        if not waiting:
            return replace(clip, confirmed=confirmed_at >= 0)
        if any(change.label == "text" for change in waiting):
            # Its own text is known to be wrong somewhere, and no model may fill the gap.
            clip = replace(clip, text=None, text_source="corrected")
        if any(change.label == "labels" for change in waiting):
            clip = replace(clip, labels=(), corrected=(*clip.corrected, "labels"))
        if any(change.label == "caption" for change in waiting):
            clip = replace(clip, caption=None, corrected=(*clip.corrected, "caption"))
        return replace(clip, flags=(*clip.flags, RECUT))

    def _changed(self, clip: LabelledClip, change: Change, source: Source) -> LabelledClip:
        value, correction = change.value, change.correction
        match change.label:
            case "text" if correction.is_listed:
                return self._with_listed_text(clip, correction.row)
            case "text":
                return self._with_text(clip, value)
            case "speaker" if correction.is_listed:
                return self._with_listed_speaker(clip, value, source)
            case "speaker":
                return self._with_speaker(clip, value)
            case "language":
                return replace(clip, language=language_tag(value))
            case "labels":
                names = filter(None, map(str.strip, value or ()))
                return replace(clip, labels=tuple(dict.fromkeys(names)))
            case "caption":
                return replace(clip, caption=(value or "").strip() or None)
            case "split":
                return replace(clip, split=None, own_split=value)
            case _:
                reason = "drop_list" if value else None
                return replace(
                    clip, drop_reason=reason, can_accept=bool(value), is_accepted=value is False
                )

    def _with_listed_text(self, clip: LabelledClip, row: Segment) -> LabelledClip:
        """A copy of one of our lists has texts as the trainer takes them."""
        as_listed = self._settings.target.list_text(clip.text or "", clip.language)
        if row.text == as_listed and not row.cleaned:
            return clip
        text = tidy_text(row.text or "", self._settings.of_input(clip.input).config.text)
        return replace(clip, text=text, text_source=text and "list", cleaned=row.cleaned)

    def _with_listed_speaker(self, clip: LabelledClip, typed: str, source: Source) -> LabelledClip:
        """A copy of one of our lists has our speaker ids."""
        speakers = self._metadata.speakers[source.input]
        name = self._names_by_id.get(typed)
        if name and speakers.by in ("auto", "folder"):
            return replace(clip, speaker=speakers.renamed(name))
        if speakers.by == "auto":
            return replace(clip, speaker=speakers.of(source, typed=typed))
        return clip

    def _with_text(self, clip: LabelledClip, typed: str | None) -> LabelledClip:
        """A text that was cleared is `corrected` too, so that no model writes another."""
        text = (typed or "").strip() or None
        if text and self._settings.of_input(clip.input).config.text.strip_markup:
            text = strip_markup(text)
        return replace(clip, text=text, text_source="corrected")

    def _with_speaker(self, clip: LabelledClip, typed: str | int | None) -> LabelledClip:
        name = "" if typed is None else str(typed).strip()
        if name not in self._speaker_ids:  # It may be a speaker's id.
            name = self._names_by_id.get(name, name)
        return replace(clip, speaker=self._metadata.speakers[clip.input].renamed(name) or None)


def _confirms(
    change: Change, before: LabelledClip, after: LabelledClip, ignore: Collection[str]
) -> bool:
    """Whether a change shows that the user has heard just this clip, and wants it.

    A text that is doubtful by itself does not: it may have been pasted into the wrong row.
    """
    if not change.is_exact:
        return False
    if change.label == "text":
        seconds = (after.end - after.start) / after.rate
        is_typed = not change.correction.is_listed or after.text != before.text
        return is_typed and (not after.text or is_plausible(after.text, seconds, ignore))
    return change.label == "drop" and change.value is False


def _joined(segments: Sequence[Segment], clip_start: float) -> Segment:
    """One segment for a clip's several. A window keeps the time of each text, from its own start."""
    first = segments[0]
    if len(segments) == 1:
        return first
    extra = first.extra
    if first.text_share is not None:
        extra = {
            name: value
            for name, value in extra.items()
            if all(row.extra.get(name) == value for row in segments)
        }
        extra[TIMED_TEXTS] = [
            [
                *(round(float(time or 0) - clip_start, 3) for time in (row.start, row.end)),
                row.text or "",
            ]
            for row in segments
        ]
    return replace(first, text=join_texts([row.text or "" for row in segments]), extra=extra)


def flag_uneven_gain(clips: list[LabelledClip]) -> list[LabelledClip]:
    """Flag the clips that were raised far more than the louder clips of their source."""
    if len(clips) < 2:
        return clips
    gains_db = sorted(clip.gain_db for clip in clips if not clip.is_mended) or [0.0]
    usual_db = gains_db[len(gains_db) // 4]
    limit_db = max(usual_db + _UNEVEN_DB, _UNEVEN_DB / 2)
    return [
        replace(clip, flags=(*clip.flags, "uneven_gain")) if clip.gain_db > limit_db else clip
        for clip in clips
    ]


def is_whole(source: Source, result: SourceResult) -> bool:
    """Whether a source's one clip holds all that was said in it, and so may carry its transcript."""
    if not result.infos or result.infos[0].damage or outlasts_its_row(source, result):
        return False
    if "split" in result.infos[0].flags:
        return False
    lost = result.unused.keys() - {"trimmed", "pause"}
    if source.mode == "none":
        return True
    return not lost and len([clip for clip in result.clips if not clip.is_mended]) == 1


def outlasts_its_row(source: Source, result: SourceResult) -> bool:
    """Whether a file is far longer than its row says, so that the text may be only a part's."""
    listed_seconds = source.whole.end
    if not listed_seconds:
        return False
    return result.infos[0].seconds > 1.25 * float(listed_seconds) + 1
