"""`verify`, `audit` and `export` hold an output to the same rules."""

import pytest

import audionorm
from tests.kit import fill, found


@pytest.mark.parametrize("command", [audionorm.verify, audionorm.audit])
def test_a_manifest_that_has_lost_a_row_is_not_fit(raw, out, run, command):
    fill(raw, 2)
    run()
    manifest = out / "manifest.jsonl"
    manifest.write_bytes(manifest.read_bytes().splitlines(keepends=True)[0])
    assert found(command(out), severity="error") == [("incomplete", "manifest.jsonl")]


@pytest.mark.full
def test_an_export_refuses_the_sample_format_that_the_profile_refuses(raw, out, run):
    for path in fill(raw, 3, 32000):
        path.with_suffix(".txt").write_text("Some words here.")
    with pytest.raises(audionorm.ConfigError, match="Use int16 or int24"):
        run(profile="coqui", sample_format="float32")
    run(sample_format="float32")
    result = audionorm.export(out, "coqui", "to")
    assert found(result, severity="error") == [("sample_format", "out")]
