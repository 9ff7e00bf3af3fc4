"""An output that an earlier release wrote opens whole, and no work in it is done again."""

import json
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import found, manifest, sources
from tests.releases import unpack
from tests.releases.make_outputs import CASES

pytestmark = kit.needs_linux  # One of the names is not UTF-8.

FINISHED = [
    (release, case.__name__)
    for release, cases in CASES.items()
    for case in cases
    if case.__name__ not in ("shards", "interrupted")
]


@pytest.fixture(autouse=True)
def _no_models(monkeypatch, tmp_path):
    """Neither the hub's cache nor the hub is at hand, so a result can only come from the output."""
    from huggingface_hub import constants  # It reads the environment once, so before that changes.

    for name, value in (("HF_HUB_CACHE", str(tmp_path / "no-models")), ("HF_HUB_OFFLINE", "1")):
        monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv(name, value)


def rerun(**settings):
    """Run config.yaml, which must decode and recognize nothing."""
    result = audionorm.normalize("config.yaml", **settings)
    assert result.exit_code == 0
    assert result.details["decoded"] == 0
    assert result.details.get("model_results", 0) == 0
    return result


def assert_rows_keep(rows, earlier_rows):
    """Later releases may add fields to a row, and change none."""
    assert len(rows) == len(earlier_rows)
    for row, earlier in zip(rows, earlier_rows, strict=True):
        assert {field: row[field] for field in earlier} == earlier


def assert_sources_keep(rows, earlier_rows):
    """Earlier releases gave no reason for a file that is not audio."""

    def without_reason(row):
        return row | {"reason": None, "message": None} if row["status"] == "skipped" else row

    assert_rows_keep(list(map(without_reason, rows)), earlier_rows)


def current_lists(output):
    """The lines of each list. Releases 1 and 2 wrote NAME.new.txt beside a list that was edited."""
    folder = Path(output, "filelists")
    lists = {}
    for path in sorted(folder.rglob("*.*"), key=lambda path: ".new." in path.name):
        name = str(path.relative_to(folder)).replace(".new.", ".")
        lists[name] = [line.replace(str(output), "OUTPUT") for line in kit.lines(path)]
    return lists


def clip_files(output):
    """What tells each clip's file from one that was written again."""
    paths = [path for path in Path(output, "clips").rglob("*") if path.is_file()]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def description(output):
    return json.loads(Path(output, "dataset.json").read_text())


def rows_after_a_rerun(release, case, output):
    """The stored rows. Release 1 left the edits of its `vits` list out of the manifest."""
    rows = manifest(output)
    if (release, case) == (1, "vits"):
        for row in rows:
            if row["split"] == "train" and row["text"]:
                row["text"] = row["text"].replace("hear", "here")
    for row in rows:
        if row["text"] == "Typed words." and "text_source" in row:
            row["text_source"] = "corrected"  # Its list goes, and corrections.jsonl holds it.
    return rows


def texts_by_source(output):
    texts = {}
    for row in manifest(output):
        texts.setdefault(row["source"], []).append(row["text"])
    return texts


def assert_same_dataset(output, whole):
    assert_rows_keep(manifest(output), manifest(whole))
    assert_sources_keep(sources(output).values(), sources(whole).values())
    assert kit.stored_clips(output) == kit.stored_clips(whole)
    assert audionorm.verify(output).exit_code == 0
    assert audionorm.export(output, "lhotse", "exported").totals["clips"] == len(manifest(whole))
    rerun()
    assert_rows_keep(manifest(output), manifest(whole))


@pytest.mark.parametrize(("release", "case"), FINISHED)
def test_it_verifies_reads_and_exports(release, case, out):
    unpack(release, case)
    if (release, case) in ((1, "vits"), (2, "corrected")):  # Their edited lists are out of date.
        assert ("edited_list", "train.txt") in found(audionorm.verify(out), severity="error")
        rerun()
    rows = manifest(out)
    assert audionorm.verify(out).exit_code == 0
    assert_rows_keep([row.to_dict() for row in audionorm.read_manifest(out)], rows)
    assert [item["id"] for item in audionorm.ClipDataset(out)] == [row["id"] for row in rows]
    assert audionorm.report(out).exit_code == 0
    formats = ["mirror", "nemo", "lhotse", "huggingface", "webdataset"]
    if case not in ("stereo", "own_rates"):  # Kaldi takes one channel, at one rate.
        formats.append("kaldi")
    if release == 1 or any(row["split"] == "val" for row in rows):
        formats.append("hifigan")
    if case == "paired":
        formats = ["mirror", "huggingface", "webdataset"]
    for name in formats:
        result = audionorm.export(out, name, name)
        assert result.exit_code == 0, name
        assert result.totals["left_out"].keys() <= {"no_text"}, name
        assert result.totals["clips"] + result.totals["left_out"].get("no_text", 0) == len(rows), (
            name
        )


