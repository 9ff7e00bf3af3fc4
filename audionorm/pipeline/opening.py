"""Open a run: plan it, start its processes and lock its output. Nothing is decoded here."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from audionorm.audio import Job, require_ffmpeg
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.formatting import count, some
from audionorm.core.ids import name_of_key
from audionorm.core.progress import ProgressCallback
from audionorm.dataset import Plan
from audionorm.inputs import InputFileSystem, given_paths, make_roots
from audionorm.models import ModelRunner, ResultCache, required_models
from audionorm.pipeline.known_inputs import recognize_inputs
from audionorm.pipeline.migration import RowUpgrader
from audionorm.pipeline.plan import make_plan
from audionorm.pipeline.resampling import choose_resampler, resampler_request, warm_up
from audionorm.store import ClipLayout, Journal, Output, Store, read_history, write_history
from audionorm.targets import Settings, with_defaults
from audionorm.workers import Executor, ResamplerChoice, Server, make_executor

_ALIGNMENT_ADVICE = (
    "Some texts are too long for one clip, and are to be aligned. To go on without those, set "
    "chunk.mode: none."
)
_CHECK_ADVICE = "To transcribe with no second model to check the texts, set speech.check: false."


@dataclass(frozen=True, kw_only=True)
class Run:
    """What the steps of a run work with. It is valid inside `open_run`."""

    settings: Settings
    plan: Plan
    store: Store
    executor: Executor
    server: Server
    resampler: ResamplerChoice
    models: ModelRunner
    progress: ProgressCallback | None = None
    dry_run: bool = False

    def stop_workers(self) -> None:
        """End the processes early, so that the last steps have their memory."""
        self.executor.close()
        self.server.close()


@contextmanager
def open_run(
    settings: Settings, *, dry_run: bool = False, progress: ProgressCallback | None = None
) -> Iterator[Run]:
    """A run of `normalize`. All that can be refused in advance is, before the output is changed."""
    with (
        writing_to(settings.config.output),
        open_inputs(settings.config) as fs,
        closing(Server()) as server,
    ):
        request = resampler_request(settings.config)
        warm_up(request, fs, settings.config, server)
        plan, settings = prepare(fs, settings)
        with _start_workers(plan, settings, dry_run=dry_run) as executor:
            resampler = choose_resampler(request, plan.sources, settings, executor, server)
            models = model_runner(plan, settings, executor, server, progress, dry_run=dry_run)
            models.require_extras()
            if not plan.output.exists():  # An existing one may need no model at all.
                models.load()
            with open_store(plan, settings, resampler.name, dry_run=dry_run) as store:
                run = Run(
                    settings=settings,
                    plan=plan,
                    store=store,
                    executor=executor,
                    server=server,
                    resampler=resampler,
                    models=models,
                    progress=progress,
                    dry_run=dry_run,
                )
                try:
                    yield run
                finally:
                    run.stop_workers()  # None may write once the lock is released.


def open_inputs(config: Config) -> InputFileSystem:
    """The file system of a run's input, with the listings that its output has saved."""
    cache_folder = Output(config.output).private("inputs") if config.output else None
    return InputFileSystem(given_paths(config), cache_folder, config.text.encoding)


def prepare(fs: InputFileSystem, settings: Settings) -> tuple[Plan, Settings]:
    """The plan of a run, and its settings with any defaults that its output keeps."""
    config = settings.config
    if settings.target.takes_pairs and (len(config.pairs) < 2 or config.input):
        raise ConfigError(
            f"The {config.profile} profile takes `pairs` in place of `input`, with two roles or "
            "more and the mixture first: pairs: {noisy: DIR, clean: DIR}."
        )
    if not (config.input or config.pairs):
        raise ConfigError("No input is given. Pass -i FOLDER, or set `input` in a config file.")
    if not config.output:
        raise ConfigError("No output is given. Pass -o FOLDER, or set `output` in a config file.")
    output = Output(config.output)
    output.require_free_or_ours()
    names = {index: entry.name for index, entry in settings.inputs.items() if entry.name}
    given = make_roots(fs, config, names)
    roots, history = recognize_inputs(fs, given, read_history(output), output, settings)
    settings = with_defaults(settings, history.pinned_defaults)
    return make_plan(fs, settings, output, roots, history), settings


