"""What each clip says, and who says it. Labels come from text files, so they need no decoding."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.core.ids import as_text
from audionorm.core.languages import language_code
from audionorm.core.markup import strip_markup, tidy_text
from audionorm.core.records import Clip, Segment, Source, SourceResult
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.core.texts import join_texts
from audionorm.dataset.plan import Plan
from audionorm.metadata import Metadata
from audionorm.targets import Settings

_UNEVEN_DB = 18


class Labels:
    """In rising order of rank: a clip's source, its segment, a row that names it, and corrections."""

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._plan, self._profile, self._rate_of = plan, settings.profile, settings.rate_of
        ids = read_speaker_ids(plan.output.path(SPEAKERS))
        self._names_by_id = {str(number): name for name, number in ids.items()}
        self._ids_without_names = {
            at: name for at, name in self._names_by_id.items() if at not in ids
        }

    def clips_of(self, source: Source, result: SourceResult) -> list[Clip]:
        metadata, shared = self._plan.metadata[source.input], self._plan.shared
        rows = shared.clip_rows.match(result.clips, replaced=result.replaced)
        corrections = shared.corrections.match(result.clips, replaced=result.replaced)
        assigned = next(iter(self._plan.assigned.get(source.path, 1)), None)
        whole = source.whole
        if whole.text and (source.aligns or not is_whole(source, result)):
            whole = replace(whole, text=None)
        clips, rate = [], self._rate_of(result)
        for at, clip in enumerate(result.clips):
            row, speaker = whole, source.speaker
            if clip.segment is not None:
                row = _joined(source.segments[clip.segment : clip.segment + clip.joined + 1])
                speaker = metadata.speakers.of(source, row)
            extra = row.extra if clip.channel is None else row.extra | {"channel": clip.channel}
            clip = replace(
                clip, rate=rate, source=as_text(source.name), original=as_text(row.group or source.name),
                input=source.input, text=row.text, text_source=row.text and row.text_source,
                cleaned=row.cleaned, speaker=speaker, language=row.language, extra=extra,
                split=assigned, own_split=None if assigned or row.split == "train" else row.split,
            )  # fmt: skip
            for own in rows.get(at, ()):
                clip = self._with_row(clip, own, source, metadata)
            for correction in corrections.get(at, ()):
                clip = _corrected(clip, correction.extra, metadata, self._ids_without_names)
            clips.append(clip)
        return flag_uneven_gain(clips)

    def _with_row(self, clip: Clip, row: Segment, source: Source, metadata: Metadata) -> Clip:
        """A copy of one of our lists has our speaker ids, and texts as the trainer takes them."""
        speakers = metadata.speakers
        known = self._names_by_id.get(row.speaker or "")
        if row.speaker and (speakers.by == "auto" or (known and speakers.by == "folder")):
            speaker = speakers.renamed(known) if known else speakers.of(source, typed=row.speaker)
            clip = replace(clip, speaker=speaker)
        if row.text and (
            row.cleaned or row.text != self._profile.list_text(clip.text or "", clip.language)
        ):
            text = tidy_text(row.text, metadata.config.text)
            clip = replace(clip, text=text, text_source=text and "list", cleaned=row.cleaned)
        return clip


def _joined(segments: Sequence[Segment]) -> Segment:
    if len(segments) == 1:
        return segments[0]
    return replace(segments[0], text=join_texts([segment.text or "" for segment in segments]))


def _corrected(
    clip: Clip, changes: Mapping[str, Any], metadata: Metadata, names_by_id: Mapping[str, str]
) -> Clip:
    if "text" in changes:
        text = (changes["text"] or "").strip() or None
        text = strip_markup(text) if text and metadata.config.text.strip_markup else text
        clip = replace(clip, text=text, text_source=text and "corrected")
    if "speaker" in changes:
        name = "" if changes["speaker"] is None else str(changes["speaker"]).strip()
        clip = replace(clip, speaker=metadata.speakers.renamed(names_by_id.get(name, name)) or None)
    if "language" in changes:
        clip = replace(clip, language=language_code(changes["language"]))
    if "split" in changes:
        clip = replace(clip, split=None, own_split=changes["split"])
    if "drop" in changes:
        clip = replace(clip, drop_reason="drop_list" if changes["drop"] else None)
    return clip


def flag_uneven_gain(clips: list[Clip]) -> list[Clip]:
    """Flag the clips that were raised far more than the louder clips of their source."""
    if len(clips) < 2:
        return clips
    usual = sorted(clip.gain_db for clip in clips)[len(clips) // 4]
    least = max(usual + _UNEVEN_DB, _UNEVEN_DB / 2)
    return [replace(c, flags=(*c.flags, "uneven_gain")) if c.gain_db > least else c for c in clips]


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
    listed = source.whole.end
    return bool(listed) and result.infos[0].seconds > 1.25 * float(listed or 0) + 1
