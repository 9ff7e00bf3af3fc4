"""The tasks of `normalize`: one unit in, one record and its staged clips out."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace

from audionorm.cut.spans import Span, account
from audionorm.decode.errors import DecodeError
from audionorm.decode.program import find_program
from audionorm.decode.stream import Request
from audionorm.execute.tasks import Context
from audionorm.names import id_prefix
from audionorm.store.journal import Decoded, Record, StoredClip
from audionorm.work.clips import ClipMaker
from audionorm.work.job import Job, Unit, source_key
from audionorm.work.render import Rendering, join_parts, render, render_part
from audionorm.work.spans import are_aligned, measure_activity, plan_spans


@dataclass(frozen=True, slots=True)
class Normalize:
    """Decode, downmix, resample, cut, level, write and verify one unit."""

    unit: Unit
    job: Job
    recipe: str
    """What the record is to say that it was made with."""

    parts: tuple[Rendering, ...] = ()
    """The file, if several workers have rendered it already."""

    threads: int = 1
    decoder: str | None = None

    @property
    def weight(self) -> int:
        """See `Task`."""
        return sum(file.size for file in self.unit.files) // (10 if self.parts else 1)

    def run(self, context: Context) -> Record:
        """See `Task`."""
        with ExitStack() as cleanup:
            roles: list[Rendering] = []
            try:
                while len(roles) < len(self.unit.files):
                    roles.append(self._render(roles, context))
                    cleanup.callback(roles[-1].signal.discard)
            except DecodeError as fault:
                return self.failed(fault.reason, fault.message, len(roles))
            lengths, rates = [len(r.signal) for r in roles], [r.format.rate for r in roles]
            total, lossless = min(lengths), all(role.format.lossless for role in roles)
            if not are_aligned(lengths, rates, lossless, self.job.recipe.rate):
                return self._record(roles, [Span(0, total, reason="pair_mismatch")], [])
            spans = self._spans(roles[0], total, context)
            maker = ClipMaker(roles, total, id_prefix(self.unit.name), self.job, context)
            return self._record(roles, *self._clips(maker, spans))

    def _render(self, earlier: list[Rendering], context: Context) -> Rendering:
        recipe = self.job.recipe
        if self.parts and (whole := join_parts(list(self.parts), recipe.downmix)):
            return whole
        request = Request(
            recipe.track, self.decoder or recipe.decoder, timeline=self.unit.mode == "cues"
        )
        shared = earlier[0].mix if earlier else None
        return render(self.unit.files[len(earlier)].path, request, self.job, context, shared)

    def _spans(self, first: Rendering, total: int, context: Context) -> list[Span]:
        recipe = self.job.recipe
        listens = total and (recipe.trim or self.unit.mode == "silence")
        activity = measure_activity(first.signal, total, recipe.rate, context) if listens else None
        return plan_spans(self.unit, total, recipe, activity)

    def _clips(self, maker: ClipMaker, spans: list[Span]) -> tuple[list[Span], list[StoredClip]]:
        wanted = [span for span in spans if span.reason is None]
        if self.threads > 1:
            with ThreadPoolExecutor(self.threads) as pool:
                made = list(pool.map(maker.make, wanted))
        else:
            made = [maker.make(span) for span in wanted]
        judged = [
            s if clip else s._replace(reason="silent") for s, clip in zip(wanted, made, strict=True)
        ]
        return [span for span in spans if span.reason] + judged, [clip for clip in made if clip]

    def _record(self, roles: list[Rendering], spans: list[Span], clips: list[StoredClip]) -> Record:
        fingerprint = "".join(f"{role.evidence.fingerprint:024x}" for role in roles)
        return Record(
            self.unit.key, self.recipe, self.unit.stamp, self.job.recipe.resampler,
            tuple(map(_decoded, roles)), account(spans)[1], fingerprint, tuple(clips),
            tuple(source_key(file.name) for file in self.unit.files[1:]),
        )  # fmt: skip

    def fallback(self) -> "Normalize | None":
        """The same work with the ffmpeg program, if that is another way."""
        if "ffmpeg" in (self.decoder, self.job.recipe.decoder) or not find_program():
            return None
        return replace(self, decoder="ffmpeg", parts=())

    def failed(self, reason: str, message: str, role: int = 0) -> Record:
        """See `Task`."""
        files = [
            Decoded(reason, message) if at == role else Decoded()
            for at in range(len(self.unit.files))
        ]
        return Record(
            self.unit.key, self.recipe, self.unit.stamp, self.job.recipe.resampler, tuple(files)
        )


def _decoded(role: Rendering) -> Decoded:
    found = role.format
    flags = role.flags | {role.mix.flag or "", "damaged" if role.damage else ""}
    return Decoded(
        None, role.damage, found.codec, found.decoder, role.mix.name, found.rate, found.channels,
        role.evidence.frames, len(role.signal), tuple(sorted(flags - {""})),
    )  # fmt: skip


@dataclass(frozen=True, slots=True)
class RenderPart:
    """Render one worker's share of a long lossless file. On any trouble the file is done whole."""

    unit: Unit
    job: Job
    part: int
    parts: int

    @property
    def weight(self) -> int:
        """See `Task`."""
        return self.unit.files[0].size // self.parts

    def run(self, context: Context) -> tuple[str, int, Rendering | None]:
        """(unit's key, part, rendering)."""
        try:
            rendering = render_part(
                self.unit.files[0].path, self.part, self.parts, self.job, context
            )
        except DecodeError:
            rendering = None
        return self.unit.key, self.part, rendering

    def fallback(self) -> None:
        """See `Task`."""

    def failed(self, reason: str, message: str) -> tuple[str, int, None]:
        """See `Task`."""
        return self.unit.key, self.part, None
