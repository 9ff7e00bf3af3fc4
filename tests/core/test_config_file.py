"""A config file reads as it was meant, or the error names the line and the remedy."""

from pathlib import Path

import pytest

import audionorm
from audionorm.core.config.yaml_text import parse_yaml
from audionorm.targets import load_settings


def from_text(text, encoding="utf-8"):
    Path("c.yaml").write_bytes(text.encode(encoding))
    return load_settings("c.yaml").config


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("trim: true\ntrim: false\n", "line 2: trim is set twice"),
        ("chunk:\n\tseconds: 8\n", "line 2.*spaces, not tabs"),
        ('input: "C:\\Users\\me"\n', "single quotes"),
        ('input: "D:\\new\\audio"\n', "single quotes"),
        ("include: [*.wav]\n", "quote values that start with"),
        ("a: " + "[" * 100_000, "nested more than 16"),
        ("#" * 2_000_000, "over the limit"),
        ("- 1\n", "must be keys and values"),
        ("include: [&a [x, x, x, x], &b [*a, *a, *a, *a], &c [*b, *b, *b, *b]]", "must be text"),
        ("```yaml\ntrim: true\n```\n", "line 1.*Remove the lines with ```"),
    ],
    ids=range(10),
)
def test_bad_yaml_names_the_line_and_the_remedy(text, said):
    with pytest.raises(audionorm.ConfigError, match=said):
        from_text(text)


def test_the_schema_decides_types_not_yaml():
    config = from_text(
        "cues: {language: no}\nspeaker: {names: [007, 1.10]}\nmax_failed: 1e-2\ntrim: Yes\ntrack: on"
    )
    assert config.cues.language == "no"
    assert config.speaker.names == ("007", "1.10")
    assert config.track == "on"
    assert config.max_failed == 0.01
    assert config.trim is True


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_config_reads_the_same_as_windows_editors_save_it(encoding):
    text = "input: données\nchunk:\n  seconds: 8  # é\n"
    assert from_text(text.replace("\n", "\r\n"), encoding) == from_text(text)


def test_no_break_spaces_count_as_spaces_except_inside_a_value():
    text = "chunk:\n~~seconds:~8~~#~long\ninput:\n~-~my~folder~\ntext:~{~key:~'a:~b',~file:~x}\n"
    assert parse_yaml(text.replace("~", "\xa0"), "job.yaml") == {
        "chunk": {"seconds": "8"},
        "input": ["my\xa0folder"],
        "text": {"key": "a:\xa0b", "file": "x"},
    }
