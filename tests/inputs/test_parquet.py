"""Parquet files, as Hugging Face writes audio."""

import io
import json

import numpy as np
import pyarrow
import pyarrow.ipc
import pyarrow.parquet
import pytest

from tests.inputs.packing import wav
from tests.kit import clips, found, manifest, sources


def parquet(path, rows, features=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, metadata=metadata), path, 3)


def test_each_parquet_row_keeps_its_own_columns(raw, out, run):
    features = {"speaker_id": {"_type": "ClassLabel", "names": ["ann", "bob"]}}
    for part, split in enumerate(("train", "test")):
        rows = [
            {
                "file": "/home/elsewhere/0.wav",
                "audio": {"bytes": wav(20 * part + n), "path": None},
                "sentence": f"{split} {n}",
                "speaker_id": n % 2,
                "begin_time": 90.0,
                "end_time": 91.0,
                "embedding": [0.5, 0.25],
                "clean": {"bytes": b"", "path": None},
            }
            for n in range(12)
        ]
        rows[4]["audio"]["bytes"] = None
        parquet(raw / f"data/{split}-00000-of-00001.parquet", rows, features)
    result = run(max_failed=0.5)
    assert sorted(set(found(result))) == [("unreadable", "4"), ("unused_metadata", "clean.column")]
    assert len(manifest(out)) == 22
    for row, samples in zip(manifest(out), clips(out), strict=True):
        split, n = row["text"].split()
        assert row["source"] == f"data/{split}-00000-of-00001.parquet/{n}"
        assert row["split"] == split
        assert row["speaker"] == ["ann", "bob"][int(n) % 2]
        assert samples.tobytes() == wav({"train": 0, "test": 20}[split] + int(n))[44:]
        assert row["extra"] == {"file": "/home/elsewhere/0.wav", "begin_time": 90, "end_time": 91}


def test_parquet_with_decoded_samples_and_one_that_is_cut_off(raw, out, run):
    samples = np.frombuffer(wav(0)[44:], "<i2")
    cell = {"array": (samples / 32768).tolist(), "sampling_rate": 16000}
    parquet(raw / "x.parquet", [{"audio": cell, "text": "said"}])
    run(input=raw / "x.parquet")
    assert [(row["source"], row["text"]) for row in manifest(out)] == [("x.parquet/0", "said")]
    assert np.array_equal(clips(out)[0], samples)
    (raw / "cut.parquet").write_bytes((raw / "x.parquet").read_bytes()[:5000])
    assert found(run(output="other"), "unreadable") == [("unreadable", "cut.parquet")]


def test_parquet_with_two_audio_columns_is_not_guessed_at(raw, out, run):
    cells = {name: {"bytes": wav(len(name)), "path": None} for name in ("prompt_audio", "target")}
    parquet(raw / "x.parquet", [cells | {"text": "of the target"}])
    assert run().exit_code == 1
    assert "prompt_audio, target" in sources(out)["x.parquet"]["message"]


def arrow(path, new_writer=pyarrow.ipc.new_stream):
    classes = {"_type": "ClassLabel", "names": ["ann", "bob"]}
    features = {"speaker": classes, "heard": {"_type": "List", "feature": classes}}
    rows = [
        {
            "audio": {"bytes": wav(n), "path": None},
            "text": f"row {n}",
            "speaker": n % 2,
            "heard": [1, 0],
        }
        for n in range(5)
    ]
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.Table.from_pylist(rows, metadata=metadata)
    with new_writer(str(path), table.schema) as writer:
        writer.write_table(table, 2)


@pytest.mark.parametrize("new_writer", [pyarrow.ipc.new_stream, pyarrow.ipc.new_file])
def test_an_arrow_file_is_read_as_parquet_is(new_writer, raw, out, run):
    arrow(raw / "data-00000-of-00001.arrow", new_writer)
    run()
    assert [samples.tobytes() for samples in clips(out)] == [wav(n)[44:] for n in range(5)]
    assert [(row["text"], row["speaker"], row["extra"]) for row in manifest(out)] == [
        (f"row {n}", ["ann", "bob"][n % 2], {"heard": ["bob", "ann"]}) for n in range(5)
    ]


def test_an_arrow_file_that_is_cut_off_gives_no_rows_without_their_labels(raw, out, run):
    arrow(raw / "a.arrow")
    (raw / "a.arrow").write_bytes((raw / "a.arrow").read_bytes()[:100_000])
    run()
    assert {name: row["status"] for name, row in sources(out).items()} == {"a.arrow": "failed"}


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_texts_in_any_encoding_of_parquet(encoding, raw, out, run):
    table = pyarrow.table({"audio": [wav(0)], "text": ["said"]})
    options = {"use_dictionary": False, "column_encoding": encoding}
    pyarrow.parquet.write_table(table, raw / "a.parquet", **options)
    run()
    assert manifest(out)[0]["text"] == "said"


@pytest.mark.parametrize("column", ["file_name", "audio"])
def test_a_table_that_only_names_audio_is_a_list(column, raw, out, run):
    (raw / "a.wav").write_bytes(wav(0))
    cell = {"bytes": None, "path": "a.wav"} if column == "audio" else "a.wav"
    parquet(raw / "metadata.parquet", [{column: cell, "text": "She said it."}])
    assert run().findings == ()
    assert [(row["source"], row["text"]) for row in manifest(out)] == [("a.wav", "She said it.")]


def test_an_arrow_table_whose_batch_claims_exabytes_is_named(raw, run):
    table = pyarrow.table({"audio": [{"bytes": bytes(5000), "path": "a.wav"}]})
    stream = io.BytesIO()
    with pyarrow.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    _, batch = pyarrow.ipc.MessageReader.open_stream(stream.getvalue())
    length = batch.body.size.to_bytes(8, "little")
    (raw / "a.arrow").write_bytes(
        stream.getvalue().replace(length, (2**60).to_bytes(8, "little"), 1)
    )
    assert any("a length in it is far too large" in finding.message for finding in run().findings)
