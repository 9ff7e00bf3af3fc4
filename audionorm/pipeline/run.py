"""One run of `normalize` or `merge`, from the settings to the result."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

from audionorm import phrases
from audionorm.config.schema import parse_shard
from audionorm.decode.program import find_program
from audionorm.errors import ConfigError, RunError, writing_to
from audionorm.execute.devices import Choice, Wish
from audionorm.names import raw_bytes
from audionorm.pipeline.crew import Crew
from audionorm.pipeline.discover import discover, home_of, roots_of
from audionorm.pipeline.estimate import free_bytes, suppose_clips
from audionorm.pipeline.grouping import read_assignments
from audionorm.pipeline.hints import hints
from audionorm.pipeline.labels import Labeller
from audionorm.pipeline.ledger import Ledger
from audionorm.pipeline.make import make_clips
from audionorm.pipeline.plan import Source, make_plan, shard_of
from audionorm.pipeline.progress import Watcher
from audionorm.pipeline.publish import Publisher, keep_previous
from audionorm.pipeline.settle import Dataset
from audionorm.pipeline.sources import failure
from audionorm.pipeline.speakers import SPEAKERS, read_history
from audionorm.profiles.settings import Settings
from audionorm.records import Result, exit_code_of, judged
from audionorm.store import lock, receipts
from audionorm.store.journal import Journal
from audionorm.store.output import REPORT, Output
from audionorm.work.job import Job, Recipe, name_of_key


class Run:
    """Making one only reads, and raises ConfigError for everything that can be known in advance."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.config = settings, settings.config
        config = settings.config
        roots_of(config)
        if not config.output:
            raise ConfigError(
                "No output is given. Pass -o FOLDER, or set `output` in a config file."
            )
        self.output = Output(config.output)
        self.output.require_free_or_ours()
        self.shard = parse_shard(config.shard) if config.shard else None
        self.scope = lock.shard_scope(*self.shard) if self.shard else lock.WHOLE
        inventory = discover(config) if config.pairs else discover(config, self._mine)
        self._names = {file.name for file in inventory.audio}
        self.inputs = hashlib.sha256(raw_bytes("\0".join(sorted(self._names)))).hexdigest()
        """Changes when a file joins or leaves the input."""
        self.plan = make_plan(settings, inventory, self._mine)
        self.labeller = Labeller(settings, self.plan)
        firsts = [source.unit.files[0] for source in self.plan.sources]
        self._assigned = {} if self.shard else read_assignments(config, firsts)
        read_history(self.output.path(SPEAKERS))

    def _mine(self, name: str) -> bool:
        return self.shard is None or shard_of(name, self.shard[1]) == self.shard[0]

    @contextmanager
    def ledger(self, *, dry: bool = False) -> Iterator[Ledger]:
        """Lock the output, unless the run is dry, and read its journals."""
        durable = self.config.durable
        wanted = (lambda key: self._mine(name_of_key(key))) if self.shard else None
        with ExitStack() as stack:
            if not dry:
                stack.enter_context(lock.hold(self.output, self.scope))
            journal = stack.enter_context(
                closing(Journal(self.output, self.scope, durable=durable, wanted=wanted))
            )
            ledger = Ledger(self.output, self.scope, journal, durable=durable)
            if not (self.shard or self.config.prune):
                self._refuse_if_gone(ledger)
            if not dry:
                self.output.clear_staging(self.scope if self.shard else "")
            yield ledger

    def _refuse_if_gone(self, ledger: Ledger) -> None:
        homes = [(home_of(root), prefix) for root, prefix in roots_of(self.config)]
        whole = {
            source.unit.key for source in self.plan.sources if source.dropped != "pair_mismatch"
        }

        def has_gone(name: str) -> bool:
            paths = (
                os.path.join(home, name[len(at) :]) for home, at in homes if name.startswith(at)
            )
            return name not in self._names and not any(map(os.path.exists, paths))

        gone: list[str] = []
        for key in ledger.journal.entries.keys() - whole:
            if ledger.has_clips(key):
                partners = {
                    at for _, record in ledger.journal.history(key) for at in record.partners
                }
                gone += filter(has_gone, map(name_of_key, [key, *partners]))
        if gone:
            raise ConfigError(
                f"{phrases.count(len(gone), 'source')} with clips in {self.output.root} can no "
                f"longer be found in the input: {phrases.some(sorted(gone))}. The clips may be the "
                "only copy. Bring the files back, give another output, or pass --prune to delete them."
            )

    def job(self, ledger: Ledger, resampler: str) -> Job:
        """What the workers are told."""
        config = self.config
        recipe = Recipe(
            config.sample_rate, config.format, config.track, config.downmix, self.settings.rules,
            config.trim, config.loudness, config.filters.min_peak_db, config.decoder, resampler,
            tuple(config.pairs),
        )  # fmt: skip
        return Job(recipe, ledger.staging, config.on_damage == "salvage", config.durable)

    def outstanding(self, ledger: Ledger, job: Job, *, failures: bool = False) -> list[Source]:
        """Adopt the earlier work that still holds, and return the rest."""
        digest = job.recipe.digest()
        return [
            source
            for source in self.plan.sources
            if not source.dropped
            and not ledger.reuse(
                source.unit, source.unit.recipe(digest), salvage=job.salvage, failures=failures
            )
        ]

    def finish(
        self, ledger: Ledger, command: str, choice: Choice, details: dict[str, Any]
    ) -> Result:
        """Settle the set and, unless the run is dry, publish it."""
        dry, notes = details.get("dry_run", False), list(self.settings.notes)
        with closing(Dataset(self.settings, self.plan, self.labeller, ledger, dry=dry)) as dataset:
            dataset.settle(self._assigned, read_history(self.output.path(SPEAKERS)))
            findings = judged(dataset.findings, self.config.ignore)
            notes += [
                *dataset.tally.dropped_notes(),
                *hints(self.settings, self.plan, dataset, self.output),
            ]
            if not dry and not dataset.clips and keep_previous(ledger):
                notes.append("The previous dataset was left in place.")
            elif not dry:
                findings = Publisher(self.settings, ledger, dataset).publish(choice.resampler)
                details["report"] = self.output.path(REPORT) if self.config.report else None
        code = exit_code_of(findings)
        if dataset.tally.failed_share > self.config.max_failed:
            code = code or 3
            notes.append(
                f"{dataset.tally.failed_share:.1%} of the files failed, which is over max_failed "
                f"({self.config.max_failed:g}). Mend or remove them, or raise max_failed."
            )
        steps = [] if dry or code == 1 else self.settings.profile.next_steps(dataset.census)
        return Result(
            command,
            code,
            findings,
            dataset.totals(),
            tuple(notes),
            tuple(steps),
            self.details(choice) | details,
        )

    def details(self, choice: Choice) -> dict[str, Any]:
        """What every result of a run says."""
        return {
            "output": self.output.root,
            "profile": self.config.profile,
            "sample_rate": self.config.sample_rate,
            "clip_samples": self.config.clip_samples,
            "resampler": choice.resampler,
            "resampler_reason": choice.why,
        }


