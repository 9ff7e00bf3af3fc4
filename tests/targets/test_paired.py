"""Roles stay aligned to the sample."""

import csv
import filecmp
import os

import numpy as np
import pytest
import soxr

import audionorm
from tests import kit
from tests.kit import fill, found, manifest, noise, read_wave, sources, write


@pytest.fixture
def paired(raw, out):
    base = {
        "profile": "paired",
        "pairs": {"noisy": raw / "noisy", "clean": raw / "clean"},
        "output": out,
    }
    return lambda **settings: audionorm.normalize(
        {**base, "trainer": {"batch_size": 1}}, **settings
    )


def roles(out, row):
    return [read_wave(out / path)[0].astype(float) for path in row["paths"].values()]


def test_roles_align_across_rates_and_formats(raw, out, paired):
    for index, (suffix, rate) in enumerate([("flac", 48000), ("mp3", 44100), ("ogg", 22050)]):
        clean = soxr.resample(noise(40000, index), 8000, 16000)
        write(raw / f"clean/d/{index}.wav", clean)
        write(raw / f"noisy/d/{index}.{suffix}", soxr.resample(clean, 16000, rate), rate)
    assert paired().exit_code == 0
    assert [(row["start_sample"], row["num_samples"]) for row in manifest(out)] == [
        (0, 64000),
        (16000, 64000),
    ] * 3
    for row in manifest(out):
        noisy, clean = roles(out, row)
        assert np.argmax(np.correlate(noisy, clean[50:-50])) == 50
        assert row["paths"] == {
            "noisy": f"clips/noisy/{row['id']}.wav",
            "clean": f"clips/clean/{row['id']}.wav",
        }
    assert audionorm.verify(out).exit_code == audionorm.audit(out).exit_code == 0


def test_roles_share_gain_and_downmix(raw, out, paired):
    sound = noise(20000, level=0.4)
    write(raw / "noisy/a.wav", np.outer(sound, (0, 1)), subtype="FLOAT")
    write(raw / "clean/a.wav", np.outer(sound, (0.2, 0.5)), subtype="FLOAT")
    paired()
    noisy, clean = roles(out, manifest(out)[0])
    assert manifest(out)[0]["gain_db"] < 0
    assert np.abs(noisy / 2 - clean).max() <= 1


def test_mismatches_name_both_files(raw, out, paired):
    lengths = {
        "one": (20001, "wav"),
        "two": (20002, "wav"),
        "lossy": (22400, "ogg"),
        "lossy_far": (22401, "ogg"),
    }
    for index, (name, (length, suffix)) in enumerate(lengths.items()):
        write(raw / f"noisy/{name}.{suffix}", noise(length, index))
        write(raw / f"clean/{name}.wav", noise(20000, index))
    write(raw / "noisy/alone.wav", noise(20000, 8))
    write(raw / "noisy/mute.wav", noise(20000, 9))
    write(raw / "clean/mute.wav", np.zeros(20000))
    messages = [finding.message for finding in paired().findings if finding.code == "pair_mismatch"]
    assert [row["source"] for row in manifest(out)] == ["noisy/lossy.ogg", "noisy/one.wav"]
    assert messages[0] == "noisy/alone.wav has no partner clean/alone."
    assert (
        messages[2]
        == "The lengths differ: noisy/two.wav has 20002 samples and clean/two.wav has 20000 samples."
    )
    assert sources(out)["noisy/one.wav"]["unused"] == {"pair_mismatch": 1}
    assert sources(out)["clean/two.wav"]["reason"] == "pair_mismatch"
    assert sources(out)["noisy/mute.wav"]["reason"] == "silent"

    audited = audionorm.audit(
        raw / "noisy", raw / "clean", profile="paired", trainer={"batch_size": 1}
    )
    assert sorted(found(audited, severity="error")) == [
        *(
            ("pair_mismatch", f"{name}.wav")
            for name in ("alone", "lossy", "lossy_far", "one", "two")
        ),
        ("silent", "mute.wav"),
    ]
    assert kit.shell(audited.next_steps[1]).returncode == 0


def test_dns_names_get_a_key_suggested(raw, out, paired):
    fill(raw / "noisy", 2, name="book_snr5_fileid_{}.wav")
    fill(raw / "clean", 2, name="clean_fileid_{}.wav", seed=5)
    result = paired()
    key = result.findings[1].fix.split("'")[1]
    assert result.exit_code == 1
    assert paired(pair_key=key).totals["clips"] == 2


