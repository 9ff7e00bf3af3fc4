"""An output that release 1 wrote opens whole, and nothing in it is decoded again."""

import hashlib
import json
import os
import tarfile
from pathlib import Path
from unittest.mock import ANY

import pytest

import audionorm
from tests import kit
from tests.kit import found, manifest, snapshot
from tests.release1.make_outputs import ARCHIVE, HOME

pytestmark = kit.needs_linux  # One of the names is not UTF-8.
FINISHED = ["generic", "vits", "samplernn", "paired"]


def unpack(case, *, moved=False):
    """Unpack a case into the working directory. Unless it is `moved`, as if it was written there."""
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            if member.name.startswith(f"{case}/"):
                archive.extract(member.replace(name=member.name[len(case) + 1 :]), filter="data")
    if moved:
        return
    replacements = {bytes(HOME / case): os.getcwdb()}
    texts = [*Path().glob("*/filelists/**/*.*"), *Path().glob("**/*.json")]
    for path in dict.fromkeys(texts):  # The lists come before the file that holds their hashes.
        old = new = path.read_bytes()
        for before, after in replacements.items():
            new = new.replace(before, after)
        path.write_bytes(new)
        digests = [hashlib.sha256(data).hexdigest().encode() for data in (old, new)]
        replacements[digests[0]] = digests[1]


def as_released(out):
    """The rows, with only release 1's fields, and the hashes of all else."""
    later = ("language", "text_source", "extra", "scores", "channels", "sample_format")
    rows = [{key: row[key] for key in row if key not in later} for row in manifest(out)]
    return snapshot(out) | {"manifest.jsonl": rows}


def follow_the_edit(state, out):
    """In the vits case, the manifest now takes the text of the edited list, which is then current."""
    listed = {
        Path(row.split("|")[0]).stem: row.split("|")[-1]
        for row in kit.lines(out / "filelists/train.txt")
    }
    for row in state["manifest.jsonl"]:
        row["text"] = listed.get(row["id"], row["text"])
    del state["filelists/train.new.txt"]
    state["corrections.jsonl"] = ANY


def published(out):
    description = json.loads((out / "dataset.json").read_text())
    return description["format_version"], description["totals"]


@pytest.mark.parametrize("case", FINISHED)
def test_it_verifies_reads_and_exports(case, out):
    unpack(case)
    rows = manifest(out)
    assert audionorm.verify(out).exit_code == 0
    assert [row.to_dict() for row in audionorm.read_manifest(out)] == rows
    assert [item["id"] for item in audionorm.ClipDataset(out)] == [row["id"] for row in rows]
    assert audionorm.report(out).exit_code == 0
    for name in ("mirror", "nemo", "lhotse", "kaldi", "huggingface", "webdataset", "hifigan"):
        result = audionorm.export(out, name, name)
        assert (result.exit_code, result.totals["clips"]) == (0, len(rows))


@pytest.mark.parametrize("case", FINISHED)
def test_a_rerun_decodes_nothing_and_changes_no_row_or_list(case, out):
    unpack(case)
    before, (version, totals) = as_released(out), published(out)
    if case == "vits":  # Release 1 also counted the clips that the lists leave out.
        follow_the_edit(before, out)
        totals["splits"] = {
            at: len(kit.lines(out / f"filelists/{at}.txt")) for at in totals["splits"]
        }
    for _ in range(2):  # The first run migrates the journals, and the second reads the result.
        result = audionorm.normalize("config.yaml")
        assert (result.exit_code, result.details["decoded"]) == (0, 0)
        assert as_released(out) == before
        assert published(out)[0] == version
        assert published(out)[1].items() >= totals.items()
    assert audionorm.verify(out).exit_code == 0


@pytest.mark.parametrize("case", FINISHED)
def test_so_too_after_it_was_moved_with_its_input(case, out):
    unpack(case, moved=True)
    before, sources = as_released(out), kit.sources(out)
    if case == "vits":
        follow_the_edit(before, out)
    assert audionorm.normalize("config.yaml").details["decoded"] == 0
    assert (as_released(out)["manifest.jsonl"], kit.sources(out)) == (
        before["manifest.jsonl"],
        sources,
    )


def test_it_recognizes_no_corpus_until_it_is_asked_to(out):
    unpack("generic")
    source = next(
        row["source"]
        for row in manifest(out)
        if row["source"].isprintable() and "\\" not in row["source"]
    )
    Path("raw/manifest.json").write_text(json.dumps({"audio_filepath": source, "speaker": "new"}))
    assert ("unused_metadata", "manifest.json") in found(audionorm.normalize("config.yaml"))
    assert "new" not in {row["speaker"] for row in manifest(out) if row["source"] == source}
    audionorm.normalize("config.yaml", corpus="auto", speaker={"by": "auto"})
    assert {row["speaker"] for row in manifest(out) if row["source"] == source} == {"new"}


def test_a_change_to_an_unused_setting_decodes_nothing(out):
    unpack("generic")
    assert audionorm.normalize("config.yaml", chunk={"pause_seconds": 2}).details["decoded"] == 0


def test_typed_text_edited_lists_and_speaker_ids_stay(out):
    unpack("vits")
    result = audionorm.normalize("config.yaml")
    assert [row["text"] for row in manifest(out)].count("Typed words.") == 2
    assert json.loads((out / "filelists/speakers.json").read_text()) == {"zoe": 0, "ann": 1}
    assert "is here." in (out / "filelists/train.txt").read_text()
    assert any("is here." in (row["text"] or "") for row in manifest(out))
    assert result.exit_code == 0


def test_held_clips_come_back_and_replaced_ones_go(out):
    unpack("generic")
    result = audionorm.normalize("config.yaml", duplicates="keep")
    assert (result.details["decoded"], result.totals["clips"]) == (0, 19)
    result = audionorm.normalize("config.yaml", format="wav")
    assert (result.details["decoded"], list(out.rglob("*.flac"))) == (7, [])


@pytest.mark.parametrize("again", [False, True])
def test_its_shards_merge(out, tmp_path, again):
    unpack("shards")
    if again:
        assert audionorm.normalize("config.yaml", shard="1/2").details["decoded"] == 0
    assert audionorm.merge(out).exit_code == 0
    assert as_released(out) == as_released(tmp_path / "whole")


def test_shards_whose_settings_set_one_entry_of_a_mapping_merge(out, tmp_path):
    unpack("shards")
    for path in out.glob(".audionorm/shards/*"):  # As `--set speaker.aliases.x=y` was recorded.
        receipt = json.loads(path.read_text())
        receipt["settings"]["speaker.aliases.x"] = {"x": "y"}
        path.write_text(json.dumps(receipt))
    assert audionorm.merge(out).exit_code == 0
    assert as_released(out) == as_released(tmp_path / "whole")


def test_its_interrupted_run_carries_on(out, tmp_path):
    unpack("interrupted")
    made = len(list(out.glob("clips/*")))
    assert found(audionorm.verify(out)) == [("incomplete", "out")]
    result = audionorm.normalize("config.yaml")
    assert (result.exit_code, result.details["reused"], result.details["decoded"]) == (0, made, 4)
    assert as_released(out) == as_released(tmp_path / "whole")
