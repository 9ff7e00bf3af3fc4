"""Have workers look at files."""

from collections.abc import Mapping
from contextlib import closing

from audionorm.config.schema import Config
from audionorm.decode.stream import Request
from audionorm.pipeline.crew import Crew
from audionorm.pipeline.progress import Meter, Watcher
from audionorm.work.examine import Examine, Facts


def examine_files(
    sizes: Mapping[str, int], config: Config, *, quick: bool, watcher: Watcher | None
) -> dict[str, Facts]:
    """The facts of each path in `sizes`."""
    request = Request(config.track, config.decoder)
    tasks = [Examine(path, size, request, quick) for path, size in sizes.items()]
    with closing(Crew(config, list(sizes.values()), local=True)) as crew:
        results = crew.executor.map(tasks, Meter(sum(sizes.values()), watcher))
        return {facts.path: facts for batch in results for facts in batch}
