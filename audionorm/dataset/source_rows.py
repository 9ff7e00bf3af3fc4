"""The rows of sources.jsonl, and the findings about single input files."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from audionorm.audio import dropped_samples, is_unopened_archive, main_reason
from audionorm.core.findings import Finding, as_error, error, failure_finding, warning
from audionorm.core.formatting import count
from audionorm.core.ids import as_text, raw_bytes
from audionorm.core.lengths import resampled_length
from audionorm.core.records import AudioRef, Failure, LabelledClip, Segment, Source, SourceResult
from audionorm.core.rows import SourceRow
from audionorm.dataset.labels import is_whole, outlasts_its_row

FLAG_PROBLEMS = {
    "clipping": "is clipped: its peaks are cut flat",
    "low_bandwidth": "lacks treble, like upsampled or telephone audio",
    "dc_offset": "has a DC offset of over 2% of full scale, which a high-pass filter removes",
    "uneven_gain": "was raised far more than the rest of the file, as noise or music in a pause is",
    "noisy": "is noisy: its speech stands less than 26 dB over the sound in its pauses",
    "background": "has some music or noise under its speech",
}


def is_upsampled(flags: Collection[str], source_rate: int | None, rate: int) -> bool:
    """Whether a source lacks treble because its own rate is lower than that of its clips."""
    return "low_bandwidth" in flags and source_rate is not None and source_rate < 0.8 * rate


def source_row(
    file: AudioRef, status: str, reason: str | None = None, message: str | None = None, **more: Any
) -> SourceRow:
    name = as_text(file.name)
    if name != file.name:
        more["source_hex"] = raw_bytes(file.name).hex()
    message = message and as_text(message)
    return SourceRow(source=name, status=status, reason=reason, message=message, **more)


def source_rows(
    source: Source, result: SourceResult | None, clips: Sequence[LabelledClip], rate: int
) -> Iterator[SourceRow]:
    """The row of each file of a source. One that was not decoded has no result."""
    if result is None:
        for file in source.files:
            yield source_row(file, "dropped", source.drop_reason, source.message)
    elif result.failure:
        yield from _failed_rows(source, result.failure)
    else:
        yield from _decoded_rows(source, result, clips, rate)


def _failed_rows(source: Source, failure: Failure) -> Iterator[SourceRow]:
    culprit = source.files[failure.role]
    for file in source.files:
        if file == culprit:
            yield source_row(file, "failed", failure.reason, failure.message)
        else:
            yield source_row(file, "dropped", "pair_mismatch", f"its partner {culprit.name} failed")


def _decoded_rows(
    source: Source, result: SourceResult, clips: Sequence[LabelledClip], rate: int
) -> Iterator[SourceRow]:
    drop_reasons = [clip.drop_reason for clip in clips if clip.drop_reason]
    kept_clips = len(clips) - len(drop_reasons)
    unused = result.unused
    if drop_reasons:
        unused = dict(sorted((Counter(unused) + Counter(dropped_samples(clips))).items()))
    reason = None
    if not kept_clips:
        reason = Counter(drop_reasons).most_common(1)[0][0] if clips else main_reason(unused)

    lengths = _lengths(result, rate)
    shortest = min(lengths)
    flags = {flag for clip in clips for flag in clip.flags}
    for file, info, length in zip(source.files, result.infos, lengths, strict=True):
        unused_in_file = unused
        if length > shortest:
            excess = unused.get("pair_mismatch", 0) + length - shortest
            unused_in_file = unused | {"pair_mismatch": excess}
        yield source_row(
            file,
            "dropped" if reason else "ok",
            reason,
            _describe_lengths(source, lengths) if reason == "pair_mismatch" else info.damage,
            codec=info.codec,
            decoder=info.decoder,
            downmix=info.downmix,
            source_rate=info.sample_rate,
            channels=info.channels,
            source_samples=info.num_frames,
            total_samples=length,
            kept_samples=shortest - sum(unused.values()),
            unused=unused_in_file,
            clips=kept_clips,
            flags=tuple(sorted(flags.union(info.flags))),
        )


def _lengths(result: SourceResult, rate: int) -> list[int]:
    return [resampled_length(info.num_frames, info.sample_rate, rate) for info in result.infos]


def _describe_lengths(source: Source, lengths: Sequence[int]) -> str:
    pairs = zip(source.files, lengths, strict=True)
    return " and ".join(f"{file.name} has {length} samples" for file, length in pairs)


def source_findings(
    source: Source, result: SourceResult, clips: Sequence[LabelledClip], rate: int
) -> Iterator[Finding]:
    """What went wrong with a source that was decoded."""
    if result.failure:
        finding = failure_finding(source.files[result.failure.role].path, result.failure)
        # Nothing shows what it holds. That may be the texts, or the list of the test set.
        yield as_error(finding) if is_unopened_archive(result.failure) else finding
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
        if "other_tracks" in info.flags:
            message = "It has several audio tracks, and only the first was read."
            fix = "To read another, set `track` to its number, counting from 0, or to its language."
            yield warning("other_tracks", file.path, message, fix)
        if file.stored and file.stored.steps and as_text(file.name) != file.name:
            message = "The names of its members are not UTF-8, so they come out garbled."
            fix = "Set text.encoding to their code page, such as gbk, cp932, cp949, cp866 or cp850."
            is_in_labels = any(_has_garbled_label(clip) for clip in clips)
            make_finding = error if is_in_labels else warning
            yield make_finding("name_encoding", file.stored.file, message, fix)
    if "pair_mismatch" in result.unused:
        message = f"The lengths differ: {_describe_lengths(source, _lengths(result, rate))}."
        fix = "Make them equally long, and check that they start together."
        yield warning("pair_mismatch", source.path, message, fix)
    kept = [clip for clip in clips if not clip.drop_reason]
    flags = [flag for clip in kept for flag in clip.flags]
    for flag in sorted(FLAG_PROBLEMS.keys() & flags):
        if flag == "low_bandwidth" and is_upsampled(flags, result.infos[0].sample_rate, rate):
            continue  # One finding counts all such files.
        if flag in ("noisy", "background") and _has_better_finding(flag, clips):
            continue
        share = f", in {flags.count(flag)} of its {len(kept)} clips" if len(kept) > 1 else ""
        fix = f"Keep it if that will do, or set filters.drop: [{flag}]."
        yield warning(flag, source.path, f"It {FLAG_PROBLEMS[flag]}{share}.", fix)
    if source.events:
        yield from late_events(source.events, source.path, result.infos[0].seconds)
    if source.segments:
        yield from _segments_without_clips(source, result)
    elif source.whole.text and clips and not source.aligns and not is_whole(source, result):
        yield _unused_transcript(source, result)


def _has_better_finding(flag: str, clips: Sequence[LabelledClip]) -> bool:
    """A source gets one finding about its noise: the one that says most."""
    better = "background" if flag == "noisy" else "loud_background"
    return any(better in clip.flags and clip.drop_reason in (None, "background") for clip in clips)


def _has_garbled_label(clip: LabelledClip) -> bool:
    return any("\\x" in as_text(name) for name in (clip.speaker or "", *clip.labels))


def _unused_transcript(source: Source, result: SourceResult) -> Finding:
    message = "Its transcript belongs to the whole file, and no clip holds all of that."
    if outlasts_its_row(source, result):
        message = (
            f"Its text was not used: it lasts {result.infos[0].seconds:.1f} s, and its row in "
            f"{source.whole.file} gives {source.whole.end} s."
        )
        fix = "Correct the duration or, if the text is of a part, give that part's offset."
    elif "split" in result.infos[0].flags:
        fix = "Give times and a channel for each text, as an STM does, or use channels: mono."
    else:
        fix = "Set chunk.mode to none or align, or cut by subtitles."
    return warning("no_text", source.path, message, fix)


def late_events(events: Sequence[Segment], path: str, seconds: float) -> Iterator[Finding]:
    """Many events after a recording's end show that the others are not of this audio either."""
    late = [event for event in events if (event.start or 0) > seconds]
    if late:
        message = (
            f"{len(late):,} of {count(len(events), 'event')} lie after the end of {path}, which "
            f"lasts {seconds:.1f} s. The first starts at {late[0].start} s."
        )
        fix = "Check that the two belong together, and that times are in seconds."
        report = error if 10 * len(late) > len(events) else warning
        yield report("bad_row", late[0].file, message, fix, late[0].line)


