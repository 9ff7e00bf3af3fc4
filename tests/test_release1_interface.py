"""Every public function, flag and setting of release 1. Add to this file, and take nothing away."""

import json
from pathlib import Path

import pytest

import audionorm
from audionorm.cli.main import main
from tests import kit
from tests.kit import fill, manifest, noise, write

FINDING = ["code", "severity", "path", "line", "message", "fix"]
CLIP_ROW = [
    "id", "path", "sample_rate", "num_samples", "duration", "source", "start_sample", "pad_samples",
    "gain_db", "peak_db", "rms_db", "sha256", "split", "speaker", "text", "flags",
]  # fmt: skip
SOURCE_ROW = [
    "source", "status", "reason", "message", "codec", "decoder", "downmix", "source_rate",
    "channels", "source_samples", "total_samples", "kept_samples", "unused", "clips", "flags",
]  # fmt: skip
RUN_TOTALS = [
    "files", "ok", "dropped", "failed", "skipped", "input_seconds", "kept_seconds",
    "unused_seconds", "dropped_files", "skipped_files", "clips", "clip_seconds", "clip_bytes",
    "splits", "untranscribed", "speakers",
]  # fmt: skip
RUN_DETAILS = ["output", "profile", "sample_rate", "clip_samples", "resampler", "resampler_reason"]
PROBED = [
    "path", "status", "reason", "message", "container", "codec", "sample_format", "sample_rate",
    "channels", "num_samples", "duration", "decoded", "peak_db", "flags",
]  # fmt: skip
EXPORTS = [
    "mirror", "ljspeech", "piper", "hifigan", "nemo", "lhotse", "kaldi", "huggingface",
    "webdataset",
]  # fmt: skip
CODES = [
    "unreadable", "damaged", "missing", "not_audio", "channels", "sample_rate", "sample_format",
    "too_short", "too_long", "unequal_length", "length_multiple", "silent", "clipping",
    "low_bandwidth", "dc_offset", "checksum", "stray_file", "stale_cache", "bad_name",
    "name_collision", "duplicate", "leakage", "pair_mismatch", "bad_row", "no_text", "text_length",
    "text_rate", "symbols", "speaker_id", "edited_list", "no_clips", "too_few_clips",
    "partial_batch", "empty_bucket", "incomplete", "low_yield",
]  # fmt: skip

# Runs that between them give every setting, and every word that a setting takes.
RUNS = {
    "fixed": {
        "profile": "generic", "include": ["*.wav"], "exclude": ["nothing"], "sample_rate": 8000,
        "format": "flac", "layout": "hashed", "track": 0, "downmix": "mean", "chunk.mode": "fixed",
        "chunk.seconds": 0.5, "chunk.overlap_seconds": 0.1, "chunk.tail": "pad",
        "chunk.min_seconds": 0.1, "chunk.max_seconds": 2, "chunk.multiple_of": 8, "trim": True,
        "loudness.lufs": -23, "loudness.peak_db": -1, "loudness.scope": "source",
        "loudness.max_gain_db": 20, "filters.min_peak_db": -70, "duplicates": "drop",
        "filters.drop": ["clipping", "low_bandwidth", "dc_offset", "text_rate", "forced_cut"],
        "on_damage": "salvage", "split.val": 0.2, "split.test": 1, "split.by": "clip",
        "split.seed": 3, "trainer.batch_size": 2, "trainer.drop_last": True, "ignore": CODES,
        "device": "cpu", "resampler": "soxr", "decoder": "auto", "workers": 2, "scheduler": None,
        "timeout_seconds": 60, "max_failed": 0.5, "prune": True, "durable": True, "report": False,
    },
    "lists": {
        "input_list": "names.txt", "drop_list": "drop.txt", "text.file": ["list.txt"],
        "text.suffix": ".lab", "text.key": r"(f\d+)", "text.required": True, "text.cleaned": True,
        "text.columns": ["path", "skip", "speaker", "text"], "text.encoding": "cp1252",
        "speaker.by": "auto", "speaker.pattern": "(f)", "speaker.aliases": {"Ann": "ann"},
        "speaker.names": ["ann", "bo"], "layout": "speaker", "split.by": "speaker",
        "split.assign": {"val": ["f000.wav"]}, "chunk.mode": "none", "downmix": 0, "format": "wav",
        "loudness.scope": "clip", "duplicates": "keep", "on_damage": "fail", "workers": "auto",
    },
    "silence": {
        "chunk.mode": "silence", "chunk.margin_seconds": 0.05, "chunk.pause_seconds": 0.2,
        "speaker.by": "none", "split.by": "source", "downmix": "auto", "track": "eng",
        "layout": "flat", "resampler": "auto", "chunk.tail": "drop",
    },
    "cues": {
        "chunk.mode": "cues", "cues.language": "en", "cues.styles": ["Main"],
        "cues.offset_seconds": 0.1, "speaker.by": "folder",
    },
    "samples": {"chunk.mode": "auto", "chunk.samples": 9000, "chunk.tail": "keep", "shard": "0/1"},
    "vits": {
        "profile": "vits", "text.file": ["list.txt"], "text.columns": ["path", "skip", "speaker", "text"],
        "path_prefix": "/data/set", "trainer.config": "vits.json", "trainer.hop_length": 128,
        "trainer.filter_length": 512, "trainer.segment_size": 4096, "trainer.add_blank": False,
        "trainer.n_speakers": 3, "trainer.min_text_len": 2, "trainer.max_text_len": 100,
        "trainer.cleaned_text": False, "trainer.text_cleaners": ["basic_cleaners"],
        "trainer.symbols": list("abcdefghijklmnopqrstuvwxyz ."), "trainer.speakers": ["bo", "Ann"],
    },
    "samplernn": {
        "profile": "samplernn", "chunk.seconds": 0.2, "chunk.tail": "shift", "trainer.batch_size": 2,
        "trainer.frame_sizes": [8, 4], "trainer.seq_len": 512, "trainer.val_frac": 0.2,
        "trainer.test_frac": 0.2,
    },
    "paired": {
        "profile": "paired", "input": None, "pairs": {"noisy": "raw", "clean": "clean"},
        "pair_key": r"(\d+)", "trainer.batch_size": 1,
    },
}  # fmt: skip


