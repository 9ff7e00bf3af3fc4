"""The audit's rules on each file by itself."""

from collections.abc import Iterator

from audionorm.checks.entries import Entry
from audionorm.lengths import WAV_HEADER_BYTES, rescale
from audionorm.names import named_place
from audionorm.pipeline.labels import text_rate_finding
from audionorm.pipeline.sources import FLAG_PROBLEMS, failure
from audionorm.profiles.facts import Audio
from audionorm.profiles.settings import Settings
from audionorm.records import Finding, error, hardened, warning
from audionorm.work.examine import Facts


def is_mostly_padding(facts: Facts) -> bool:
    """Whether over three quarters of a file are zeros at its end."""
    return not facts.constant and 4 * facts.trailing_zeros > 3 * facts.frames


def check_file(facts: Facts, settings: Settings, rate: int, *, ours: bool) -> Iterator[Finding]:
    """The caches of our own outputs are checked with their folder."""
    if facts.reason:
        yield hardened(failure(facts.path, facts.reason, facts.message))
        return
    audio = Audio(
        facts.path, facts.size, facts.frames, facts.rate, facts.container, facts.codec,
        facts.sample_format, facts.channels, facts.peak_db, facts.constant,
    )  # fmt: skip
    samples = rescale(
        facts.frames, facts.rate, rate
    )  # Its length is judged as it will be once mended.
    resampled = audio._replace(samples=samples, size=WAV_HEADER_BYTES + 2 * samples)
    yield from settings.profile.check_audio(audio if facts.rate == rate else resampled)
    yield from _check_length(facts, settings)
    if not ours:
        yield from settings.profile.check_cache(
            audio, named_by_content=named_place(facts.path) is not None
        )
    for flag in facts.flags:
        if flag in FLAG_PROBLEMS:
            edge = (
                f" It ends at about {facts.treble_edge_hz} Hz." if flag == "low_bandwidth" else ""
            )
            yield warning(
                flag,
                facts.path,
                f"It {FLAG_PROBLEMS[flag]}.{edge}",
                "Keep it if that will do, or leave it out.",
            )
    if "stale_header" in facts.flags:
        message = "Its audio goes on past the length in its header, where most loaders stop."
        yield error("damaged", facts.path, message, "Write it again with `audionorm normalize`.")


def _check_length(facts: Facts, settings: Settings) -> Iterator[Finding]:
    """Only limits that the user has set are demands. Zeros at the end are not audio."""
    given, rate = settings.given, facts.rate
    real = facts.frames if facts.constant else facts.frames - facts.trailing_zeros
    least, most = given.get("chunk.min_seconds"), given.get("chunk.max_seconds")
    padded = f", padded to {facts.frames / rate:.3f} s" if real < facts.frames else ""
    if least and real < least * rate - 1e-6:
        message = (
            f"It holds {real / rate:.3f} s of audio{padded}, and chunk.min_seconds is {least:g}."
        )
        yield error("too_short", facts.path, message, "Leave it out.")
    elif is_mostly_padding(facts):
        message = (
            f"It holds {real / rate:.3f} s of audio{padded}. A trainer that strips padding dies "
            "with 'stack expects each tensor to be equal size'."
        )
        yield warning("too_short", facts.path, message, "Leave it out.")
    if most and facts.frames > most * rate + 1e-6:
        message = f"It lasts {facts.frames / rate:.3f} s, and chunk.max_seconds is {most:g}."
        yield error("too_long", facts.path, message, "Cut it, or leave it out.")


def check_text(entry: Entry, facts: Facts, settings: Settings) -> Iterator[Finding]:
    """The rules on an entry's text."""
    line = entry.line
    if line is None:
        return
    if not line.text:
        message = f"The row of {entry.path} has no text, so the trainer drops it without a word."
        yield error("no_text", line.path, message, "Add the text, or remove the row.", line.line)
        return
    yield from settings.profile.check_text(line, None if facts.reason else facts.frames)
    if not facts.reason and (
        odd := text_rate_finding(entry.path, line.text, facts.frames / facts.rate)
    ):
        yield odd
