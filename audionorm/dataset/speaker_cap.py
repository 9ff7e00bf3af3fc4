"""`speaker.max_seconds`: keep each speaker's clips, in the order of a hash, up to the cap."""

from collections import Counter
from collections.abc import Iterable

from audionorm.core.doubts import doubts_among
from audionorm.core.ids import clip_key, hash64
from audionorm.core.index import Table
from audionorm.core.lengths import resampled_length
from audionorm.core.records import LabelledClip, Record
from audionorm.targets import Settings


class _Candidate(Record, frozen=True, kw_only=True):
    id: str
    speaker: str | None
    samples: int
    max_samples: float


def clips_over_the_cap(clips: Iterable[LabelledClip], settings: Settings) -> Table[str]:
    """The reason for each clip to leave out, by its id. Clips that can be listed are kept first."""
    rate = settings.recipe.output.sample_rate
    candidates = Table(_Candidate)
    for clip in clips:
        max_seconds = settings.of_input(clip.input).config.speaker.max_seconds
        if not max_seconds or clip.drop_reason:
            continue
        candidate = _Candidate(
            id=clip.id,
            speaker=clip.speaker,
            samples=resampled_length(clip.num_samples, clip.rate, rate),
            max_samples=max_seconds * rate,
        )
        in_doubt = doubts_among(clip.flags, settings.config.ignore, confirmed=clip.confirmed)
        priority = "1" if clip.text is None or in_doubt else "0"
        candidates.add(f"{priority}{hash64(clip_key(clip.id)):016x}", candidate)

    over, kept_samples = Table(str), Counter[str | None]()
    for candidate in candidates:
        if kept_samples[candidate.speaker] + candidate.samples <= candidate.max_samples:
            kept_samples[candidate.speaker] += candidate.samples
        else:
            over.add(candidate.id, "filtered")
    return over
