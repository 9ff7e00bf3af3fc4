"""Settings for one input, conditions, caps, markup, and outputs that are read back."""

import json
from pathlib import Path

import pytest

import audionorm
from audionorm.core.markup import find_markup, strip_markup
from tests import kit
from tests.imitations import append
from tests.kit import fill, found, manifest, noise, sources, write

ROWS = [
    {
        "speaker": "Ann Lee",
        "text": 'She said "go".',
        "language": "de_DE",
        "age": 31,
        "mood": "calm",
        "start": "May",
    },
    {
        "speaker": "Ann Lee",
        "text": "Second, é.",
        "language": "German",
        "age": 31,
        "mood": "angry",
        "start": "June",
    },
    {
        "speaker": "007",
        "text": "Third.",
        "language": "en",
        "age": 8,
        "mood": "calm",
        "start": "May",
    },
    {
        "speaker": "7",
        "text": "Fourth.",
        "language": "en",
        "age": 60,
        "start": "May",
        "split": "test",
    },
]


@pytest.fixture
def labelled(raw):
    for index, row in enumerate(ROWS):
        write(raw / f"{index}.wav", noise(8000 * (index + 1), index))
        append(raw / "metadata.jsonl", json.dumps({"file_name": f"{index}.wav"} | row))


def labels(out, *keys):
    return sorted(json.dumps([row[key] for key in keys], sort_keys=True) for row in manifest(out))


def test_columns_reach_the_rows_and_cut_clips_inherit_them(labelled, out, run):
    run(chunk={"seconds": 0.5}, language="fr")
    second = [row for row in manifest(out) if row["source"] == "1.wav"]
    extra = {"age": 31, "mood": "angry", "start": "June"}
    assert [(row["extra"], row["language"], row["text"]) for row in second] == [
        (extra, "de", None)
    ] * 2
    assert len(set(audionorm.read_manifest(out))) == 10


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["duration < 1.5"], "01"),
        (["duration>=1", "extra.mood == calm"], "2"),
        (["extra.age > 9"], "013"),
        (["extra.mood != calm"], "13"),
        (["extra.mood == null"], "3"),
        (["speaker == 7"], "3"),
        (["speaker in ['Ann Lee', 007]", "language not in [de]"], "2"),
        (["text contains 'd \"'"], "0"),
    ],
)
def test_conditions(where, kept, labelled, out, run):
    run(filters={"where": where})
    assert "".join(row["source"][0] for row in manifest(out)) == kept
    assert {row["reason"] for row in sources(out).values() if row["status"] == "dropped"} == {
        "filtered"
    }


@pytest.mark.parametrize(
    ("condition", "problem"),
    [
        ("durration < 3", "Did you mean duration"),
        ("extra.gender == f", "extra.age, extra.mood"),
        ("duration < short", "not a number"),
        ("speaker == a or speaker == b", "one comparison"),
        ("__import__('os').mkdir('ran')", "an operator"),
    ],
)
def test_a_condition_that_cannot_hold_is_refused_before_any_work(
    condition, problem, labelled, out, run
):
    with pytest.raises(audionorm.ConfigError, match=problem):
        run(filters={"where": condition})
    assert not out.exists()


def test_a_cap_for_each_speaker_keeps_clips_with_text_and_decodes_nothing(raw, out, run):
    fill(raw / "ann", 6)[4].with_suffix(".txt").write_text("Some words.")
    fill(raw / "bo", 2, seed=9)
    run(speaker={"by": "folder"})
    assert run(speaker={"by": "folder", "max_seconds": 3.5}).details["decoded"] == 0
    kept = {row["source"] for row in manifest(out)}
    assert sorted(name[0] for name in kept) == list("aaabb")
    assert "ann/f004.wav" in kept
    run(speaker={"by": "folder", "max_seconds": 4})
    assert kept < {row["source"] for row in manifest(out)}


@pytest.mark.parametrize(
    ("text", "stripped"),
    [
        ("WE GO <COMMA> NOW <PERIOD>", "WE GO, NOW."),
        ("{NOISE} the(2) end <sil>", "the end"),
        ("We <i>go</i>ne [door slams], then (laughs) stay.", "We gone, then stay."),
        ("we <unk> go", None),
        ("We [inaudible 00:31] go.", None),
        ("#NAME?", None),
        ("[music]", None),
    ],
)
def test_markup_is_flagged_and_stripped_or_its_clip_dropped(text, stripped, raw, out, run):
    fill(raw, 2, 32000)
    append(raw / "metadata.csv", f"f000|{text}", "f001|If 1 < 2 (and it is), say *so*.")
    assert found(run()) == [("markup", "f000.wav")]
    assert manifest(out)[0]["flags"] == ["markup"]
    assert manifest(out)[0]["text"] == text
    assert found(run(text={"strip_markup": True}), "markup") == []
    assert [row["text"] for row in manifest(out)[:-1]] == ([stripped] if stripped else [])
    assert not stripped or (find_markup(stripped), strip_markup(stripped)) == (None, stripped)


def test_replacements_from_a_config(raw, out):
    fill(raw, 1)[0].with_suffix(".txt").write_text("Mr. X, um, 007 <unk>")
    Path("c.yaml").write_text(r"""text:
  strip_markup: true
  replace: [['Mr\. (\w)', 'Mister \1'], [' um,', ''], [007, 1.50], [<unk>, null]]
""")
    audionorm.normalize("c.yaml", input=raw, output=out)
    assert manifest(out)[0]["text"] == "Mister X, 1.50"
    for wrong in ([["a", r"\2"]], ["a", "b"], [["(", ""]]):
        with pytest.raises(audionorm.ConfigError, match=r"text\.replace"):
            audionorm.normalize(input=raw, output=out, text={"replace": wrong})


