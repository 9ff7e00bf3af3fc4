"""The review's server, without a browser."""

import io
import json
import shutil
import unicodedata
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.cli.review.answers import Answers
from audionorm.cli.review.edits import Change, Edit, RefusedError
from audionorm.cli.review.recognized import differences
from audionorm.cli.review.session import Session, finish_apply
from audionorm.store import Output
from tests import kit
from tests.cli.reviewing import corrections, listed, request, serving
from tests.kit import fill, lines, manifest, noise, write


def answers_for(output):
    return Answers(Session(Output(output)))


def selected(output, **query):
    """The records of the clips that pass some filters, in their order."""
    answers = answers_for(output)
    order = answers.order(query, b"")["order"]
    records = answers.records({"positions": str(order)}, b"")["records"]
    by_position = {record["position"]: record for record in records}
    return [by_position[position] for position in order]


def edit_first_row(output, new_text):
    """Change a text in train.txt. Returns the clip's id and its old text."""
    train = output / "filelists/train.txt"
    path, _, old_text = lines(train)[0].split("|")
    train.write_text(train.read_text().replace(old_text, new_text))
    return Path(path).stem, old_text


def test_a_change_wins_over_an_older_edit_of_a_list_once_that_was_shown(voice):
    session = Session(Output(voice))
    session.save(Edit(manifest(voice)[-1]["id"], {}))
    clip, old_text = edit_first_row(voice, "A first guess.")
    with pytest.raises(RefusedError, match="A first guess"):
        session.save(Edit(clip, {"text": "What I heard."}, {"text": old_text}))
    session.save(Edit(clip, {"text": "What I heard."}, {"text": "A first guess."}))
    session.apply()
    assert listed(voice)[clip][1] == "What I heard."


def test_nothing_is_saved_while_an_edited_list_cannot_be_read(voice):
    clip, _ = edit_first_row(voice, "A first guess.\nnew.wav|0|Not a clip.")
    with pytest.raises(audionorm.ConfigError, match=r"train\.txt, line 2"):
        Session(Output(voice)).save(Edit(clip, {"drop": True}))
    assert corrections(voice) == []


def test_apply_says_where_an_edited_trainer_config_is_kept(voice, run):
    run(profile="coqui", speaker={"by": "folder"}, trainer={"batch_size": 2})
    config = voice / "filelists/config.json"
    config.write_text(config.read_text() + "\n")
    groups = answers_for(voice).apply()["findings"]
    [backup] = voice.glob("backups/*")
    assert any(str(backup) in group["first"][0].message + group["first"][0].fix for group in groups)


def test_the_next_review_finishes_an_apply_that_was_cut_off(voice, monkeypatch):
    def cut_off(output, _):
        output.mark_unfinished("run")
        raise KeyboardInterrupt

    clip, session = manifest(voice)[0]["id"], Session(Output(voice))
    session.save(Edit(clip, {"drop": True}))
    with monkeypatch.context() as patch:
        patch.setattr("audionorm.pipeline.run_again", cut_off)
        with pytest.raises(KeyboardInterrupt):
            session.apply()
    finish_apply(Output(voice))
    assert [record["id"] for record in selected(voice, status="dropped")] == [clip]


def test_an_edit_that_comes_twice_is_saved_once_also_by_another_server(voice):
    clip = manifest(voice)[0]["id"]
    first, second = Session(Output(voice)), Session(Output(voice))
    drop = Edit(clip, {"drop": True}, {"drop": None}, id="1")
    second.save(drop)
    second.save(Edit(clip, {"drop": None}, {"drop": True}, id="2", undoes="1"))
    first.save(drop)
    assert corrections(voice) == []


def test_an_undo_that_is_not_of_the_last_row_adds_a_row(voice):
    one, other = (row["id"] for row in manifest(voice)[:2])
    session = Session(Output(voice))
    session.save(Edit(one, {"drop": True}, id="1"))
    session.save(Edit(other, {"drop": True}, id="2"))
    session.save(Edit(one, {"drop": None}, id="3", undoes="1"))
    session.apply()
    assert {one, other} & listed(voice).keys() == {one}


def test_a_join_is_saved_whole_or_not_at_all(voice):
    one, other = (row["id"] for row in manifest(voice)[:2])
    session = Session(Output(voice))
    session.save(Edit(other, {"drop": False}))
    stale = Change(other, {"drop": True}, {"drop": None})
    with pytest.raises(RefusedError, match="kept elsewhere"):
        session.save(Edit(one, {"cuts": [{"start": 0, "end": 1}]}, joined=[stale]))
    assert corrections(voice) == [{"clip": other, "drop": False}]


def test_a_save_reads_little_of_a_long_file_of_corrections(voice):
    clip = manifest(voice)[0]["id"]
    path = voice / "corrections.jsonl"
    path.write_text(2000 * (json.dumps({"clip": clip, "text": "Old words."}) + "\n"))
    answers = answers_for(voice)
    answers.save({}, json.dumps({"clip": clip, "labels": {"text": "First."}}).encode())

    def bytes_moved():
        counts = dict(line.split(": ") for line in lines("/proc/thread-self/io"))
        return int(counts["rchar"]) + int(counts["wchar"])

    if not Path("/proc/thread-self/io").exists():
        pytest.skip("the system does not count what a thread reads")
    before = bytes_moved()
    answers.save({}, json.dumps({"clip": clip, "labels": {"text": "Second."}}).encode())
    assert bytes_moved() - before < path.stat().st_size / 4


