"""LJSpeech's layout, and HiFi-GAN's, which derives from it."""

from collections.abc import Iterator

from audionorm.core.findings import error
from audionorm.targets.commands import flags
from audionorm.targets.exporters.parts import Export, File, plain_text, text_file, wav_files

_METADATA = {"train": "metadata.csv", "val": "metadata_val.csv", "test": "metadata_test.csv"}
_HIFIGAN_LISTS = {"train": "training.txt", "val": "validation.txt", "test": "test.txt"}


def ljspeech(export: Export) -> Iterator[File]:
    """LJSpeech's layout: unquoted, and with the text twice, since Coqui needs three columns.

    metadata.csv holds the training rows, and each held-out split has a list of its own.
    """
    rows = export.rows
    export.require_plain("A trainer of LJSpeech")
    values = {
        "config_path": "config.json",
        "coqpit.datasets.0.path": export.folder,
        "coqpit.datasets.0.meta_file_train": "metadata.csv",
    }
    sentence = "With Coqui 0.27, and a config whose dataset has the formatter ljspeech, run:"
    export.then_run(sentence, "python", "-m", "TTS.bin.train_tts", *flags(values))
    yield from wav_files(rows, "wavs")
    for split, listed in ({"train": rows.in_split("train")} | rows.by_split()).items():
        lines = (f"{row.id}|{plain_text(row)}|{plain_text(row)}" for row in listed)
        yield text_file(_METADATA[split], lines)


def hifigan(export: Export) -> Iterator[File]:
    """HiFi-GAN's layout. It reads only the first field, and adds `.wav` to it."""
    splits = export.rows.by_split()
    export.require_plain("HiFi-GAN", sample_formats=("int16",))
    values = {
        "config": "config_v1.json",
        "input_wavs_dir": export.absolute("wavs"),
        "input_training_file": export.absolute("training.txt"),
        "input_validation_file": export.absolute("validation.txt"),
    }
    rate = export.first.sample_rate
    sentence = (
        f"In the folder of jik876/hifi-gan 4769534, with sampling_rate {rate} in its config, run:"
    )
    export.then_run(sentence, "python", "train.py", *flags(values))
    if "val" not in splits:
        message = "This list has no rows. HiFi-GAN crashes at step 0."
        fix = "Run normalize with split.val set, for example to 0.02, and export again."
        export.findings.append(
            error("too_few_clips", export.absolute("validation.txt"), message, fix)
        )
    yield from wav_files(export.rows, "wavs")
    for split, name in _HIFIGAN_LISTS.items():
        if split in splits or split != "test":
            yield text_file(name, (f"{row.id}|{plain_text(row)}" for row in splits.get(split, ())))
