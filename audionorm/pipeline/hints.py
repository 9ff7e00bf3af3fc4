"""Notes on what a user may not have meant."""

from collections.abc import Iterator

from audionorm.phrases import some
from audionorm.pipeline.plan import Plan
from audionorm.pipeline.settle import Dataset
from audionorm.profiles.settings import Settings
from audionorm.store.output import Output

_TELLING = ("profile", "sample_rate", "format")


def hints(settings: Settings, plan: Plan, dataset: Dataset, output: Output) -> Iterator[str]:
    """To be called before the new dataset is published."""
    config = settings.config
    before = (output.description() or {}).get("settings", {})
    for key in _TELLING if dataset.clips else ():
        if before.get(key, now := getattr(config, key)) != now:
            yield f"This replaces a dataset whose {key} was {before[key]}. It is now {now}."
    if config.profile == "vits" and config.speaker.by == "auto" and not any(dataset.census.voices):
        names = (source.unit.name for source in plan.sources)
        folders = sorted({name.partition("/")[0] for name in names if "/" in name})
        if len(folders) > 1:
            yield (
                f"All clips count as one speaker. If the folders {some(folders, 3)} are speakers, "
                "add --set speaker.by=folder."
            )