@pytest.mark.parametrize(("count", "code"), [(23, 1), (24, 0)])
def test_a_batch_in_each_split_and_the_librimix_csv(raw, out, paired, count, code):
    fill(raw / "noisy", count)
    fill(raw / "clean", count, seed=100)
    assert paired(trainer={"batch_size": 12}, path_prefix='/a,"b').exit_code == code
    (path,) = (out / "filelists/train").iterdir()
    rows = list(csv.DictReader(kit.lines(path)))
    first = next(row for row in manifest(out) if row["split"] == "train")
    assert path.name == "mixture_train_mix_single.csv"
    assert len(rows) == 12
    assert rows[0] == {
        "mixture_ID": first["id"],
        "mixture_path": f'/a,"b/{first["path"]}',
        "source_1_path": f'/a,"b/{first["paths"]["clean"]}',
        "length": "64000",
    }


def test_the_segment_is_a_demand_only_when_it_is_given(raw):
    for index, role in enumerate(("mix", "s1")):
        write(raw / role / "a.wav", noise(16000, index))
        write(raw / role / "b.wav", noise(15999, index + 2))
    settings = {"profile": "paired", "trainer": {"batch_size": 2}}
    assert audionorm.audit(raw / "mix", raw / "s1", **settings).findings == ()
    assert (
        found(audionorm.audit(raw / "mix", raw / "s1", **settings, chunk={"seconds": 1}))
        == [("too_short", "b.wav")] * 2
    )


def test_a_partner_that_goes_needs_prune_and_one_that_is_swapped_is_noticed(raw, out, paired):
    for index, role in enumerate(("noisy", "clean", "other")):
        for path in fill(raw / role, 3, seed=10 * index):
            os.utime(path, (1, 1))
    paired()
    assert paired(pairs={"noisy": raw / "noisy", "clean": raw / "other"}).details["decoded"] == 3
    (raw / "clean/f001.wav").unlink()
    with pytest.raises(audionorm.ConfigError, match=r"clean/f001\.wav.*--prune"):
        paired()
    assert paired(prune=True).totals["clips"] == 2


def test_a_row_that_is_deleted_from_a_csv_drops_its_pair(raw, out, paired):
    for role in ("noisy", "clean"):
        fill(raw / role, 4, 64000, seed=len(role) * (role == "noisy"))
    paired()
    (path,) = out.glob("filelists/train/*.csv")
    header, deleted, *rest = kit.lines(path)
    path.write_text("\n".join([header, *rest, ""]))
    paired()
    assert kit.json_lines(out / "corrections.jsonl") == [
        {"clip": deleted.split(",")[0], "drop": True}
    ]
    assert len(manifest(out)) == 3


def test_an_export_holds_every_role_and_asteroids_lists(raw, out, paired, tmp_path):
    fill(raw / "noisy", 4)
    fill(raw / "clean", 4, seed=7)
    paired(chunk={"seconds": 1}, split={"val": 1, "test": 1})
    result = audionorm.export(out, "paired", "theirs")
    assert result.findings == ()
    assert result.notes == ()
    assert f"--train_dir {tmp_path}/theirs/train " in result.next_steps[1]
    listed = {}
    for split in ("train", "val", "test"):
        for row in csv.DictReader(kit.lines(f"theirs/{split}/mixture_{split}_mix_single.csv")):
            listed[row["mixture_ID"]] = row | {"split": split}
    assert len(listed) == 4
    for row in manifest(out):
        exported = listed[row["id"]]
        assert exported["split"] == row["split"]
        assert filecmp.cmp(exported["mixture_path"], out / row["paths"]["noisy"])
        assert filecmp.cmp(exported["source_1_path"], out / row["paths"]["clean"])


def test_an_output_without_pairs_is_not_exported_as_pairs(raw, out, run):
    fill(raw, 2)
    run()
    with pytest.raises(audionorm.ConfigError, match="needs pairs, and this output has none"):
        audionorm.export(out, "paired", "theirs")


def test_deleting_a_row_of_a_list_drops_its_pair_and_leaves_the_texts(raw, out, paired, tmp_path):
    for number in range(4):
        for role in ("noisy", "clean"):
            write(raw / role / f"{number}.wav", noise(16000, number))
    texts = tmp_path / "texts.txt"
    texts.write_text("".join(f"{raw}/noisy/{number}.wav|Hello there.\n" for number in range(4)))
    settings = {"chunk": {"seconds": None}, "text": {"file": texts}}
    paired(**settings)
    train = out / "filelists/train/mixture_train_mix_single.csv"
    train.write_text("\n".join(kit.lines(train)[:-1]) + "\n")
    paired(**settings)
    assert [row["text"] for row in manifest(out)] == ["Hello there."] * 3