def test_each_input_has_its_own_settings_and_only_its_own_are_decoded_again(out, run):
    fill("a/wavs", 4, 32000)
    fill("b/wavs", 4, 32000, seed=9)
    append("b.txt", *(f"f00{index}|bo|Words of b, {index}." for index in range(4)))
    second = {
        "path": "b/wavs",
        "name": "b",
        "language": "fi",
        "text": {"file": "b.txt"},
        "split": {"val": 1},
    }
    inputs = [{"path": "a/wavs", "name": "a"}, second | {"chunk": {"mode": "none"}}]
    assert found(run(input=inputs, chunk={"seconds": 1})) == []
    seen = [
        (r["extra"]["input"], r["duration"], r["language"], r["speaker"], r["split"])
        for r in manifest(out)
    ]
    assert sorted(seen) == [("a", 1, None, None, "train")] * 8 + [
        ("b", 2, "fi", "b_bo", split) for split in ("train",) * 3 + ("val",)
    ]
    inputs[0]["loudness"] = {"peak_db": -1}
    assert run(input=inputs, chunk={"seconds": 1}).details["decoded"] == 4
    assert (
        json.loads((out / "dataset.json").read_text())["settings"]["input"][1]["language"] == "fi"
    )
    assert audionorm.verify(out).exit_code == 0


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"path": "raw", "sample_rate": 8000}, "one for all inputs"),
        ({"name": "x"}, "the key `path`"),
        ({"path": "raw", "chunk": {"mode": "fixed"}}, "For the input .*raw"),
    ],
)
def test_a_wrong_entry_is_named(entry, problem, run):
    with pytest.raises(audionorm.ConfigError, match=problem):
        run(input=[entry])


def test_one_list_for_the_run_serves_inputs_with_settings_of_their_own(out, run):
    fill("a", 1)
    fill("b", 1, seed=9)
    append("all.txt", "a/f000.wav|Ann|One.", "b/f000.wav|Ann|Two.")
    result = run(input=["a", {"path": "b", "trim": True}], text={"file": "all.txt"})
    assert found(result) == [("speaker_id", "a")]
    assert labels(out, "speaker", "text") == ['["Ann", "One."]', '["Ann", "Two."]']


def test_names_that_differ_only_in_case_are_reported_until_they_are_one(raw, out, run):
    fill(raw, 2)
    append(raw / "metadata.csv", "f000|Ann|One.", "f001|ANN|Two.")
    (finding,) = run().findings
    assert found(audionorm.audit(raw)) == [("speaker_id", "raw")]
    result = run(speaker={"aliases": json.loads(finding.fix.partition("aliases: ")[2][:-1])})
    assert found(result) == []
    assert result.totals["speakers"] == 1


def test_outputs_are_joined_whole(labelled, raw, out, run):
    run(split={"val": 1})
    append(
        out / "corrections.jsonl", json.dumps({"clip": manifest(out)[0]["id"], "text": "Mended."})
    )
    run(split={"val": 1})
    fill("more", 2, seed=20)
    run(input="more", output="second")
    run(input=[out, "second"], output="joined")
    keys = "sha256", "text", "speaker", "split", "language", "extra", "text_source"
    assert labels("joined", *keys) == sorted(labels(out, *keys) + labels("second", *keys))
    run(input=out / "clips", output="clips-only")
    assert labels("clips-only", *keys) == labels(out, *keys)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("nemo", "text speaker split language extra labels"),
        ("lhotse", "text speaker split language extra"),
        ("huggingface", "text speaker split language extra labels"),
        ("kaldi", "text speaker split language"),
        ("piper", "text speaker"),
        ("hifigan", "text split"),
        ("ljspeech", "text"),
    ],
)
def test_an_export_reads_back_with_all_that_its_format_holds(name, keys, labelled, out, run):
    if name == "ljspeech":  # It refuses several speakers.
        run(split={"val": 1}, speaker={"by": "none"})
    else:
        run(split={"val": 1, "by": "speaker"})
    audionorm.export(out, name, name)
    assert found(run(input=name, output="again")) == []
    assert _read_back("again", keys) == _read_back(out, keys)


def _read_back(out, keys):
    """The values of each clip. An export's own columns of labels also stay in `extra`."""
    values = {}
    for row in manifest(out):
        row["extra"] = {name: value for name, value in row["extra"].items() if "label" not in name}
        values[row["sha256"]] = [row[key] for key in keys.split()]
    return values


def test_a_kaldi_export_without_speakers_reads_back_without(raw, out, run):
    fill(raw, 2)
    run()
    audionorm.export(out, "kaldi", "kaldi")
    assert run(input="kaldi", output="again").totals["speakers"] == 0


def test_an_explicit_way_of_cutting_is_obeyed_for_transcribed_files(raw, out, run):
    sound = noise(110250)
    sound[40000:70000] = 0
    write(raw / "a.wav", sound, 22050).with_suffix(".txt").write_text("First part. Second part.")
    assert ("no_text", "a.wav") in found(run(profile="vits", chunk={"mode": "silence"}))
    assert len(kit.lines(out / "filelists/untranscribed.txt")) == 2


def test_texts_of_one_word_read_back_from_an_export(raw, out, run):
    words = ["one", "two", "three", "four"]
    kit.fill(raw, 4, name="f{}.wav")
    rows = [f"f{index}.wav|{word}\n" for index, word in enumerate(words)]
    (raw / "metadata.csv").write_text("".join(rows))
    run(split={"val": 1})
    audionorm.export(out, "vits", "vits")
    run(input="vits", output="again")
    assert {row["text"] for row in kit.manifest("again")} == set(words)
