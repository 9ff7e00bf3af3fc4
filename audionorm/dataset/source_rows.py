"""The rows of sources.jsonl, and the findings about single input files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from audionorm.chunking.spans import Span, account, main_reason
from audionorm.dataset.labels import is_whole
from audionorm.errors import REMEDIES
from audionorm.findings import Finding, warning
from audionorm.ids import as_text, raw_bytes
from audionorm.lengths import resampled_length
from audionorm.rows import SourceRow
from audionorm.types import AudioRef, Clip, Failure, Source, SourceResult

FLAG_PROBLEMS = {
    "clipping": "is clipped: its peaks are cut flat",
    "low_bandwidth": "lacks treble, like upsampled or telephone audio",
    "dc_offset": "has a DC offset of over 2% of full scale, which a high-pass filter removes",
    "uneven_gain": "was raised far more than the rest of the file, as noise or music in a pause is",
}


def source_row(
    file: AudioRef, status: str, reason: str | None = None, message: str | None = None, **more: Any
) -> SourceRow:
    name = as_text(file.name)
    if name != file.name:
        more["source_hex"] = raw_bytes(file.name).hex()
    message = message and as_text(message)
    return SourceRow(source=name, status=status, reason=reason, message=message, **more)


def source_rows(
    source: Source, result: SourceResult | None, clips: Sequence[Clip], rate: int
) -> Iterator[SourceRow]:
    """The row of each file of a source. One that was not decoded has no result."""
    if result is None:
        for file in source.files:
            yield source_row(file, "dropped", source.drop_reason, source.message)
        return
    if failure := result.failure:
        culprit = source.files[failure.role]
        for file in source.files:
            if file == culprit:
                yield source_row(file, "failed", failure.reason, failure.message)
            else:
                yield source_row(
                    file, "dropped", "pair_mismatch", f"its partner {culprit.name} failed"
                )
        return
    lengths, unused, reason = _lengths(result, rate), result.unused, None
    held = [clip.drop_reason for clip in clips if clip.drop_reason]
    if held:
        spans = (Span(clip.start, clip.end, reason=clip.drop_reason) for clip in clips)
        unused = dict(sorted((Counter(unused) + Counter(account(spans)[1])).items()))
    if len(held) == len(clips):
        reason = Counter(held).most_common(1)[0][0] if held else main_reason(unused)
    total, flags = min(lengths), {flag for clip in clips for flag in clip.flags}
    for file, info, length in zip(source.files, result.infos, lengths, strict=True):
        excess = {"pair_mismatch": unused.get("pair_mismatch", 0) + length - total}
        message = _describe_lengths(source, lengths) if reason == "pair_mismatch" else info.damage
        yield source_row(
            file, "dropped" if reason else "ok", reason, message,
            codec=info.codec, decoder=info.decoder, downmix=info.downmix,
            source_rate=info.sample_rate, channels=info.channels, source_samples=info.num_frames,
            total_samples=length, kept_samples=total - sum(unused.values()),
            unused=unused | excess if length > total else unused,
            clips=len(clips) - len(held), flags=tuple(sorted(flags.union(info.flags))),
        )  # fmt: skip


def _lengths(result: SourceResult, rate: int) -> list[int]:
    return [resampled_length(info.num_frames, info.sample_rate, rate) for info in result.infos]


def _describe_lengths(source: Source, lengths: Sequence[int]) -> str:
    pairs = zip(source.files, lengths, strict=True)
    return " and ".join(f"{file.name} has {length} samples" for file, length in pairs)


def failure_finding(path: str, failure: Failure) -> Finding:
    """The warning for a file that could not be read whole."""
    code = "damaged" if failure.reason == "damaged" else "unreadable"
    message = f"It could not be read whole: {failure.message}."
    return warning(code, path, message, f"{REMEDIES[failure.reason]}.")


def source_findings(
    source: Source, result: SourceResult, clips: Sequence[Clip], rate: int
) -> Iterator[Finding]:
    """What went wrong with a source that was decoded."""
    if result.failure:
        yield failure_finding(source.files[result.failure.role].path, result.failure)
        return
    for file, info in zip(source.files, result.infos, strict=True):
        if info.damage:
            message = f"What decodes was kept, but {info.damage}."
            yield warning("damaged", file.path, message, "Listen to its clips.")
        if "timecode" in info.flags:
            message = (
                f"One channel holds a steady buzz, like timecode, so the downmix is {info.downmix}."
            )
            fix = "If that is the wrong channel, set downmix to the right one's index, or to mean."
            yield warning("timecode", file.path, message, fix)
    if "pair_mismatch" in result.unused:
        message = f"The lengths differ: {_describe_lengths(source, _lengths(result, rate))}."
        fix = "Make them equally long, and check that they start together."
        yield warning("pair_mismatch", source.path, message, fix)
    flags = [flag for clip in clips if not clip.drop_reason for flag in clip.flags]
    for flag in sorted(FLAG_PROBLEMS.keys() & flags):
        share = f", in {flags.count(flag)} of its {len(clips)} clips" if len(clips) > 1 else ""
        fix = f"Keep it if that will do, or set filters.drop: [{flag}]."
        yield warning(flag, source.path, f"It {FLAG_PROBLEMS[flag]}{share}.", fix)
    has_transcript = source.transcript and source.transcript.text and not source.segments
    if has_transcript and clips and not is_whole(source, result):
        message = "Its transcript belongs to the whole file, and no clip holds all of that."
        yield warning("no_text", source.path, message, "Set chunk.mode: none, or cut by subtitles.")