@pytest.mark.parametrize(("release", "case"), FINISHED)
def test_a_rerun_changes_no_clip_row_or_list(release, case, out):
    unpack(release, case)
    rows = rows_after_a_rerun(release, case, out)
    source_rows = sources(out).values()
    lists = current_lists(out)
    files = clip_files(out)
    before = description(out)
    if (release, case) == (1, "vits"):
        lists["train.txt"] = [line.replace("hear", "here") for line in lists["train.txt"]]
    if (release, case) in ((1, "vits"), (2, "corrected")):
        # Release 1 also counted clips that are in no list, and release 2 an edited list's rows.
        before["totals"].pop("split_seconds", None)
        splits = before["totals"]["splits"]
        splits.update({split: len(lists[f"{split}.txt"]) for split in splits})

    for _ in range(2):  # The first run migrates the output, and the second reads the result.
        rerun()
        assert_rows_keep(manifest(out), rows)
        assert_sources_keep(sources(out).values(), source_rows)
        assert current_lists(out) == lists
        assert clip_files(out) == files
        assert description(out)["format_version"] == before["format_version"]
        assert_rows_keep([description(out)["totals"]], [before["totals"]])
    assert audionorm.verify(out).exit_code == 0


@pytest.mark.parametrize(
    ("release", "case"),
    [stored if stored[1] == "generic" else kit.full(*stored) for stored in FINISHED],
)
def test_a_rerun_changes_no_row_after_it_was_moved_with_its_input(release, case, out):
    unpack(release, case, moved=True)
    rows = rows_after_a_rerun(release, case, out)
    source_rows = sources(out).values()
    details = audionorm.normalize("config.yaml").details
    assert details["decoded"] == 0
    assert details.get("model_results", 0) == 0
    assert_rows_keep(manifest(out), rows)
    assert_sources_keep(sources(out).values(), source_rows)


@pytest.mark.parametrize("release", CASES)
@pytest.mark.parametrize("one_runs_again", [False, True])
def test_its_shards_merge(release, one_runs_again, out, tmp_path):
    unpack(release, "shards")
    if one_runs_again:
        rerun(shard="1/2")
    assert audionorm.merge(out).exit_code == 0
    assert_same_dataset(out, tmp_path / "whole")


def test_shards_whose_settings_set_one_entry_of_a_mapping_merge(out, tmp_path):
    unpack(1, "shards")
    for path in out.glob(".audionorm/shards/*"):  # As `--set speaker.aliases.x=y` was recorded.
        receipt = json.loads(path.read_text())
        receipt["settings"]["speaker.aliases.x"] = {"x": "y"}
        path.write_text(json.dumps(receipt))
    assert audionorm.merge(out).exit_code == 0
    assert_same_dataset(out, tmp_path / "whole")


@pytest.mark.parametrize("release", CASES)
def test_its_interrupted_run_carries_on(release, out, tmp_path):
    unpack(release, "interrupted")
    finished = len(clip_files(out))
    assert 0 < finished < 8
    assert found(audionorm.verify(out)) == [("incomplete", "out")]
    result = audionorm.normalize("config.yaml")
    assert result.exit_code == 0
    assert result.details["reused"] == finished
    assert result.details["decoded"] == 8 - finished
    assert_same_dataset(out, tmp_path / "whole")


@pytest.mark.parametrize(("release", "case"), [(1, "vits"), (2, "upgraded")])
def test_typed_texts_an_edited_list_and_speaker_ids_stay(release, case, out):
    unpack(release, case)
    rerun()
    texts = texts_by_source(out)
    assert texts["zoe/untold.wav"] == ["Typed words.", "Typed words.", None]
    assert any("is here." in text for text, *_ in texts.values())
    assert "is here." in (out / "filelists/train.txt").read_text()
    assert json.loads((out / "filelists/speakers.json").read_text()) == {"zoe": 0, "ann": 1}


