"""What an output remembers of its inputs, and the defaults that it keeps."""

import pytest

from audionorm.core.records import Root
from audionorm.store import History, Output, read_history, write_history
from tests import kit
from tests.releases import unpack

RELEASE_2 = {
    "speech.sentences": False,
    "loudness.lufs": None,
    "speech.check": False,
    "cues.cut": False,
    "voices.detect": False,
    "scores.dnsmos": False,
    "decoder_restarts": False,
}
OLD_DEFAULTS = RELEASE_2 | {"split.by": "source", "corpus": "none", "archives": False}


def test_a_new_output_has_no_history(out):
    assert read_history(Output(str(out))) == History()


def test_a_history_is_read_as_it_was_written(out, tmp_path):
    output = Output(str(out))
    history = History(inputs=(Root(path="caf\udce9", prefix="a/"),), pinned_defaults={"trim": True})
    write_history(output, history, str(tmp_path))
    assert read_history(output) == history


@kit.needs_linux
@pytest.mark.parametrize(
    ("release", "case", "pinned"),
    [
        (1, "vits", OLD_DEFAULTS),
        (1, "interrupted", OLD_DEFAULTS),
        (2, "upgraded", OLD_DEFAULTS),
        (2, "generic", RELEASE_2),
        (2, "interrupted", RELEASE_2),
    ],
)
def test_an_output_keeps_the_defaults_of_the_release_that_began_it(release, case, pinned, out):
    unpack(release, case)
    assert read_history(Output(str(out))).pinned_defaults == pinned


@kit.needs_linux
@pytest.mark.parametrize("content", [b"", b"[]", b'{"inputs": 3}', b'{"relaase": 3}'])
def test_a_damaged_history_is_taken_from_dataset_json(content, out):
    unpack(2, "upgraded")
    history = read_history(Output(str(out)))
    (out / ".audionorm/history.json").write_bytes(content)
    assert read_history(Output(str(out))) == history
