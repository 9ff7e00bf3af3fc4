"""The table of export formats. A format is a function from a dataset to the files of a folder."""

from collections.abc import Callable, Iterable

from audionorm.targets.exporters import (
    huggingface,
    kaldi,
    lhotse,
    mirror,
    nemo,
    parquet,
    tts,
    webdataset,
)
from audionorm.targets.exporters.parts import Export, File
from audionorm.targets.exporters.trainers import for_trainer
from audionorm.targets.trainers import TARGETS

Format = Callable[[Export], Iterable[File]]

FORMATS: dict[str, Format] = {
    "mirror": mirror.mirror,
    "ljspeech": tts.ljspeech,
    "hifigan": tts.hifigan,
    "nemo": nemo.nemo,
    "lhotse": lhotse.lhotse,
    "kaldi": kaldi.kaldi,
    "huggingface": huggingface.huggingface,
    "parquet": parquet.parquet,
    "webdataset": webdataset.webdataset,
}
"""The formats that are no profile."""


def all_formats() -> dict[str, Format]:
    """Every format, by the name that `export --format` takes. Each profile with lists is one."""
    return FORMATS | {name: for_trainer for name, target in TARGETS.items() if target.lists}
