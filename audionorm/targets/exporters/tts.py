"""LJSpeech's layout, and the two that derive from it."""

import os
from collections.abc import Iterator
from functools import reduce
from operator import xor

from audionorm.core.findings import error, warning
from audionorm.core.formatting import one_field
from audionorm.core.ids import hash64
from audionorm.targets.exporters.parts import Export, File, Rows, plain_text, text_file, wav_files
from audionorm.targets.profiles.list_format import quoted


def _lists(rows: Rows) -> dict[str, Rows]:
    """The training rows as metadata.csv, and each held-out split in a list of its own."""
    held_out = {
        f"metadata_{split}.csv": listed
        for split, listed in rows.by_split().items()
        if split != "train"
    }
    return {"metadata.csv": rows.in_split("train"), **held_out}


def ljspeech(export: Export) -> Iterator[File]:
    """LJSpeech's layout: unquoted, and with the text twice, since Coqui needs three columns."""
    rows = export.transcribed()
    export.require_plain("A trainer of LJSpeech")
    export.then_run(
        "With a Coqui config whose dataset has the formatter ljspeech, run:",
        *("python", "-m", "TTS.bin.train_tts", "--config_path", "config.json"),
        *(
            "--coqpit.datasets.0.path",
            export.folder,
            "--coqpit.datasets.0.meta_file_train",
            "metadata.csv",
        ),
    )
    if len({row.speaker for row in rows}) > 1:
        message = "This format has no speakers, so a trainer learns them all as one voice."
        fix = "Export as piper, or choose one speaker with speaker.names."
        export.findings.append(warning("speaker_id", export.folder, message, fix))
    yield from wav_files(rows, "wavs")
    for name, listed in _lists(rows).items():
        yield text_file(name, (f"{row.id}|{plain_text(row)}|{plain_text(row)}" for row in listed))


def piper(export: Export) -> Iterator[File]:
    """Piper's layout. It reads its list as CSV, so a field with quotes is quoted."""

    rows = export.transcribed()
    speakers = len({row.speaker for row in rows})
    several, folder = speakers > 1, export.folder
    digest = reduce(xor, (hash64(repr((at, row.id, row.text))) for at, row in enumerate(rows)))
    export.then_run(
        "With piper-tts[train] installed, and your language in place of en-us, run:",
        *("python", "-m", "piper.train", "fit", "--data.voice_name", os.path.basename(folder)),
        *(
            "--data.csv_path",
            export.absolute("metadata.csv"),
            "--data.audio_dir",
            export.absolute("wav"),
        ),
        *("--data.espeak_voice", "en-us", "--data.config_path", export.absolute("config.json")),
        # Piper's cache goes by row number, so each content of the list needs a cache of its own.
        *(
            "--data.cache_dir",
            f"{folder}-cache-{digest >> 32:08x}",
        ),
        *(
            "--model.sample_rate",
            export.first.sample_rate,
            "--data.batch_size",
            min(32, max(1, len(rows) // 2)),
        ),
        *(("--model.num_speakers", speakers) if several else ()),
    )
    yield from wav_files(rows, "wav")
    for name, listed in _lists(rows).items():
        fields = (
            [row.id, *([one_field(row.speaker or "unknown")] if several else []), plain_text(row)]
            for row in listed
        )
        yield text_file(name, ("|".join(map(quoted, row)) for row in fields))


def hifigan(export: Export) -> Iterator[File]:
    """HiFi-GAN's layout. It reads only the first field, and adds `.wav` to it."""
    splits = export.by_split()
    export.require_plain("HiFi-GAN", int16=True)
    export.then_run(
        f"In the HiFi-GAN folder, with sampling_rate {export.first.sample_rate} in its config, run:",
        *(
            "python",
            "train.py",
            "--config",
            "config_v1.json",
            "--input_wavs_dir",
            export.absolute("wavs"),
        ),
        *("--input_training_file", export.absolute("training.txt")),
        *("--input_validation_file", export.absolute("validation.txt")),
    )
    if "val" not in splits:
        message = "This list has no rows. HiFi-GAN crashes at step 0."
        fix = "Run normalize with split.val set, for example to 0.02, and export again."
        export.findings.append(
            error("too_few_clips", export.absolute("validation.txt"), message, fix)
        )
    yield from wav_files(export.rows, "wavs")
    for split, name in (("train", "training"), ("val", "validation"), ("test", "test")):
        if split in splits or split != "test":
            yield text_file(
                f"{name}.txt", (f"{row.id}|{plain_text(row)}" for row in splits.get(split, ()))
            )
