"""Labels, captions and events reach the exports, and the real `datasets` reads them with their types."""

import gzip
import json
import tarfile
from pathlib import Path

import pytest

import audionorm
from tests.kit import fill, json_lines, lines, manifest, noise, write
from tests.targets.test_exports import loaded_by

CLASSES = ["10", "9", "test", "é #no"]
"""Numbers, the name of a split, and what YAML would take for a comment."""


def classify(raw, out):
    """Six clips of each class. The column `day` has only dates in the test split."""
    rows = []
    for index in range(24):
        name = f"{CLASSES[index % 4]}/{index}.wav"
        write(raw / name, noise(4000, index))
        split = ["train", "train", "train", "train", "val", "test"][index // 4]
        day = "unknown" if index == 0 else "2024-05-01"
        rows.append({"file_name": name, "split": split, "day": day})
    (raw / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert audionorm.normalize(input=raw, output=out, profile="classification").exit_code == 0


@pytest.fixture
def described(raw, out, run):
    """An output of one clip with two labels, a caption and an event. Gives the values of its row."""
    fill(raw, 1)
    run()
    (row,) = manifest(out)
    values = {
        "labels": ["dog", "heavy rain"],
        "caption": "A dog barks in the rain.",
        "events": [{"label": "dog", "start": 0.0, "end": 0.5}],
    }
    (out / "manifest.jsonl").write_text(json.dumps(row | values) + "\n")
    return values


def _nemo():
    return json_lines("to/train.jsonl")[0]


def _huggingface():
    return json_lines("to/train/metadata.jsonl")[0]


def _lhotse():
    cut = json.loads(gzip.decompress(Path("to/cuts.jsonl.gz").read_bytes()))
    return cut["supervisions"][0]["custom"]


def _webdataset():
    with tarfile.open("to/train-000000.tar") as tar:
        return json.load(tar.extractfile(next(name for name in tar.getnames() if ".json" in name)))


@pytest.mark.parametrize("read", [_nemo, _huggingface, _lhotse, _webdataset])
def test_a_format_holds_labels_a_caption_and_events(described, out, read):
    audionorm.export(out, read.__name__[1:], "to")
    assert {name: read()[name] for name in described} == described


def test_kaldi_has_a_file_of_labels(described, out):
    audionorm.export(out, "kaldi", "to")
    assert lines("to/utt2label")[0].split()[1:] == ["dog", "heavy_rain"]


@pytest.mark.full
def test_datasets_reads_classes_and_columns_that_mix_dates_and_text(raw, out):
    classify(raw, out)
    for kind in ("huggingface", "parquet"):
        audionorm.export(out, kind, kind)
    script = """
import datasets
found = [
    {
        row["id"]: [name, rows.features["label"].names[row["label"]], row["day"].strip()]
        for name, rows in datasets.load_dataset(folder).items() for row in rows
        if row["audio"].get_all_samples().data.shape[1] == 4000
    }
    for folder in ("./huggingface", "./parquet")
]"""
    expected = {
        row["id"]: [row["split"].replace("val", "validation"), *row["labels"], row["extra"]["day"]]
        for row in manifest(out)
    }
    assert loaded_by(script) == [expected, expected]


@pytest.mark.full
def test_datasets_reads_events_that_one_split_lacks(raw, out, run):
    fill(raw, 2, 4000)
    run(split={"val": 1})
    event = {"label": "dog", "start": 0.0, "end": 0.25}
    rows = [row | {"events": [event] * (row["split"] == "val")} for row in manifest(out)]
    (out / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for kind in ("huggingface", "parquet"):
        audionorm.export(out, kind, kind)
    script = """
import datasets
found = [
    json.loads(datasets.load_dataset("audiofolder", data_dir="huggingface")["validation"][0]["events"]),
    datasets.load_dataset("./parquet")["validation"][0]["events"],
]"""
    assert loaded_by(script) == [[event], [event]]
