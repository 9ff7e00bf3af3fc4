"""The rows of sources.jsonl, and the findings about single input files."""

from collections import Counter
from collections.abc import Iterator, Sequence

from audionorm.cut.spans import Span, account, main_reason
from audionorm.decode.errors import REMEDIES
from audionorm.names import as_text, raw_bytes
from audionorm.pipeline.labels import Label, is_whole
from audionorm.pipeline.plan import Source
from audionorm.records import Finding, SourceRow, warning
from audionorm.store.journal import Decoded, Record
from audionorm.work.job import InputFile

FLAG_PROBLEMS = {
    "clipping": "is clipped: its peaks are cut flat",
    "low_bandwidth": "lacks treble, like upsampled or telephone audio",
    "dc_offset": "has a DC offset of over 2% of full scale, which a high-pass filter removes",
}
_UNKNOWN = Decoded()


def source_row(
    file: InputFile,
    status: str,
    reason: str | None = None,
    message: str | None = None,
    found: Decoded = _UNKNOWN,
    kept: int | None = None,
    unused: dict[str, int] | None = None,
    clips: int = 0,
    flags: tuple[str, ...] = (),
) -> SourceRow:
    """A row, with null for what was not measured."""
    name = as_text(file.name)
    return SourceRow(
        name, status, reason, message and as_text(message), found.codec, found.decoder,
        found.downmix, found.rate, found.channels, found.frames, found.samples, kept, unused, clips,
        flags, None if name is file.name else raw_bytes(file.name).hex(),
    )  # fmt: skip


def rows_of(source: Source, record: Record, labels: Sequence[Label]) -> Iterator[SourceRow]:
    """The row of each file of a unit that was decoded."""
    pairs = list(zip(source.unit.files, record.files, strict=True))
    if record.failed:
        culprit = next(file.name for file, found in pairs if found.reason)
        for file, found in pairs:
            if found.reason:
                yield source_row(file, "failed", found.reason, found.message)
            else:
                yield source_row(file, "dropped", "pair_mismatch", f"its partner {culprit} failed")
        return
    total = min(found.samples or 0 for _, found in pairs)
    unused, clips = record.unused, sum(label.reason is None for label in labels)
    if clips < len(labels):
        spans = (
            Span(c.start, c.end, reason=label.reason)
            for c, label in zip(record.clips, labels, strict=True)
        )
        unused = dict(sorted((Counter(unused) + Counter(account(spans)[1])).items()))
    kept = total - sum(unused.values())
    reason = None
    if not clips:
        held = Counter(label.reason for label in labels)
        reason = held.most_common(1)[0][0] if held else main_reason(unused)
    flags = {flag for label in labels for flag in label.flags}
    for file, found in pairs:
        excess = (found.samples or 0) - total
        own = (
            {**unused, "pair_mismatch": unused.get("pair_mismatch", 0) + excess}
            if excess
            else unused
        )
        message = _lengths(pairs) if reason == "pair_mismatch" else found.message
        yield source_row(
            file, "ok" if clips else "dropped", reason, message, found, kept, own, clips,
            tuple(sorted(flags.union(found.flags))),
        )  # fmt: skip


def _lengths(pairs: Sequence[tuple[InputFile, Decoded]]) -> str:
    return " and ".join(f"{file.name} has {found.samples} samples" for file, found in pairs)


def failure(path: str, reason: str, message: str | None) -> Finding:
    """The warning for a file that could not be read whole."""
    code = "damaged" if reason == "damaged" else "unreadable"
    return warning(code, path, f"It could not be read whole: {message}.", f"{REMEDIES[reason]}.")


def findings_of(source: Source, record: Record, labels: Sequence[Label]) -> Iterator[Finding]:
    """What went wrong with a unit that was decoded."""
    pairs, path = list(zip(source.unit.files, record.files, strict=True)), source.unit.files[0].path
    for file, found in pairs:
        if found.reason:
            yield failure(file.path, found.reason, found.message)
        elif "damaged" in found.flags:
            yield warning(
                "damaged",
                file.path,
                f"What decodes was kept, but {found.message}.",
                "Listen to its clips.",
            )
    if "pair_mismatch" in record.unused:
        fix = "Make them equally long, and check that they start together."
        yield warning("pair_mismatch", path, f"The lengths differ: {_lengths(pairs)}.", fix)
    flags = [flag for label in labels if not label.reason for flag in label.flags]
    for flag in sorted(FLAG_PROBLEMS.keys() & flags):
        share = f", in {flags.count(flag)} of its {len(labels)} clips" if len(labels) > 1 else ""
        fix = f"Keep it if that will do, or set filters.drop: [{flag}]."
        yield warning(flag, path, f"It {FLAG_PROBLEMS[flag]}{share}.", fix)
    if (
        source.row
        and source.row.text
        and labels
        and not source.cues
        and not is_whole(source, record)
    ):
        message = "Its transcript belongs to the whole file, and no clip holds all of that."
        yield warning("no_text", path, message, "Set chunk.mode: none, or cut by subtitles.")
