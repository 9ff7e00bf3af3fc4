"""Reading settings, and refusing bad ones before any work."""

import json
from pathlib import Path

import pytest

import audionorm
from audionorm.core.config.schema import Chunk
from audionorm.targets import TARGETS, load_settings, with_defaults
from tests import kit


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"sample_rat": 8000}, r"sample_rat \(set to 8000\). Did you mean sample_rate"),
        ({"seconds": 8}, "Did you mean chunk.seconds"),
        ({"chunk": {"tail": "pda"}}, "chunk.tail is 'pda'.*Did you mean pad"),
        ({"normalize": True}, r"True\). docs/settings.md"),
        ({"chunk.length": 3}, r"3\). docs/settings.md"),
        ({"chunk.secnds": 3}, "Did you mean chunk.seconds"),
        ({"chunk": 8}, "chunk is 8, but must be keys and values"),
        ({"sample_rate": 16}, "sample_rate is 16.*from 1000 to 768000"),
        ({"sample_rate": 16000.5}, "whole number"),
        ({"workers": True}, "workers is True"),
        ({"max_failed": float("nan")}, "max_failed is nan"),
        ({"shard": "4/4"}, "I from 0 to N-1"),
        ({"device": "gpu"}, "cuda"),
        ({"pair_key": "("}, "regular expression"),
        ({"text": {"encoding": "hex"}}, "name of an encoding"),
        ({"text": {"format": "pipe"}}, "text.format is 'pipe'.*Did you mean pipes"),
        ({"ignore": ["chanels"]}, "Did you mean channels"),
        ({"chunk": {"mode": "fixed"}}, "no length is given"),
        ({"chunk": {"seconds": 1, "samples": 5}}, "only one"),
        ({"chunk": {"seconds": 1, "overlap_seconds": 1}}, "overlap_seconds is 1"),
        ({"chunk": {"min_seconds": 3, "max_seconds": 2}}, "No clip can be made"),
        ({"split": {"val": 0.6, "test": 0.5}}, "nothing to train on"),
        ({"trainer": {"seq_len": 8}}, "belongs to the profile samplernn"),
        ({"profile": "samplernn", "split": {"val": 0.1}}, "splits its folder itself"),
        ({"profile": "samplernn", "chunk": {"samples": 1000}}, "chunk.samples: 960"),
        ({"profile": "samplernn", "trainer": {"seq_len": 1000}}, "multiple of 64"),
        ({"profile": "vits", "format": "flac"}, "only WAV"),
        ({"profile": "vits", "path_prefix": "/a|b"}, "cannot take"),
        ({"profile": None}, "profile is empty, but must be one of generic"),
        ({"profile": "rvc", "sample_rate": "keep"}, "needs one rate"),
        ({"profile": "samplernn", "trainer.frame_sizes": [10**6, 10**6]}, "out of range"),
        ({"text": {"replace": ["a", "b"]}}, "must be a pair"),
        ({"split": {"assign": {"vall": "a*"}}}, "A key of split.assign.*Did you mean val"),
        ({"input": {"path": "a", "format": "flac"}}, "one for all inputs"),
        ({"input": {"name": "a"}}, "with the key `path`"),
        ({"input": {"path": "a", "chunk": {"mode": "fixed"}}}, "For the input .*no length"),
    ],
)
def test_a_bad_setting_is_named(settings, said):
    with pytest.raises(audionorm.ConfigError, match=said):
        load_settings(settings)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"sample_rat": 8000}, "Unknown setting sample_rat"),
        ({"split": {"assign": {"val": ["nothing*"]}}}, "matches no source"),
        ({"profile": "paired"}, "in place of `input`"),
        ({"text": {"file": "absent.txt"}}, "Cannot read .*absent.txt"),
        ({"input": "nowhere"}, "does not exist"),
        ({"output": "raw"}, "not audionorm's"),
        ({"output": "."}, "not audionorm's"),
        ({"exclude": "*"}, "holds no audio"),
    ],
)
def test_a_run_that_is_refused_changes_nothing(raw, out, run, settings, said):
    kit.fill(raw, 1, 100)
    with pytest.raises(audionorm.ConfigError, match=said):
        run(**settings)
    assert not out.exists()
    assert [path.name for path in raw.iterdir()] == ["f000.wav"]


