"""The spans that the `cuts` of corrections.jsonl ask of a source.

The rows are replayed in order. A row replaces a clip by its parts, and a later row may name one of
those. So each mended clip is the root of a tree, whose leaves are the clips to make.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from msgspec.structs import replace

from audionorm.core.findings import Finding, error
from audionorm.core.lengths import resampled_length, to_samples
from audionorm.core.limits import MAX_CLIP_SAMPLES
from audionorm.core.records import Cut, Source, SourceResult, Stretch
from audionorm.core.stretches import channels_in, overlap_ms, recording_hashes
from audionorm.dataset.corrections import Change, Correction, Corrections
from audionorm.targets import Settings

_ROUNDING_SECONDS = 0.01
"""A time that is typed may pass the end of the source by so much."""


@dataclass(eq=False)
class Part:
    """A clip that a row has mended, or a span that it has asked for."""

    stretch: Stretch
    correction: Correction
    """The row that asked for it. For a root, the first that mended it."""

    cut: Cut | None = None
    """A root has none."""

    changes: dict[str, Change] = field(default_factory=dict)
    is_divided: bool = False
    """Whether the text that it would inherit has to be shared with other parts."""

    parts: list["Part"] = field(default_factory=list)
    fault: Finding | None = None
    """Why the latest `cuts` for it were not applied."""

    def descendants(self) -> Iterator["Part"]:
        pending = self.parts[::-1]
        while pending:
            part = pending.pop()
            yield part
            pending += part.parts[::-1]

    def leaves(self) -> list["Part"]:
        return [part for part in self.descendants() if not part.parts]

    def change(self, label: str, correction: Correction) -> None:
        """Set a label for this part, and for those that have replaced it."""
        self.changes[label] = Change(label, correction, is_exact=True)
        if label == "text":
            self.is_divided = False
        for part in self.descendants():
            if label != "text" or len(self.leaves()) == 1:
                part.changes[label] = Change(label, correction, is_exact=False)


class SourceCuts:
    """What the user's cuts make of one decoded source."""

    def __init__(
        self, corrections: Corrections, source: Source, result: SourceResult, settings: Settings
    ) -> None:
        self.roots: list[Part] = []
        self.rows_for_parts: set[int] = set()
        """The `order` of each row that names a part, and so says nothing about other clips."""

        rows = corrections.of_recording(recording_hashes(result)) if corrections.any_cuts else []
        if not any("cuts" in correction.changes for correction in rows):
            return
        info = result.infos[0]
        recipe = settings.of_input(source.input).recipe.for_mode(source.mode)
        self._options = recipe.at_rate(info.sample_rate).chunk
        self._path = source.path
        self._rate = settings.rate_of(result)
        self._total = min(
            resampled_length(role.num_frames, role.sample_rate, self._rate) for role in result.infos
        )
        channels = range(info.channels) if "split" in info.flags else source.channels
        self._channels = {channels_in(info, channel): channel for channel in channels}
        self._by_span: dict[tuple[tuple[int, ...], int, int], Part] = {}
        for correction in rows:
            self._apply(correction)
        for correction in reversed(rows):
            if correction.is_listed:
                self._apply_listed(correction)

    def to_make(self) -> tuple[Cut, ...]:
        cuts = (part.cut for root in self.roots for part in root.leaves())
        return tuple(dict.fromkeys(filter(None, cuts)))

    def faults(self) -> Iterator[Finding]:
        for root in self.roots:
            yield from filter(None, (part.fault for part in (root, *root.descendants())))

    def _apply(self, correction: Correction) -> None:
        changes = correction.changes
        part = self._find(correction.stretch)
        if part is None and "cuts" in changes and correction.stretch.channels in self._channels:
            part = Part(correction.stretch, correction)
            self.roots.append(part)
            self._by_span[_span(part.stretch)] = part
        if part is None:
            return
        if part.cut:
            self.rows_for_parts.add(correction.order)
        if "cuts" in changes:
            self._divide(part, correction)
        for label in changes.keys() - {"cuts"}:
            part.change(label, correction)
        if changes.get("drop"):
            part.fault = None

    def _apply_listed(self, correction: Correction) -> None:
        """The rows of a list come before all others, and yet may name a part."""
        part = self._find(correction.stretch)
        if part and part.cut:
            self.rows_for_parts.add(correction.order)
            for label in correction.changes.keys() - part.changes.keys():
                part.change(label, correction)

    def _find(self, stretch: Stretch) -> Part | None:
        """The times in a clip's id differ by a millisecond from one rate to another."""
        channels, start_ms, end_ms = _span(stretch)
        for early, late in product((0, -1, 1), repeat=2):
            if part := self._by_span.get((channels, start_ms + early, end_ms + late)):
                return part
        return None

    def _divide(self, whole: Part, correction: Correction) -> None:
        spans = correction.changes["cuts"] or []
        try:
            parts = [self._part(span, whole, correction) for span in spans]
            if parts and not any(overlap_ms(part.stretch, whole.stretch) for part in parts):
                raise ValueError(
                    f"the clip lies from {whole.stretch.start_ms / 1000} to "
                    f"{whole.stretch.end_ms / 1000} s of {self._path}, and no span touches it"
                )
        except ValueError as problem:
            row = correction.row
            fix = "Correct the row, or mend the clip again. Times are in seconds of the source."
            message = f"The cuts were not made: {problem}."
            whole.fault = error("bad_row", row.file, message, fix, row.line)
            return
        for old in whole.descendants():
            if self._by_span.get(_span(old.stretch)) is old:
                del self._by_span[_span(old.stretch)]
        whole.parts, whole.fault = parts, None
        self._by_span |= {_span(part.stretch): part for part in parts}

    def _part(self, span: dict[str, Any], whole: Part, correction: Correction) -> Part:
        start, end = self._in_samples(span["start"], span["end"])
        start_ms, end_ms = (resampled_length(time, self._rate, 1000) for time in (start, end))
        stretch = replace(whole.stretch, start_ms=start_ms, end_ms=end_ms, leeway_ms=(0, 0))
        part = Part(
            stretch,
            correction,
            Cut(start, end, self._channels[stretch.channels]),
            {
                label: change._replace(is_exact=False)
                for label, change in whole.changes.items()
                if label != "drop"
            },
            is_divided=whole.is_divided or len(correction.changes["cuts"]) > 1,
        )
        for label in span.keys() - {"start", "end"}:
            part.change(label, replace(correction, changes=span, stretch=stretch))
        return part

    def _in_samples(self, start_seconds: float, end_seconds: float) -> tuple[int, int]:
        """Raises ValueError for a span that can be no clip."""
        rate, options = self._rate, self._options
        span = f"the span from {start_seconds:.3f} to {end_seconds:.3f} s"
        if end_seconds > self._total / rate + _ROUNDING_SECONDS:
            raise ValueError(
                f"{span} passes the end of {self._path}, at {self._total / rate:.3f} s"
            )
        start = to_samples(start_seconds, rate)
        length = min(to_samples(end_seconds, rate), self._total) - start
        if options.length and abs(length - options.length) <= max(1, rate // 1000):
            length = options.length
        elif options.length and not (options.tail == "keep" and length < options.length):
            raise ValueError(
                f"{span} lasts {length / rate:g} s, and all clips must last "
                f"{options.length / rate:g} s"
            )
        length += -length % options.multiple_of
        if not 2 <= length <= min(self._total, MAX_CLIP_SAMPLES):
            raise ValueError(f"{span} is too {'short' if length < 2 else 'long'} for a clip")
        start = min(start, self._total - length)
        return start, start + length


def _span(stretch: Stretch) -> tuple[tuple[int, ...], int, int]:
    return stretch.channels, stretch.start_ms, stretch.end_ms
