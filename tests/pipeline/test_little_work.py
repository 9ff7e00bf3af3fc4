"""A run does not pay for what it does not use."""

import json
import subprocess
import sys

from audionorm.dataset.splits import step
from tests import kit
from tests.kit import manifest


def correct(out, **changes):
    with open(out / "corrections.jsonl", "a") as file:
        print(json.dumps({"clip": manifest(out)[0]["id"], **changes}), file=file)


def test_only_a_correction_that_names_a_split_starts_the_splitting(raw, out, run, monkeypatch):
    kit.fill(raw, 3)
    run()
    correct(out, text="Hi.")
    with monkeypatch.context() as patch:
        patch.setattr(step, "Draft", None)  # The run fails if it makes one.
        run()
    assert manifest(out)[0]["text"] == "Hi."
    correct(out, split="val")
    run()
    assert manifest(out)[0]["split"] == "val"


def test_normalize_does_not_import_the_other_commands():
    code = "import sys, audionorm.pipeline; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "audionorm.checks.auditing" not in modules
