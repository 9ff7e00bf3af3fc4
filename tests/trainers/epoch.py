"""Load a whole epoch with a trainer's own code, and print the speaker and the text of each row.

It runs in the trainers' environment. The arguments are a trainer, and those of its printed command.
"""

import json
import sys
from pathlib import Path


def piper(arguments):
    """Its own parser reads the command. Its wheel lacks the extension that the model needs to train."""
    from piper.train.__main__ import VitsDataModule, VitsLightningCLI, VitsModel

    sys.argv[1:] = []
    options = [*arguments[1:], "--model.mos_metric", "none"]
    data = VitsLightningCLI(VitsModel, VitsDataModule, args=options, run=False).datamodule
    data.prepare_data()
    data.setup("fit")
    names = {number: name for name, number in data.piper_config.speaker_id_map.items()}
    parts = data.train_dataset, data.val_dataset, data.test_dataset
    assert all(map(len, parts))
    assert list(data.train_dataloader())
    for part in parts:  # The training loader drops a different last batch in each epoch.
        batches = list(data._make_dataloader(part))
        assert sum(len(batch.audios) for batch in batches) == len(part)
        assert all(int(batch.audio_lengths.min()) >= data.segment_size for batch in batches)
    return [[names[int(item.speaker_id)], item.text] for part in parts for item in part]


def coqui(arguments):
    """The command itself, for one epoch of training and validation."""
    from TTS.bin.train_tts import main
    from TTS.tts.models.vits import Vits

    seen, format_batch = [], Vits.format_batch

    def watched(model, batch):
        seen.extend(zip(batch["speaker_names"], batch["raw_text"], strict=True))
        return format_batch(model, batch)

    Vits.format_batch = watched
    try:
        main([*arguments, "--coqpit.epochs", "1", "--coqpit.batch_size", "4"])
    except SystemExit as stop:
        if stop.code:
            raise
    return seen


def xtts(arguments):
    """Its model and vocabulary are downloads, so its dataset runs with the wheel's English vocabulary."""
    import TTS
    from TTS.config.shared_configs import BaseDatasetConfig
    from TTS.tts.datasets import load_tts_samples
    from TTS.tts.layers.xtts.tokenizer import multilingual_cleaners
    from TTS.tts.layers.xtts.trainer.dataset import XTTSDataset
    from TTS.tts.layers.xtts.trainer.gpt_trainer import GPTArgs, GPTTrainerConfig

    assert (
        Path(TTS.__file__).with_name("demos").joinpath("xtts_ft_demo/utils/gpt_train.py").exists()
    )

    class Letters:
        def encode(self, text, language):
            return [2 + ord(letter) for letter in multilingual_cleaners(text, language)]

    train, val, _ = arguments
    dataset = BaseDatasetConfig(
        formatter="coqui", path=str(Path(train).parent), meta_file_train=train, meta_file_val=val,
        language="en",
    )  # fmt: skip
    config = GPTTrainerConfig(model_args=GPTArgs(), datasets=[dataset])
    rows = [row for part in load_tts_samples(config) for row in part]
    kept = XTTSDataset(
        config, rows, Letters(), 22050, is_eval=True
    )  # This drops what it cannot take.
    assert all(
        kept[index]["filenames"] == row["audio_file"] for index, row in enumerate(kept.samples)
    )
    return [[row["speaker_name"], row["text"]] for row in kept.samples]


if __name__ == "__main__":
    print(json.dumps({"piper": piper, "coqui": coqui, "xtts": xtts}[sys.argv[1]](sys.argv[2:])))
