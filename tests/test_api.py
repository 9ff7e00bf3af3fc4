"""The Python functions, and the fields of what they return, as the manual shows them."""

from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import fill, noise, write

FINDING = """
    code severity path line message fix
"""
CLIP_ROW = """
    id path sample_rate num_samples duration source start_sample pad_samples gain_db peak_db
    rms_db sha256 split speaker text flags
"""
SOURCE_ROW = """
    source status reason message codec decoder downmix source_rate channels source_samples
    total_samples kept_samples unused clips flags
"""
RUN_TOTALS = """
    files ok dropped failed skipped input_seconds kept_seconds unused_seconds dropped_files
    skipped_files clips clip_seconds clip_bytes splits untranscribed speakers
"""
RUN_DETAILS = """
    output profile sample_rate clip_samples resampler resampler_reason
"""
PROBED = """
    path status reason message container codec sample_format sample_rate channels num_samples
    duration decoded peak_db flags
"""
EXPORTS = """
    mirror ljspeech piper hifigan nemo lhotse kaldi huggingface webdataset
"""


def missing(names, mapping):
    return [name for name in names.split() if name not in mapping]


def job(folder):
    """A config for four files with texts, one of which is held out."""
    for path in fill(folder / "raw", 4, 26000, 22050):
        path.with_suffix(".txt").write_text("some words.")
    return {"input": folder / "raw", "output": folder / "out", "split": {"val": 1}, "device": "cpu"}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return audionorm.normalize(job(tmp_path_factory.mktemp("api")))


@pytest.fixture
def output(result):
    return Path(result.details["output"])


def test_a_result(result):
    assert isinstance(result, audionorm.Result)
    assert result.command == "normalize"
    assert result.exit_code == 0
    assert result.findings == ()
    assert isinstance(result.notes, tuple)
    assert {isinstance(step, str) for step in result.next_steps} == {True}
    assert missing(RUN_TOTALS, result.totals) == []
    assert missing(f"{RUN_DETAILS} decoded reused report", result.details) == []


def test_a_result_as_a_dict(result):
    keys = f"command exit_code findings totals notes next_steps {RUN_DETAILS}"
    assert missing(keys, result.to_dict()) == []


def test_a_result_is_frozen(result):
    with pytest.raises(AttributeError):
        result.exit_code = 1


def test_a_dry_run_estimates_and_writes_nothing(tmp_path, out):
    result = audionorm.normalize(config=job(tmp_path), dry_run=True)
    assert result.totals["clips"] == 4
    assert result.details["dry_run"] is True
    assert result.details["free_bytes"] > result.details["new_bytes"] == 4 * (44 + 2 * 26000)
    assert not out.exists()


def test_a_shard_and_its_merge(tmp_path, out):
    assert audionorm.normalize(job(tmp_path), shard="0/1").details["shard"] == "0/1"
    assert audionorm.merge(output=out, prune=True).details["shards"] == 1


def test_the_rows_of_an_output(output):
    row = audionorm.read_manifest(output=output)[0]
    assert isinstance(row, audionorm.ClipRow)
    for name in CLIP_ROW.split():
        assert row[name] == getattr(row, name)
    assert audionorm.read_manifest(output / "manifest.jsonl")[0] == row
    assert missing(SOURCE_ROW, kit.sources(output)["f000.wav"]) == []


def test_a_clip_dataset(output):
    dataset = audionorm.ClipDataset(output=output, split="val")
    assert len(dataset) == 1
    assert dataset[0]["audio"].shape == (26000,)
    assert missing("id audio sample_rate text speaker", dataset[0]) == []


def test_verify(output):
    assert audionorm.verify(output=output, shard="0/1").totals["clips"] == 4


def test_report(output):
    assert audionorm.report(output=output).details["report"] == str(output / "report.html")


@pytest.mark.parametrize("name", EXPORTS.split())
def test_export(output, name):
    assert audionorm.export(output=output, format=name, to=name).totals["clips"] == 4


def test_probe_takes_paths_and_lists_of_them(raw):
    fill(raw, 2)
    fill("other", 1)
    files = audionorm.probe(raw, [raw / "f000.wav"], "other", quick=True).details["files"]
    assert len(files) == 3
    assert missing(PROBED, files[0]) == []


def test_init():
    assert "input:" in audionorm.init()
    for profile in ("vits", "samplernn", "paired"):
        assert f"profile: {profile}" in audionorm.init(profile=profile)


def test_audit_and_its_findings(raw):
    fill(raw, 4, 26000, 22050)
    write(raw / "stereo.wav", noise(26000, channels=2), 22050)
    result = audionorm.audit(raw, quick=True, report="audit.html", channels="mono")
    (finding,) = result.findings
    assert result.exit_code == 1
    assert isinstance(finding, audionorm.Finding)
    assert finding["code"] == finding.code == "channels"
    assert missing(FINDING, finding.to_dict()) == []
    assert Path("audit.html").exists()


@pytest.mark.parametrize(
    ("settings", "error", "exit_code"),
    [
        ({}, audionorm.ConfigError, 2),
        kit.full({"output": "out", "device": "cuda:99"}, audionorm.RunError, 4),
    ],
)
def test_the_exceptions(raw, settings, error, exit_code):
    fill(raw, 1)
    with pytest.raises(error) as raised:
        audionorm.normalize(input=raw, **settings)
    assert raised.value.exit_code == exit_code
    assert isinstance(raised.value, audionorm.AudionormError)
