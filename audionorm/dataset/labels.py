"""What each clip says, and who says it. Labels come from text files, so they need no decoding."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from audionorm.core.clip_set import ClipSet, ResultOf, SourceClips
from audionorm.core.ids import as_text
from audionorm.core.languages import language_code
from audionorm.core.markup import strip_markup, tidy_text
from audionorm.core.records import LabelledClip, Segment, Source, SourceResult
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.core.stretches import stretches_of
from audionorm.core.texts import join_texts
from audionorm.dataset.corrections import Corrections
from audionorm.dataset.plan import Plan
from audionorm.targets import Settings

_UNEVEN_DB = 18


def label(
    plan: Plan, result_of: ResultOf, settings: Settings, corrections: Corrections | None = None
) -> ClipSet:
    """The clips of a plan's sources, with the texts and speakers that the user gave them."""
    labeller = _Labeller(plan, settings)

    def clips_of(source: Source) -> SourceClips:
        result = result_of(source)
        return SourceClips(source, labeller.clips_of(source, result) if result else [], result)

    return ClipSet(plan.sources, result_of, clips_of)


class _Labeller:
    """Labels a clip from its source or segment, then from rows that name it, then from corrections."""

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._metadata = plan.metadata
        self._settings = settings
        self._speaker_ids = read_speaker_ids(plan.output.path(SPEAKERS))
        self._names_by_id = {str(number): name for name, number in self._speaker_ids.items()}

    def clips_of(self, source: Source, result: SourceResult) -> list[LabelledClip]:
        rows = self._metadata.clip_rows.match(result.clips, replaced=result.replaced)
        corrections = self._metadata.corrections.match(result.clips, replaced=result.replaced)
        clips = self._from_source(source, result)
        for index, clip_rows in rows.items():
            for row in clip_rows:
                clips[index] = self._with_row(clips[index], row, source)
        for index, clip_corrections in corrections.items():
            for correction in clip_corrections:
                clips[index] = self._corrected(clips[index], correction.extra)
        return flag_uneven_gain(clips)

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
                segment = _joined(source.segments[clip.segment : clip.segment + clip.joined + 1])
                speaker = self._metadata.speakers[source.input].of(source, segment)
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

    def _with_row(self, clip: LabelledClip, row: Segment, source: Source) -> LabelledClip:
        """A copy of one of our lists has our speaker ids, and texts as the trainer takes them."""
        speakers = self._metadata.speakers[source.input]
        name = self._names_by_id.get(row.speaker or "")
        if name and speakers.by in ("auto", "folder"):
            clip = replace(clip, speaker=speakers.renamed(name))
        elif row.speaker and speakers.by == "auto":
            clip = replace(clip, speaker=speakers.of(source, typed=row.speaker))

        as_listed = self._settings.target.list_text(clip.text or "", clip.language)
        if row.text and (row.cleaned or row.text != as_listed):
            text = tidy_text(row.text, self._settings.of_input(source.input).config.text)
            clip = replace(clip, text=text, text_source=text and "list", cleaned=row.cleaned)
        return clip

    def _corrected(self, clip: LabelledClip, changes: Mapping[str, Any]) -> LabelledClip:
        if "text" in changes:
            text = (changes["text"] or "").strip() or None
            if text and self._settings.of_input(clip.input).config.text.strip_markup:
                text = strip_markup(text)
            clip = replace(clip, text=text, text_source=text and "corrected")
        if "speaker" in changes:
            name = "" if changes["speaker"] is None else str(changes["speaker"]).strip()
            if name not in self._speaker_ids:  # It may be a speaker's id.
                name = self._names_by_id.get(name, name)
            clip = replace(clip, speaker=self._metadata.speakers[clip.input].renamed(name) or None)
        if "language" in changes:
            clip = replace(clip, language=language_code(changes["language"]))
        if "split" in changes:
            clip = replace(clip, split=None, own_split=changes["split"])
        if "drop" in changes:
            clip = replace(clip, drop_reason="drop_list" if changes["drop"] else None)
        return clip


def _joined(segments: Sequence[Segment]) -> Segment:
    if len(segments) == 1:
        return segments[0]
    return replace(segments[0], text=join_texts([segment.text or "" for segment in segments]))


def flag_uneven_gain(clips: list[LabelledClip]) -> list[LabelledClip]:
    """Flag the clips that were raised far more than the louder clips of their source."""
    if len(clips) < 2:
        return clips
    usual_db = sorted(clip.gain_db for clip in clips)[len(clips) // 4]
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
    return source.mode == "none" or (len(result.clips) == 1 and not lost)


def outlasts_its_row(source: Source, result: SourceResult) -> bool:
    """Whether a file is far longer than its row says, so that the text may be only a part's."""
    listed_seconds = source.whole.end
    if not listed_seconds:
        return False
    return result.infos[0].seconds > 1.25 * float(listed_seconds) + 1
