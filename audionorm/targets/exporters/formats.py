"""The table of export formats."""

from audionorm.targets.exporters import (
    huggingface,
    kaldi,
    lhotse,
    mirror,
    nemo,
    parquet,
    plain,
    tts,
    webdataset,
)
from audionorm.targets.exporters.parts import Format
from audionorm.targets.exporters.trainers import for_trainer, screen_for_trainer
from audionorm.targets.target import Target
from audionorm.targets.trainers import TARGETS

FORMATS: dict[str, Format] = {
    "mirror": Format(mirror.mirror, holds_labels=False, holds_pairs=True),
    "jsonl": Format(plain.jsonl, text="all_or_none"),
    "sidecar": Format(plain.sidecar, text="optional"),
    "ljspeech": Format(tts.ljspeech, text="required", holds_speakers=False),
    "hifigan": Format(tts.hifigan),
    "nemo": Format(nemo.nemo, text="all_or_none"),
    "lhotse": Format(lhotse.lhotse, text="optional"),
    "kaldi": Format(kaldi.kaldi, screen=kaldi.leave_out_reserved_words, text="all_or_none"),
    "huggingface": Format(huggingface.huggingface, text="all_or_none", holds_pairs=True),
    "parquet": Format(parquet.parquet, text="all_or_none", holds_pairs=True),
    "webdataset": Format(webdataset.webdataset, text="optional", holds_pairs=True),
}
"""The formats that are no profile."""


def all_formats() -> dict[str, Format]:
    """Every format, by the name that `export --format` takes. Each profile with lists is one."""
    return FORMATS | {name: _of_trainer(target) for name, target in TARGETS.items() if target.lists}


def _of_trainer(target: Target) -> Format:
    if target.needs_text:
        return Format(for_trainer, screen=screen_for_trainer, text="required")
    return Format(for_trainer, screen=screen_for_trainer, holds_pairs=target.takes_pairs)
