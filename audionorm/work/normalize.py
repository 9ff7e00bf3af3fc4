"""The task of `normalize`: one unit in, one record and its staged clips out."""

from collections.abc import Sequence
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
from audionorm.work.job import Job, Share, Unit, source_key
from audionorm.work.render import Rendering, render
from audionorm.work.spans import are_aligned, measure_activity, plan_spans

Cuts = tuple[list[Span], list[StoredClip]]
"""Spans, kept or with their reasons, and the clips of those that are kept."""


@dataclass(frozen=True, slots=True)
class Normalize:
    """Decode, downmix, resample, cut, level, write and verify one unit."""

    unit: Unit
    job: Job
    recipe: str
    """What the record is to say that it was made with."""

    decoder: str | None = None

    @property
    def weight(self) -> int:
        """See `Task`."""
        return sum(file.size for file in self.unit.files)

    def run(self, context: Context) -> Record:
        """See `Task`."""
        recipe, timeline = self.job.recipe, self.unit.mode == "cues"
        request = Request(recipe.track, self.decoder or recipe.decoder, timeline=timeline)
        with ExitStack() as cleanup:
            roles: list[Rendering] = []
            for file in self.unit.files:
                shared_mix = roles[0].mix if roles else None
                try:
                    roles.append(render(file.path, request, self.job, context, shared_mix))
                except DecodeError as fault:
                    return self.failed(fault.reason, fault.message, len(roles))
                cleanup.callback(roles[-1].signal.discard)
            return self.record(roles, *self.cut(roles, context, Share()))

    def cut(self, roles: Sequence[Rendering], context: Context, share: Share) -> Cuts:
        """Plan the spans, and make the clips of one share of them."""
        recipe = self.job.recipe
        lengths, rates = [len(role.signal) for role in roles], [role.format.rate for role in roles]
        total, lossless = min(lengths), all(role.format.lossless for role in roles)
        if not are_aligned(lengths, rates, lossless, recipe.rate):
            return [Span(0, total, reason="pair_mismatch")], []
        listens = total and (recipe.trim or self.unit.mode == "silence")
        activity = (
            measure_activity(roles[0].signal, total, recipe.rate, context) if listens else None
        )
        planned = plan_spans(self.unit, total, recipe, activity)
        maker = ClipMaker(roles, total, id_prefix(self.unit.name), self.job, context)
        spans, clips = [], []
        for span in planned[slice(*share.of(len(planned)))]:
            if clip := None if span.reason else maker.make(span):
                clips.append(clip)
            spans.append(span if clip or span.reason else span._replace(reason="silent"))
        return spans, clips

    def record(
        self, roles: Sequence[Rendering], spans: list[Span], clips: list[StoredClip]
    ) -> Record:
        """The record of the finished work."""
        return Record(
            self.unit.key,
            self.recipe,
            self.unit.stamp,
            self.job.recipe.resampler,
            files=tuple(map(_decoded, roles)),
            unused=account(spans)[1],
            fingerprint="".join(f"{role.evidence.fingerprint:024x}" for role in roles),
            clips=tuple(clips),
            partners=tuple(source_key(file.name) for file in self.unit.files[1:]),
        )

    def fallback(self) -> "Normalize | None":
        """The same work with the ffmpeg program, if that is another way."""
        if "ffmpeg" in (self.decoder, self.job.recipe.decoder) or not find_program():
            return None
        return replace(self, decoder="ffmpeg")

    def failed(self, reason: str, message: str, role: int = 0) -> Record:
        """See `Task`."""
        files = [Decoded()] * len(self.unit.files)
        files[role] = Decoded(reason, message)
        resampler = self.job.recipe.resampler
        return Record(self.unit.key, self.recipe, self.unit.stamp, resampler, tuple(files))


def _decoded(role: Rendering) -> Decoded:
    found = role.format
    flags = role.flags | {role.mix.flag or "", "damaged" if role.damage else ""}
    return Decoded(
        None, role.damage, found.codec, found.decoder, role.mix.name, found.rate, found.channels,
        role.evidence.frames, len(role.signal), tuple(sorted(flags - {""})),
    )  # fmt: skip