@pytest.fixture(autouse=True)
def data(raw):
    fill(raw, 4, 26000, 22050)
    fill("clean", 4, 26000, 22050, name="clean{:03d}.wav", seed=10)
    Path("list.txt").write_text(
        "".join(f"f00{at}|x|{'Ann' if at % 2 else 'bo'}|some words.\n" for at in range(4))
    )
    Path("names.txt").write_text("f000.wav\nf001.wav\nf002.wav\n")
    Path("drop.txt").touch()
    Path("vits.json").write_text('{"data": {"sampling_rate": 22050}}')


def nested(dotted):
    settings = {}
    for key, value in dotted.items():
        section, _, name = key.rpartition(".")
        (settings.setdefault(section, {}) if section else settings)[name] = value
    return settings


def recorded(out, key):
    value = json.loads((out / "dataset.json").read_text())["settings"]
    for name in key.split("."):
        value = value[name]
    return json.dumps(value).replace(f"{Path.cwd()}/", "")


@pytest.mark.parametrize("way", ["python", "yaml", "flags"])
@pytest.mark.parametrize("name", RUNS)
def test_every_setting(name, way, raw, out):
    settings = {"input": "raw", "output": "out", **RUNS[name]}
    if name == "cues":
        (raw / "f000.en.srt").write_text("1\n00:00:00,100 --> 00:00:00,900\nSome words.\n")
    if way == "python":
        assert audionorm.normalize(**nested(settings)).exit_code == 0
    elif way == "yaml":
        Path("c.yaml").write_text(json.dumps(nested(settings)))
        assert main(["normalize", "c.yaml"]) == 0
    else:
        flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        patterns = ("--set=text.key", "--set=pair_key")
        flags = [
            f.replace('"', "").replace("\\\\", "\\") if f.startswith(patterns) else f for f in flags
        ]
        assert main(["normalize", *flags]) == 0
    if settings.pop("shard", None):
        assert audionorm.merge(out).exit_code == 0
    assert manifest(out)
    assert {key: json.loads(recorded(out, key)) for key in settings} == settings


@kit.needs_ffmpeg
def test_the_settings_that_choose_other_programs(raw, out):
    result = audionorm.normalize(
        input=[raw], output=out, decoder="ffmpeg", resampler="torchaudio", device="auto"
    )
    assert result.details["resampler"] == "torchaudio"
    assert kit.sources(out)["raw/f000.wav"]["decoder"] == "ffmpeg"


