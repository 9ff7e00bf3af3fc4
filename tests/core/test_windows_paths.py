"""Windows paths in a config. `make test-windows` runs Windows itself, under Wine."""

from pathlib import Path

import pytest

import audionorm
from tests.kit import fill


@pytest.mark.parametrize(
    "line",
    [
        r'input: "data\train"',
        r'output: "D:\Prepared"',
        r'output: "C:\Users\ann"',
        r'text: {file: "lists\new.txt"}',
        r'exclude: ["old\rejects"]',
        r'path_prefix: "E:\audio"',
    ],
)
def test_a_path_that_an_escape_has_mangled_is_refused(raw, line):
    fill(raw, 1)
    Path("c.yaml").write_text(line)
    with pytest.raises(audionorm.ConfigError, match="single quotes"):
        audionorm.normalize("c.yaml")