def test_flags_win_over_the_file_and_the_file_over_the_profile(raw, out):
    kit.fill(raw, 1)
    Path("c.yaml").write_text(
        "profile: samplernn\ninput: raw\noutput: out\nchunk: {samples: 640}\nsample_rate: 8000"
    )
    answer = kit.cli_json(
        "normalize",
        "c.yaml",
        "--seconds",
        "0.2",
        "--set",
        "trainer.batch_size=2",
        "--set",
        "exclude=*.mp3",
    )
    assert answer["sample_rate"] == 8000
    assert answer["clip_samples"] == 1600
    assert answer["totals"]["clips"] == 5


def test_a_config_knows_who_set_each_value():
    settings = load_settings(
        {"profile": "samplernn", "input": {"path": "a", "trim": True}}, {"sample_rate": 8000}
    )
    assert settings.of_input(0).config.origins == {
        "profile": "user",
        "input": "user",
        "sample_rate": "user",
        "trim": "input",
        "chunk.multiple_of": "trainer",
    }
    assert not settings.config.is_set("trim")


@pytest.mark.parametrize(
    "layers",
    [
        [{"speaker": {"aliases": {"a": "x"}}}, {"speaker.aliases.b": "y"}],
        [{"speaker.aliases.b": "y", "speaker": {"aliases": {"a": "x"}}}],
        [{"speaker.aliases.a": "x"}, {"speaker.aliases.b": "y"}],
        [{"speaker.aliases.c": "z"}, {"speaker.aliases": {"a": "x", "b": "y"}}],
    ],
)
def test_an_entry_joins_its_mapping_and_a_whole_mapping_replaces_it(layers):
    assert load_settings(*layers).config.speaker.aliases == {"a": "x", "b": "y"}


def test_an_input_cuts_in_its_own_way():
    entries = ["a", {"path": "b", "chunk": {"mode": "silence"}}]
    settings = load_settings({"input": entries, "chunk": {"seconds": 2, "overlap_seconds": 1}})
    assert settings.of_input(0).config.chunk.seconds == 2
    assert settings.of_input(1).config.chunk == Chunk(mode="silence")


def test_what_was_asked_gives_the_same_settings_again():
    entry = {"path": "b", "name": "calls", "split.assign.val": "x*", "chunk": {"samples": 100}}
    settings = load_settings({"input": ["a", entry], "sample_rate": "keep", "chunk.seconds": 2})
    again = load_settings(json.loads(json.dumps(settings.asked())))
    assert again.describe() == settings.describe()
    assert again.of_input(1).config == settings.of_input(1).config


def test_pinned_values_win_over_the_profile_and_lose_to_the_user():
    pinned = {"split.by": "speaker", "corpus": "none"}
    config = with_defaults(load_settings({"profile": "vits", "corpus": "vctk"}), pinned).config
    assert config.split.by == "speaker"
    assert config.corpus == "vctk"
    assert not config.is_set("split.by")


def test_keep_is_no_rate():
    config = load_settings({"sample_rate": "keep", "chunk": {"seconds": 2}}).config
    assert config.sample_rate == "keep"
    assert config.has_clip_length
    assert config.clip_samples is None
    with pytest.raises(audionorm.ConfigError, match="needs one rate"):
        config.output_rate  # noqa: B018


def test_seconds_that_are_rounded_are_said():
    assert "each clip has 7343 samples" in load_settings({"chunk": {"seconds": 0.333}}).notes[0]
    settings = load_settings({"profile": "samplernn", "sample_rate": 22050})
    assert settings.recipe.chunk.length == 176384
    assert "multiple of 64" in settings.notes[0]
    assert settings.describe()["chunk"]["samples"] == 176384


@pytest.mark.parametrize(
    "path", sorted((kit.ROOT / "configs").glob("*.yaml")), ids=lambda path: path.name
)
def test_the_examples_load(path):
    assert load_settings(path).config.output


@pytest.mark.parametrize("profile", TARGETS)
def test_what_init_prints_loads_also_with_its_comments_taken_in(profile):
    text = audionorm.init(profile)
    opened = (
        text.replace("# loudness", "loudness")
        .replace("# split", "split")
        .replace("# text:", "text:")
    )
    for version in (text, opened):
        Path("c.yaml").write_text(version, "utf-8")
        assert load_settings("c.yaml").config.profile == profile
