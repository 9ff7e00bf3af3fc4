"""The audit's rules on each file by itself."""

from collections.abc import Iterable, Iterator

from audionorm.audio import OVERSHOOT_SECONDS, OutputFormat
from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.core.config.schema import Config
from audionorm.core.doubts import one_of_each_kind, text_doubts
from audionorm.core.findings import Finding, error, warning
from audionorm.core.languages import language_code
from audionorm.core.lengths import resampled_length
from audionorm.core.records import AudioInfo, Segment
from audionorm.dataset import FLAG_PROBLEMS, late_events
from audionorm.targets import Target, TrainerClip


def trainer_clips(
    items: Iterable[Item], readable: Readable, target: Target, rate: int
) -> Iterator[TrainerClip]:
    """The items as the trainer's rules see them. A length is judged as it would be at `rate`."""
    for item in items:
        info, row = readable.get(item.file.path), item.row
        clip_rate = info.sample_rate if info and target.config.keeps_rate else rate
        length = resampled_length(info.num_frames, info.sample_rate, clip_rate) if info else None
        converted_size = OutputFormat.file_size(length or 0)
        yield TrainerClip(
            path=item.file.path,
            sample_rate=clip_rate,
            num_samples=length,
            size=converted_size if target.loader.converts_audio else item.file.size,
            info=info,
            split=item.split,
            speaker=row.speaker,
            language=language_code(row.language),
            labels=row.labels,
            text=row.text,
            cleaned=row.cleaned,
            extra=row.extra,
            text_file=row.file,
            line=row.line,
        )


def check_flags(path: str, info: AudioInfo) -> Iterator[Finding]:
    """The findings for what was noticed while a file was decoded."""
    for flag in info.flags:
        if flag in FLAG_PROBLEMS and flag != "low_bandwidth":  # `check_treble` judges that.
            fix = "Keep it if that will do, or leave it out."
            yield warning(flag, path, f"It {FLAG_PROBLEMS[flag]}.", fix)
    if "stale_header" in info.flags:
        message = "Its audio goes on past the length in its header, where most loaders stop."
        yield error("damaged", path, message, "Write it again with `audionorm normalize`.")


def check_length(path: str, info: AudioInfo, config: Config) -> Iterator[Finding]:
    """The limits that the user has set, and padding. Zeros at the end are not audio."""
    rate, zeros = info.sample_rate, 0 if info.constant else info.trailing_zeros
    least = config.chunk.min_seconds if config.is_set("chunk.min_seconds") else None
    most = config.chunk.max_seconds if config.is_set("chunk.max_seconds") else None
    holds = f"It holds {(info.num_frames - zeros) / rate:.3f} s of audio"
    if zeros:
        holds += f", padded to {info.seconds:.3f} s"
    if least and info.num_frames - zeros < least * rate - 1e-6:
        yield error(
            "too_short", path, f"{holds}, and chunk.min_seconds is {least:g}.", "Leave it out."
        )
    elif 4 * zeros > 3 * info.num_frames:
        crash = (
            "A trainer that strips padding dies with 'stack expects each tensor to be equal size'"
        )
        yield warning("too_short", path, f"{holds}. {crash}.", "Leave it out.")
    if most and info.num_frames > most * rate + 1e-6:
        message = f"It lasts {info.seconds:.3f} s, and chunk.max_seconds is {most:g}."
        yield error("too_long", path, message, "Cut it, or leave it out.")


def check_rows(item: Item, info: AudioInfo | None) -> Iterator[Finding]:
    """The rules on an item's row and its timed rows. A file that could not be read has no `info`."""
    row, path = item.row, item.file.path
    if row.text == "":
        message = f"The row of {path} has no text, so the trainer drops it, or learns from nothing."
        yield error("no_text", row.file, message, "Add the text, or remove the row.", row.line)
    if info is None:
        return
    yield from late_events(item.events, path, info.seconds)
    for row in item.segments:
        start, end = _times(row, info)
        if start >= info.seconds or end > info.seconds + OVERSHOOT_SECONDS:
            message = f"The row ends at {end:g} s, and {path} at {info.seconds:.2f} s."
            report = warning if row.text_source == "cues" else error
            yield report("bad_row", row.file, message, "Correct its times, or remove it.", row.line)


def check_doubts(item: Item, info: AudioInfo | None) -> Iterator[Finding]:
    """The warnings for an item's texts that are in doubt, one for each kind."""
    seconds_by_row = [(item.row, info.seconds if info else 0)]
    for row in item.segments:
        start, end = _times(row, info) if info else (0, 0)
        seconds_by_row.append((row, end - start))
    yield from one_of_each_kind(
        finding
        for row, seconds in seconds_by_row
        if row.text
        for finding in text_doubts(item.file.path, row.text, seconds, row.text_source)
    )


def _times(row: Segment, info: AudioInfo) -> tuple[float, float]:
    return float(row.start or 0), info.seconds if row.end is None else float(row.end)