def _segments_without_clips(source: Source, result: SourceResult) -> Iterator[Finding]:
    """The findings for times that lie outside the recording, and for cues that overlap."""
    used: set[int] = set()
    for clip in result.clips:
        if clip.segment is not None:
            used.update(range(clip.segment, clip.segment + clip.joined + 1))

    seconds, segments = result.infos[0].seconds, source.segments
    outside: list[Segment] = []
    overlapping: list[Segment] = []
    for index, segment in enumerate(segments):
        if index in used:
            continue
        start = segment.start or 0
        if start < 0 or (segment.end or start) > seconds:
            outside.append(segment)
        if index > 0 and start < (segments[index - 1].end or 0):
            overlapping.append(segment)

    if outside:
        first = outside[0]
        message = (
            f"The times of {len(outside):,} of {count(len(segments), 'row')} lie outside "
            f"{source.path}, which lasts {seconds:.1f} s. The first starts at {first.start} s."
        )
        fix = "Check that the two belong together, and that times are in seconds."
        if source.mode == "cues":
            fix = (
                "Check that they belong together. "
                "For cues from 01:00:00, set cues.offset_seconds: -3600."
            )
        # Times in another unit, or of another cut, put the wrong words on the clips that were made.
        report = error if len(outside) > max(1, len(segments) / 10) else warning
        yield report("bad_row", first.file, message, fix, first.line)
    if overlapping and source.mode == "cues":
        first = overlapping[0]
        message = (
            f"Cues overlap in {count(len(overlapping), 'place')}, from {first.start} s. "
            "They may hold two voices, so they were left out."
        )
        fix = "Correct their times, or choose with cues.styles. chunk.mode: segments keeps them."
        yield warning("bad_row", first.file, message, fix, first.line)
