"""The index gives the same answers from a disk as from memory, and holds nothing but copies."""

import gzip
import io
import json
import os
import pickle
import shutil
import tracemalloc
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import audionorm
from audionorm.core import disk_table, index, spool
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.core.text_files import read_lines, read_text
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.pipeline.opening import open_inputs, prepare
from audionorm.targets.settings import load_settings
from audionorm.workers import make_executor
from tests import kit
from tests.kit import fill, manifest, snapshot

NAMES = st.text("a/\0é\udce9\uffff😀", max_size=3)


def messages(result):
    return [finding.message for finding in result.findings]


@given(st.lists(st.tuples(NAMES, NAMES), max_size=30), st.integers(0, 5), NAMES, st.integers(1, 9))
def test_a_table_is_a_sorted_dict_of_lists(entries, in_memory, other_key, every):
    table, model = index.Table(AudioRef), defaultdict(list)
    with (
        patch.multiple(index, IN_MEMORY=in_memory, _BUFFER_BYTES=600),
        patch.multiple(disk_table, _PAGE_ROWS=2, _MOST_RUNS=3),
    ):
        for position, (key, path) in enumerate(entries):
            table.add(key, AudioRef(path=path))
            model[key].append(AudioRef(path=path))
            if position % every == 0:
                assert table.last(key) == model[key][-1]
    assert list(table.groups()) == sorted(model.items())
    assert list(table) == [value for key in sorted(model) for value in model[key]]
    assert list(table.keys()) == sorted(model)
    assert len(table) == len(entries)
    assert (other_key in table) == (other_key in model)
    for key in {other_key, *model}:
        assert table.get(key) == model[key]
        assert table.get(key, 2) == model[key][:2]


@given(st.lists(st.tuples(st.integers(0, 12), st.booleans()), max_size=40), st.integers(1, 5))
def test_lookups_in_key_order_see_every_row_so_far(steps, page):
    table, model = index.Table(int), defaultdict(list)
    keys = [f"{number:02d}" for number in range(13)]
    with patch.object(index, "IN_MEMORY", 0), patch.object(disk_table, "_PAGE_ROWS", page):
        for value, (number, then_look) in enumerate(steps):
            table.add(keys[number], value)
            model[keys[number]].append(value)
            if then_look:
                wanted = [model[key] for key in keys[number:]]
                assert [table.get(key) for key in keys[number:]] == wanted


def test_a_pass_over_a_table_on_disk_outlasts_a_merge(monkeypatch):
    monkeypatch.setattr(index, "IN_MEMORY", 1)
    table, seen = index.Table(int), []
    for number in range(200):
        table.add(f"{number:03d}", number)
    for number in table:
        seen.append(table.get(f"{number:03d}")[0])
        table.add("", number)
    assert seen == list(range(200))


@kit.needs_linux
@pytest.mark.parametrize("profile", ["vits", "paired"])
def test_a_run_whose_tables_are_all_on_disk_gives_the_same_output(
    raw, out, tmp_path, monkeypatch, profile
):
    for number, speaker in enumerate(("ann", "bo", os.fsdecode(b"caf\xe9"))):
        fill(raw / speaker, 4, 30000, 22050, seed=10 * number)
    shutil.copy(raw / "ann/f000.wav", raw / "bo/copy.wav")
    (raw / "ann/bad.wav").touch()
    (raw / "ann/metadata.csv").write_text("f000|One.\nf001|Two.\nabsent|Three.\n")
    (raw / "bo/f000.txt").write_text("Beside it.")
    (raw / "bo/f001.srt").write_text("1\n00:00:00,100 --> 00:00:01,001\nA cue.\n")
    settings = {"profile": profile, "speaker": {"by": "folder"}, "max_failed": 1, "input": raw}
    settings |= {"trainer": {"batch_size": 2}, "split": {"assign": {"test": "f003.wav"}}}
    settings["speech"] = {"sentences": False}
    if profile == "paired":
        shutil.copytree(raw, "clean", ignore=shutil.ignore_patterns("f002.wav"))
        settings |= {"input": None, "pairs": {"noisy": raw, "clean": "clean"}}
    audionorm.normalize(settings, output="memory")
    Path("drop.txt").write_text(manifest("memory")[-1]["id"])
    wanted = audionorm.normalize(settings, output="memory", drop_list="drop.txt")

    monkeypatch.setattr(index, "IN_MEMORY", 0)
    audionorm.normalize(settings, output=out)
    result = audionorm.normalize(settings, output=out, drop_list="drop.txt")
    assert snapshot(out) == snapshot(tmp_path / "memory")
    assert result.exit_code == 0
    assert result.totals == wanted.totals
    assert messages(result) == messages(wanted)
    assert result.details["decoded"] == 1  # The file that fails.


def test_the_plan_holds_no_source_in_memory(raw, monkeypatch):
    monkeypatch.setattr(index, "IN_MEMORY", 50)
    held = []
    for folders in (2, 2, 22):  # The first round imports what is needed.
        for number in range(100 * folders):
            (raw / f"{number // 100}").mkdir(exist_ok=True)
            (raw / f"{number // 100}/{number}.wav").touch()
        settings = load_settings({"input": raw, "output": "out"})
        tracemalloc.start()
        with open_inputs(settings.config) as fs:
            plan = prepare(fs, settings)[0]
        held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert len(plan.sources) == 100 * folders
    assert (held[2] - held[1]) / 2000 < 50  # Bytes for each source. One record takes over 300.


