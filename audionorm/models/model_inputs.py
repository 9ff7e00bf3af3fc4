"""Sources and clips as the inputs of models."""

from msgspec.structs import replace

from audionorm.core.records import AudioRef, LabelledClip, Source
from audionorm.models.model import ModelInput, ReadOptions
from audionorm.store import Output
from audionorm.targets import Settings

_TYPICAL_BYTES_PER_SECOND = 16_000


def source_input(source: Source, settings: Settings) -> ModelInput:
    """A whole source, read as its clips will be. `settings` are those of its input."""
    config = settings.config
    file = source.files[0]
    decode = replace(settings.recipe.decode, salvage=config.on_damage == "salvage")
    return ModelInput(
        file=file,
        seconds=file.size / _TYPICAL_BYTES_PER_SECOND,
        read_options=ReadOptions(decode=decode, downmix=config.downmix),
        segmentation=source.segmentation,
    )


def clip_input(source: Source, clip: LabelledClip, settings: Settings) -> ModelInput:
    """A clip's file in the output. A dry run's clip has none, so it is a part of its source."""
    if clip.files:
        file = clip.files[0]
        path = Output(settings.config.output or "").path(file.path)
        return ModelInput(file=AudioRef(path=path), content_id=file.sha256, seconds=clip.seconds)
    whole = source_input(source, settings.of_input(source.input))
    span_ms = (1000 * clip.start // clip.rate, 1000 * clip.end // clip.rate)
    return replace(
        whole, content_id=clip.id, seconds=clip.seconds, span_ms=span_ms, segmentation=None
    )
