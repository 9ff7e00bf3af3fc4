"""Which text reaches which clip."""

from pathlib import Path

from tests.kit import fill, found, manifest, noise, sources, write


def test_text_is_found_unasked_and_what_is_left_over_is_reported(raw, out, run):
    for seed, name in enumerate(
        ["wavs/a", "wavs/b", "wavs/c", "wavs/d", "set2/wavs/a", "x/e", "y/e"]
    ):
        write(raw / f"{name}.wav", noise(16000, seed))
    (raw / "metadata.csv").write_text("a|from the list\nzz|no audio\ne|which one\n")
    (raw / "set2/metadata.csv").write_text("a|from the other list\n")
    (raw / "wavs/b.TXT").write_text("beside\r\nit\r\n", "utf-16")
    (raw / "wavs/c.lab").write_text("a label")
    result = run(text={"required": True})
    assert {row["source"]: row["text"] for row in manifest(out)} == {
        "wavs/a.wav": "from the list",
        "set2/wavs/a.wav": "from the other list",
        "wavs/b.wav": "beside it",
        "wavs/c.wav": "a label",
    }
    assert [(finding.code, finding.line) for finding in result.findings[:2]] == [
        ("bad_row", 3),
        ("missing", 2),
    ]
    assert found(result, "no_text") == [
        ("no_text", "d.wav"),
        ("no_text", "e.wav"),
        ("no_text", "e.wav"),
    ]
    assert sources(out)["wavs/d.wav"]["reason"] == "no_text"
    assert sources(out)["wavs/d.wav"]["codec"] is None


def test_a_cut_file_does_not_pass_its_transcript_to_its_clips(raw, out, run):
    fill(raw, 1, 32000)
    (raw / "f000.txt").write_text("all of it")
    assert found(run(chunk={"seconds": 1})) == [("no_text", "f000.wav")]
    assert [row["text"] for row in manifest(out)] == [None, None]
    run(profile="vits", chunk={"seconds": 1})
    assert [row["text"] for row in manifest(out)] == ["all of it"]


def test_a_row_without_its_audio_does_not_pass_to_a_namesake(raw, out, run):
    for seed, name in enumerate(["b/001", "bob/002"]):
        write(raw / f"{name}.wav", noise(16000, seed))
    write(raw / "a/003.wav", noise(16000, 3))
    for folder in "ab":
        (raw / folder / "metadata.csv").write_text(f"001|text of {folder}\n")
    (raw / "bob/002.txt").write_text("his own")
    Path("list.txt").write_text("ann/002.wav|ann|hers\n")
    result = run(text={"file": "list.txt"})
    assert [(row["text"], row["speaker"]) for row in manifest(out)] == [
        ("text of b", None),
        ("his own", None),
        (None, None),
    ]
    assert result.findings[0].code == "unused_metadata"
    assert result.findings[0].path == str(raw / "a/metadata.csv")


def test_salvaged_audio_does_not_get_the_whole_transcript(raw, out, run):
    (path,) = fill(raw, 1, 64000)
    path.with_suffix(".txt").write_text("all that was said")
    path.write_bytes(path.read_bytes()[:50000])
    assert ("no_text", "f000.wav") in found(run(on_damage="salvage"))
    assert manifest(out)[0]["text"] is None


def test_a_text_as_a_printed_page_has_it(raw, out, run):
    page = "A well-known typo-\ngraphy is in\n\n17\n\ncasting, and well-\nknown in\n1465\ntoo."
    write(raw / "a.wav", noise(80000)).with_suffix(".txt").write_text(page)
    run()
    assert (
        manifest(out)[0]["text"]
        == "A well-known typography is in casting, and well-known in 1465 too."
    )