def model_runner(
    plan: Plan,
    settings: Settings,
    executor: Executor,
    server: Server,
    progress: ProgressCallback | None = None,
    *,
    dry_run: bool = False,
) -> ModelRunner:
    """The runner for the models that a plan needs, with the output's cache."""
    readings = []
    if plan.metadata.any_aligned:
        readings = [source for source in plan.sources if source.aligns and not source.drop_reason]
    config, advice = settings.config, []
    if readings and config.chunk.mode == "auto":
        advice.append(_ALIGNMENT_ADVICE)
    if config.speech.transcribe and config.speech.check == "auto":
        advice.append(_CHECK_ADVICE)
    return ModelRunner(
        plan.fs,
        executor.device_processes() or server.process,
        workers=executor,
        device=settings.config.device,
        cache=ResultCache(plan.output),
        required=required_models(settings, readings, plan.scores.names),
        load_advice=" ".join(advice),
        progress=progress,
        dry_run=dry_run,
    )


@contextmanager
def open_store(
    plan: Plan, settings: Settings, resampler: str, *, dry_run: bool = False
) -> Iterator[Store]:
    """Lock the output, unless the run is dry, and read its journals."""
    config, output = settings.config, plan.output
    staging = output.new_staging(plan.shard)
    jobs = [_job(settings.of_input(index), resampler, staging) for index in range(len(plan.roots))]
    layout = ClipLayout(scheme=config.layout, extension=config.format, roles=tuple(config.pairs))

    def is_in_shard(key: str) -> bool:
        return plan.files.is_in_shard(name_of_key(key))

    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(output.lock(plan.shard))
        upgrade = RowUpgrader(settings, output)
        journal = Journal(output, plan.shard, upgrade, is_in_shard, durable=config.durable)
        stack.enter_context(closing(journal))
        store = Store(output, plan.shard, journal, jobs, layout)
        if not (plan.shard or config.prune):
            _refuse_if_gone(plan, store, has_pairs=bool(config.pairs))
        if not dry_run:
            output.clear_staging(plan.shard)
            write_history(output, plan.history, staging)
            if not plan.shard:
                plan.edits.save(store.scratch)
            plan.fs.use_output(store.scratch, forget_others=not plan.shard)
        yield store


def _job(settings: Settings, resampler: str, staging: str) -> Job:
    return Job(
        recipe=replace(settings.recipe, resampler=resampler),
        staging=staging,
        salvage=settings.config.on_damage == "salvage",
        durable=settings.config.durable,
    )


def _start_workers(plan: Plan, settings: Settings, *, dry_run: bool) -> closing[Executor]:
    config = settings.config
    scheduler = None if dry_run else config.scheduler
    decoders = {settings.of_input(index).config.decoder for index in range(len(plan.roots))}
    if "ffmpeg" in decoders and not scheduler:
        require_ffmpeg()
    sizes = (source.size for source in plan.sources)
    return make_executor(config.workers, config.timeout_seconds, sizes, scheduler)


def _refuse_if_gone(plan: Plan, store: Store, *, has_pairs: bool) -> None:
    def is_whole(name: str) -> bool:
        if not has_pairs:
            return name in plan.sources
        source = plan.sources.last(name)
        return source is not None and source.drop_reason != "pair_mismatch"

    if gone := sorted(filter(plan.files.has_gone, store.names_with_clips(is_whole))):
        raise ConfigError(
            f"{count(len(gone), 'source')} with clips in {plan.output.root} can no longer be found "
            f"in the input: {some(gone)}. The clips may be the only copy. Bring the files back, "
            "give another output, or pass --prune to delete them."
        )
