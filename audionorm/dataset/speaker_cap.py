"""`speaker.max_seconds`: keep each speaker's clips, in the order of a hash, up to the cap."""

from collections.abc import Iterable

from audionorm.core.ids import clip_key, hash64
from audionorm.core.index import Table
from audionorm.core.lengths import resampled_length
from audionorm.core.records import Clip, Record
from audionorm.targets import Settings


class _Candidate(Record, frozen=True, kw_only=True):
    id: str
    speaker: str | None
    samples: int
    cap: float


def clips_over_the_cap(clips: Iterable[Clip], settings: Settings) -> Table[bool]:
    """The ids to leave out. Clips with text are kept first."""
    candidates, over = Table(_Candidate), Table(bool)
    for clip in clips:
        config = settings.of_input(clip.input).config
        if config.speaker.max_seconds and not clip.drop_reason:
            rank = f"{clip.text is None:d}{hash64(clip_key(clip.id)):016x}"
            cap = config.speaker.max_seconds * config.sample_rate
            candidates.add(
                rank,
                _Candidate(
                    id=clip.id,
                    speaker=clip.speaker,
                    samples=resampled_length(clip.num_samples, clip.rate, config.sample_rate),
                    cap=cap,
                ),
            )
    kept: dict[str | None, int] = {}
    for each in candidates:
        if (total := kept.get(each.speaker, 0) + each.samples) <= each.cap:
            kept[each.speaker] = total
        else:
            over.add(each.id, True)
    return over
