"""`make docker-test`: build the CPU image, run the main job in it, and audit the result out here."""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import run

import audionorm


def require(holds, what):
    print(f"{'ok    ' if holds else 'FAILED'} {what}", flush=True)
    if not holds:
        sys.exit(1)


def main(folder):
    folder.chmod(0o755)
    os.chdir(folder)
    runpy.run_path(run.ROOT / "examples/make_untidy_folder.py")["main"](Path("raw"))
    Path("texts.txt").write_text(
        "chords.ogg|organ|A row of chords, played one after another.\nfloat|piano|The same tune, "
        "at a higher rate.\njingle|piano|A jingle.\n"
    )
    Path("vits.yaml").write_text(
        "profile: vits\ninput: raw\noutput: out\ntext: {file: texts.txt, required: true}\n"
    )
    Path("out").mkdir()
    user = os.getuid() or 4321  # Neither root nor the image's own user.
    os.chown("out", user, -1)
    require(
        run.normalize("cpu", "vits.yaml", [], f"{user}:{os.getgid() or user}") == 0,
        "the image prepares a VITS set",
    )
    require(
        {path.stat().st_uid for path in Path("out").rglob("*")} == {user}, f"it ran as user {user}"
    )
    result = audionorm.audit("out/filelists/train.txt", "out/filelists/val.txt", profile="vits")
    require(
        (result.exit_code, result.totals["files"]) == (0, 3), "its lists pass audit on the host"
    )
    Path("raw").chmod(0o777)
    with run.container_command("cpu", run.mounts("vits.yaml"), f"{user}:{user}") as command:
        checks = json.loads(subprocess.check_output([*command, "doctor", "--json"]))["checks"]
        require(
            {"ffmpeg", "dask"} <= {check["name"] for check in checks if check["ok"]},
            "ffmpeg and Dask are inside",
        )
        refused = subprocess.run(
            [*command, "export", "out", "--format", "piper", "--to", "raw/x"],
            capture_output=True,
            text=True,
        )
        require("Read-only file system" in refused.stderr, "the input is mounted read-only")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base")
    require(run.build("cpu", parser.parse_args().base) == 0, "the image builds")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