CORRECTED_TEXTS = {
    "ann/0.wav": ["Grüße, 0."],
    "ann/1.wav": ["Grüße, 1."],
    "max/0.wav": ["Another voice."],
    "zoe/0.wav": ["Corrected by a row."],
    "zoe/2.wav": ["Line 2 is hear."],
    "zoe/3.wav": ["Line 3 is here."],
    "zoe/4.wav": ["The later correction wins."],
    "zoe/6.wav": ["Line 6 is hear."],
    "zoe/untold.wav": ["Typed words.", "Typed words.", None],
}


def test_edits_that_were_taken_in_are_not_taken_in_again(out):
    """The edited train.txt is out of date. It lacks the speaker ann, and a later correction."""
    unpack(2, "corrected")
    corrections = kit.json_lines(out / "corrections.jsonl")
    rerun()
    assert texts_by_source(out) == CORRECTED_TEXTS
    assert_rows_keep(kit.json_lines(out / "corrections.jsonl"), corrections)
    speaker_ids = json.loads((out / "filelists/speakers.json").read_text())
    assert speaker_ids == {"max": 0, "zoe": 1, "ann": 2}


def test_an_output_whose_lists_are_out_of_date_exports_its_manifest_with_no_run(out):
    unpack(2, "corrected")
    assert audionorm.export(out, "nemo", "to").exit_code == 0
    assert "The later correction wins." in Path("to/train.jsonl").read_text()


def test_edits_since_its_last_run_are_taken_in(out):
    unpack(2, "corrected")
    for name, old, new in (
        ("train.txt", "Another voice.", "A new edit."),
        ("val.txt", "Line 6 is hear.", "Line six."),
        ("untranscribed.txt", "|\n", "|Typed last.\n"),
    ):
        path = out / "filelists" / name
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    for _ in range(2):
        rerun()
        assert texts_by_source(out) == CORRECTED_TEXTS | {
            "max/0.wav": ["A new edit."],
            "zoe/6.wav": ["Line six."],
            "zoe/untold.wav": ["Typed words.", "Typed words.", "Typed last."],
        }


@pytest.mark.parametrize(("release", "case"), [(1, "vits"), (2, "upgraded")])
def test_an_output_that_release_1_began_reads_no_corpus_until_it_is_asked_to(release, case, out):
    def speakers():
        return {row["speaker"] for row in manifest(out) if row["source"] == "zoe/0.wav"}

    unpack(release, case)
    Path("raw/manifest.json").write_text('{"audio_filepath": "zoe/0.wav", "speaker": "new"}')
    result = audionorm.normalize("config.yaml", speaker={"by": "auto"})
    assert ("unused_metadata", "manifest.json") in found(result)
    assert "new" not in speakers()
    audionorm.normalize("config.yaml", corpus="auto", speaker={"by": "auto"})
    assert speakers() == {"new"}


@pytest.mark.parametrize("release", CASES)
def test_a_change_to_an_unused_setting_decodes_nothing(release):
    unpack(release, "generic")
    rerun(chunk={"pause_seconds": 2})


@pytest.mark.parametrize("release", CASES)
def test_held_clips_come_back_and_replaced_ones_go(release, out):
    unpack(release, "generic")
    assert rerun(duplicates="keep").totals["clips"] == 19
    assert audionorm.normalize("config.yaml", format="wav").details["decoded"] == 7
    assert list(out.rglob("*.flac")) == []


def test_a_new_source_leaves_the_others_as_they_are(out):
    unpack(2, "own_rates")
    rows = manifest(out)
    kit.write("raw/new.wav", kit.noise(8000), 8000)
    assert audionorm.normalize("config.yaml").details["decoded"] == 1
    assert_rows_keep([row for row in manifest(out) if row["source"] != "new.wav"], rows)


def test_an_out_of_date_list_that_holds_a_val_clip_is_not_fit(out):
    unpack(2, "corrected")
    listed = kit.lines(out / "filelists/train.txt")[0]
    rows = manifest(out)
    next(row for row in rows if row["id"] in listed)["split"] = "val"
    (out / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for command in (audionorm.verify, audionorm.audit):
        assert ("leakage", "train.txt") in found(command(out), severity="error")


def test_a_list_that_was_edited_again_after_release_2_is_not_fit(out):
    unpack(2, "corrected")
    path = out / "filelists/train.txt"
    path.write_text(path.read_text().replace("hair", "fair"))
    assert found(audionorm.verify(out), severity="error") == [("edited_list", "train.txt")]