@given(st.lists(st.integers(), max_size=20), st.integers(1, 6), st.slices(20))
def test_a_spool_is_a_list(values, page, part):
    with patch.object(spool, "PAGE", page):
        held = spool.Spool(values)
        assert list(held) == values
        assert len(held) == len(values)
        assert held[part] == tuple(values[part])
        assert held == pickle.loads(pickle.dumps(held)) == tuple(values)


def test_many_findings_are_capped_in_dataset_json_and_whole_everywhere_else(
    raw, out, run, monkeypatch
):
    fill(raw, 1, 800)
    for number in range(130):
        shutil.copy(raw / "f000.wav", raw / f"twin{number}.wav")
    wanted = audionorm.audit(raw).to_dict()["findings"]
    monkeypatch.setattr(spool, "PAGE", 7)
    monkeypatch.setattr(index, "IN_MEMORY", 7)
    assert audionorm.audit(raw).to_dict()["findings"] == wanted
    result = run()
    described = json.loads((out / "dataset.json").read_text())
    assert len(described["findings"]) == 100
    assert described["finding_counts"] == {"warning": {"duplicate": 130}}
    assert kit.json_lines(out / "findings.jsonl") == result.to_dict()["findings"]
    assert len(pickle.loads(pickle.dumps(result)).findings) == len(wanted) == 130
    page = (out / "report.html").read_bytes()
    audionorm.report(out)
    assert (out / "report.html").read_bytes() == page


_LONG_LISTS = {
    "metadata.csv": "{0}|{1}",
    "train.tsv": "{0}.wav\t{1}",
    "typed.csv": "{0}.wav,{1}, and more",
    "keyed.txt": "{0} {1}",
    "manifest.json": '{{"audio_filepath": "{0}.wav", "text": "{1}"}}',
    "talks.stm": "talk 1 ann {0} {0}.5 {1}",
    "text": "{0} {1}",
}


@pytest.mark.parametrize(
    "name",
    [
        "manifest.json",
        "vits",
        *map(
            kit.full,
            ("metadata.csv", "train.tsv", "typed.csv", "keyed.txt", "talks.stm", "text", "piper"),
        ),
    ],
)
def test_a_long_list_is_never_in_memory_as_a_whole(name, monkeypatch):
    monkeypatch.setattr(spool, "PAGE", 100)
    monkeypatch.setattr(index, "IN_MEMORY", 100)
    monkeypatch.setattr("audionorm.metadata.lists.delimited._SAMPLE", 50)
    text, peaks = " ".join(["Some words of a long sentence"] * 20), []
    Path("a.wav").touch()
    for count in (10, 2000, 2600):  # The first round imports what is needed.
        if name in _LONG_LISTS:
            rows = (_LONG_LISTS[name].format(number, text) for number in range(count))
        else:
            rows = [f"a.wav|{text}"] * count
        Path(name).write_text("\n".join(rows))
        if name == "text":
            Path("wav.scp").write_text(
                "".join(f"{number} {number}.wav\n" for number in range(count))
            )
        profile = None if name in _LONG_LISTS else load_settings({"profile": name}).target
        tracemalloc.start()
        read = profile.read_list(name) if profile else open_list(ListFile(path=name))
        assert sum(row.text.startswith(text) for row in read.rows) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 600 < len(text) / 4


@given(
    st.lists(st.sampled_from(["a", "é", "\n", "\r", "\ufeff", "\x1a", " "]), max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]),
    st.sampled_from([0, 2**16 - 3]),
    st.booleans(),
)
def test_a_list_read_by_lines_is_the_same_as_read_at_once(marks, encoding, lead, packed):
    data = ("x" * lead + "".join(marks)).encode(encoding, "ignore")
    path = "list.gz" if packed else "list"
    Path(path).write_bytes(gzip.compress(data) if packed else data)
    wanted = io.StringIO(read_text(path, "cp1252"), newline="\n")
    assert list(read_lines(path, "cp1252")) == [line.removesuffix("\n") for line in wanted]


@kit.needs_linux
@pytest.mark.parametrize("command", [("normalize", "-o", "out", "-i"), ("audit",)])
def test_a_full_temporary_folder_stops_the_run_and_is_not_blamed_on_the_list(raw, command):
    import resource

    fill(raw, 1)
    (raw / "metadata.csv").write_text("f000|Some words.\n" + "\n" * 3 * spool.PAGE)
    done = kit.cli(
        *command, raw, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert done.returncode == 4, done.stderr
    assert "set TMPDIR" in " ".join(done.stderr.split())
    assert "Exception" not in done.stderr


def test_recordings_with_many_rows_travel_in_small_batches():
    source = Source(files=(AudioRef(path="a.wav", size=1),), segments=(Segment(),) * 500)
    with make_executor(1, 10, [1]) as executor:
        batches = executor.map(id, [source] * 40, lambda *_: None, total_size=10**6)
        assert [len(batch) for batch in batches] == [4] * 10