def normalize(settings: Settings, *, dry: bool = False, watcher: Watcher | None = None) -> Result:
    """Bring the output up to date with the input and the settings."""
    config = settings.config
    with writing_to(config.output):
        run = Run(settings)
        if config.decoder == "ffmpeg" and not config.scheduler and not find_program():
            raise RunError(
                "decoder is ffmpeg, but no ffmpeg is on the PATH. Install it, or use auto."
            )
        sizes = [file.size for source in run.plan.sources for file in source.unit.files]
        with closing(Crew(config, sizes, local=dry)) as crew:
            if config.device.startswith("cuda") and not config.scheduler:
                crew.choose(
                    Wish(config.device, config.resampler), []
                )  # Before anything is written.
            with run.ledger(dry=dry) as ledger:
                return _work(run, crew, ledger, dry, watcher)


def _work(run: Run, crew: Crew, ledger: Ledger, dry: bool, watcher: Watcher | None) -> Result:
    config = run.config
    published = {} if run.output.unfinished() else run.output.description() or {}
    wish = Wish(
        config.device, config.resampler, published.get("resampler", ledger.journal.resampler)
    )
    shared_paths = [root for root, _ in roots_of(config)] + ([] if dry else [ledger.scratch()])
    choice = crew.choose(wish, shared_paths)
    job = run.job(ledger, choice.resampler)
    todo = run.outstanding(ledger, job)
    wanted = sum(not source.dropped for source in run.plan.sources)
    details: dict[str, Any] = {"decoded": len(todo), "reused": wanted - len(todo)}
    if dry:
        size, free = (
            suppose_clips(todo, job, crew.executor, ledger, watcher),
            free_bytes(run.output.root),
        )
        result = run.finish(
            ledger,
            "normalize",
            choice,
            details | {"dry_run": True, "new_bytes": size, "free_bytes": free},
        )
        return _without_room(result) if size > free else result
    if run.shard:
        receipts.withdraw_receipt(run.output, *run.shard)
    else:
        receipts.clear_receipts(run.output)
    if any(not ledger.failed_before(source.unit.key) for source in todo):
        ledger.begin_change()
    if todo:
        make_clips(todo, job, crew.executor, ledger, run.labeller, watcher)
    crew.close()
    if run.shard:
        return _finish_shard(run, ledger, choice, details)
    return run.finish(ledger, "normalize", choice, details)


def _without_room(result: Result) -> Result:
    note = "The clips will not fit in the free space. Free some, or choose another output."
    return replace(result, exit_code=RunError.exit_code, notes=(*result.notes, note))


def _finish_shard(run: Run, ledger: Ledger, choice: Choice, details: dict[str, Any]) -> Result:
    assert run.shard is not None
    clips, findings = 0, []
    units = [source.unit for source in run.plan.sources if not source.dropped]
    for unit in units:
        record = ledger[unit.key]
        clips += len(record.clips)
        pairs = zip(unit.files, record.files, strict=True)
        findings += [
            failure(file.path, found.reason, found.message) for file, found in pairs if found.reason
        ]
    receipt = receipts.Receipt(*run.shard, dict(run.settings.given), run.inputs, choice.resampler)
    receipts.write_receipt(run.output, receipt, ledger.scratch())
    run.output.clear_staging(run.scope)
    steps = (
        f"When all {run.shard[1]} shards have finished, run:",
        phrases.command("audionorm", "merge", run.output.root),
    )
    totals = {"files": len(units), "failed": len(findings), "clips": clips}
    details |= run.details(choice) | {"shard": run.config.shard}
    return Result("normalize", 0, tuple(findings), totals, run.settings.notes, steps, details)