@pytest.fixture
def mixed(raw, out):
    """Five clips: one waits for its tag, one has no text, and a filter drops one."""
    texts = ["Some words.", "Un café noir.", "Some <unk> words.", None, "Too brief."]
    for number, text in enumerate(texts):
        path = write(raw / f"{number}.wav", noise(22050 if number == 4 else 33000, number), 22050)
        if text:
            path.with_suffix(".txt").write_text(text, "utf-8")
    filters = {"where": ["duration > 1.2"]}
    audionorm.normalize(input=raw, output=out, profile="vits", filters=filters, workers=1)
    return out


def test_clips_that_wait_come_first_and_dropped_ones_last_and_all_are_searched(mixed):
    def sources(**query):
        return [record["source"] for record in selected(mixed, **query)]

    assert sources() == ["3.wav", "2.wav", "0.wav", "1.wav", "4.wav"]
    assert sources(status="waiting") == ["3.wav", "2.wav"]
    assert sources(status="dropped") == sources(flag="filtered") == ["4.wav"]
    assert sources(filter="BRIEF") == ["4.wav"]
    assert sources(filter=unicodedata.normalize("NFD", "CAFÉ")) == ["1.wav"]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("Plain words.", {}),
        ("Far too many words. " * 20, {}),
        ("Some [cough] words.", {}),
        kit.full("Some [cough] words.", {"filters": {"drop": ["markup"]}}),
        kit.full("Some <unk> words.", {"text": {"strip_markup": True}}),
        kit.full("Some [cough] words.", {"text": {"strip_markup": True}}),
        kit.full("...", {}),
        kit.full("", {}),
    ],
)
def test_the_objection_to_a_text_foretells_the_run(text, settings, raw, out, run):
    for path in fill(raw, 2, 33000, 22050):
        path.with_suffix(".txt").write_text("Some words.")
    run(profile="vits", workers=1, **settings)
    clip, answers = manifest(out)[0]["id"], answers_for(out)
    parts = json.dumps([{"start": 0, "end": 33000 / 22050, "text": text}]).encode()
    [objections] = answers.check({"clip": clip}, parts)["objections"]
    answers.save({}, json.dumps({"clip": clip, "labels": {"text": text}}).encode())
    answers.apply()
    is_listed = any(clip in path.read_text() for path in out.glob("filelists/[tv][ra]*.txt"))
    assert any(objection.keeps_out for objection in objections) != is_listed


def test_strangers_and_paths_outside_are_refused(voice, raw):
    rows = manifest(voice)
    (voice / rows[1]["path"]).unlink()
    (voice / rows[1]["path"]).symlink_to(next(raw.rglob("*.txt")))
    change = {"clip": rows[0]["id"], "labels": {"drop": True}, "was": {}}
    with serving(voice) as server:
        address, audio = server.address, f"/audio?clip={rows[0]['id']}"
        assert request(address, audio) == (200, (voice / rows[0]["path"]).read_bytes())
        for path, body in (("/", None), (audio, None), ("/save", change), ("/apply", {})):
            for wrong in (
                {"token": ""},
                {"token": "token=%C3%A9"},
                {"Host": "a.example"},
                {"Origin": "http://a.example"},
            ):
                assert request(address, path, body, **wrong)[0] == 403
        assert request(address, "/page/wrong/main.js", token="")[0] == 403
        for path in (
            "/audio?clip=../dataset.json",
            "/../dataset.json",
            "/dataset.json",
            f"/audio?clip={rows[1]['id']}",
            f"{audio}&start=2&end=1",
        ):
            assert request(address, path)[0] == 404
        for labels in ({"path": "x"}, {"text": 5}, {"cuts": [{"start": 2, "end": 1}]}):
            assert request(address, "/save", change | {"labels": labels})[0] == 409
        busy = kit.cli("review", voice, "--port", urlsplit(address).port)
        assert busy.returncode == 4
        assert "Leave out --port" in busy.stderr
    assert corrections(voice) == []


def test_a_clip_in_its_source_and_the_order_of_doubt(raw, out, run):
    samples = soundfile.read(write(raw / "long.flac", noise(80000)), dtype="int16")[0]
    write(raw / "zloud.wav", kit.tone(1, level=3))
    run(chunk={"seconds": 1})
    rows, answers = manifest(out), answers_for(out)

    def heard(start, end):
        wav = answers.audio({"clip": rows[2]["id"], "start": start, "end": end}, b"").content
        return soundfile.read(io.BytesIO(wav), dtype="int16")[0]

    def order(**query):
        return answers.order(query, b"")["order"]

    assert np.array_equal(heard("1", "4"), samples[16000:64000])
    quietest_first = sorted(range(6), key=lambda position: rows[position]["rms_db"])
    assert order() == [5, 0, 1, 2, 3, 4]
    assert order(sort="rms_db") == quietest_first
    assert order(sort="-rms_db")[0] == quietest_first[-1]
    assert order(sort="source") == [0, 1, 2, 3, 4, 5]
    assert order(flag="clipping") == [5]
    assert order(source="long.flac", status="unreviewed") == [0, 1, 2, 3, 4]

    shutil.rmtree(raw)
    assert np.array_equal(heard("2.25", "2.5"), samples[36000:40000])
    with pytest.raises(audionorm.AudionormError, match="source is gone"):
        heard("1", "4")
    with pytest.raises(audionorm.ConfigError, match="Your changes are saved"):
        answers.apply()
    assert audionorm.verify(out).exit_code == 0


def test_differences_go_by_words_or_by_characters():
    assert differences("The cat, it sat.", "THE BAT IT SAT") == [
        ("same", "THE "),
        ("text", "cat, "),
        ("heard", "BAT "),
        ("same", "IT SAT "),
    ]
    assert differences("今日は雨。", "今日は飴") == [
        ("same", "今日は"),
        ("text", "雨"),
        ("heard", "飴 "),
    ]