def test_every_function(raw, out):
    assert audionorm.__version__
    config = {"input": raw, "output": out, "text": {"file": "list.txt"}}
    settings = {"text": {"columns": ["path", "skip", "speaker", "text"]}, "split": {"val": 1}}
    dry = audionorm.normalize(config=config, dry_run=True, **settings)
    assert (dry.totals["clips"], dry.details["dry_run"], out.exists()) == (4, True, False)
    assert dry.details["free_bytes"] > dry.details["new_bytes"] == 4 * (44 + 2 * 26000)
    assert audionorm.normalize(config, shard="0/1", **settings).details["shard"] == "0/1"
    assert audionorm.merge(output=out, prune=True).details["shards"] == 1

    result = audionorm.normalize(config, **settings)
    assert isinstance(result, audionorm.Result)
    assert (result.command, result.exit_code, result.findings) == ("normalize", 0, ())
    assert isinstance(result.notes, tuple)
    assert all(isinstance(step, str) for step in result.next_steps)
    assert result.totals.keys() >= set(RUN_TOTALS)
    assert result.details.keys() >= {*RUN_DETAILS, "decoded", "reused", "report"}
    assert result.to_dict().keys() >= {"command", "exit_code", "findings", "totals", "notes"}
    assert result.to_dict().keys() >= {"next_steps", *RUN_DETAILS}
    with pytest.raises(AttributeError):
        result.exit_code = 1

    row = audionorm.read_manifest(output=out)[0]
    assert isinstance(row, audionorm.ClipRow)
    assert [row[name] for name in CLIP_ROW] == [getattr(row, name) for name in CLIP_ROW]
    assert audionorm.ClipRow(*(row[name] for name in CLIP_ROW)).id == row.id
    assert (row.paths, row.sha256s, row.files()) == (None, None, [(row.path, row.sha256)])
    assert audionorm.read_manifest(out / "manifest.jsonl")[0] == row
    assert kit.sources(out)["f000.wav"].keys() >= set(SOURCE_ROW)

    dataset = audionorm.ClipDataset(output=out, split="val")
    assert (len(dataset), dataset[0]["audio"].shape) == (1, (26000,))
    assert dataset[0].keys() >= {"id", "audio", "sample_rate", "text", "speaker"}
    assert audionorm.verify(output=out, shard="0/1").totals["clips"] == 4
    assert audionorm.report(output=out).details["report"] == str(out / "report.html")
    for name in EXPORTS:
        assert audionorm.export(output=out, format=name, to=name).totals["clips"] == 4
    probed = audionorm.probe(raw, [raw / "f000.wav"], "clean", quick=True).details["files"]
    assert (len(probed), probed[0].keys() >= set(PROBED)) == (8, True)
    assert audionorm.doctor().details["checks"][0].keys() >= {
        "name",
        "ok",
        "required",
        "found",
        "fix",
    }
    assert "input:" in audionorm.init()
    for profile in ("vits", "samplernn", "paired"):
        assert f"profile: {profile}" in audionorm.init(profile=profile)

    write(raw / "stereo.wav", noise(26000, channels=2), 22050)
    audited = audionorm.audit(raw, quick=True, report="audit.html", sample_rate=22050)
    (finding,) = audited.findings
    assert (audited.exit_code, finding["code"], Path("audit.html").exists()) == (
        1,
        "channels",
        True,
    )
    assert list(finding.to_dict())[:6] == FINDING
    assert audionorm.Finding(*(finding[name] for name in FINDING)) == finding


def test_the_exceptions(raw):
    with pytest.raises(audionorm.ConfigError) as refused:
        audionorm.normalize(input=raw)
    with pytest.raises(audionorm.RunError) as stopped:
        audionorm.normalize(input=raw, output="out", device="cuda:99")
    assert (refused.value.exit_code, stopped.value.exit_code) == (2, 4)
    assert all(isinstance(each.value, audionorm.AudionormError) for each in (refused, stopped))


COMMAND_LINES = [
    (0, "normalize -i raw -o a --sample-rate 8000 --seconds 1 --workers 1 --device cpu --dry-run"),
    (0, "normalize --input raw --input clean --output b --profile generic --shard 0/1"),
    (0, "merge b --prune"),
    (0, "normalize -i raw -i clean -o b --prune --set trim=true"),
    (0, "verify b --shard 0/2"),
    (0, "report b"),
    (0, "export b --format mirror --to c"),
    (0, "probe raw clean --quick"),
    (0, "audit b"),
    (1, "audit raw --profile samplernn --sample-rate 8000 --seconds 1 --workers 1 --set trim=no"),
    (0, "audit raw --quick --report r.html"),
    (0, "init --profile vits"),
    (0, "doctor"),
    (2, "normalize -i absent -o d"),
    (3, "normalize -i raw -i bad -o d"),
    (4, "normalize -i raw -o e --device cuda:99"),
]


def test_every_command_flag_and_exit_code(capsys):
    Path("bad").mkdir()
    Path("bad/bad.wav").write_text("not audio")
    for code, line in COMMAND_LINES:
        assert main([*line.split(), "--json", "--debug"]) == code, line
        answer = json.loads(capsys.readouterr().out)
        assert answer.keys() >= {"exit_code", "findings", "totals"}
        assert (answer["exit_code"], "error" in answer) == (code, code in (2, 4))
    assert main(["--json", "--debug", "init"]) == 0
    assert "config" in json.loads(capsys.readouterr().out)
    assert kit.cli("--version").stdout == f"audionorm {audionorm.__version__}\n"
    assert "normalize" in kit.cli("--help").stdout
