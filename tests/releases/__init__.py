"""Small outputs that each release wrote, with their inputs. make_outputs.py says how."""

import hashlib
import io
import lzma
import os
import tarfile
from functools import cache
from pathlib import Path


def archive_path(release):
    return Path(__file__).with_name(f"release{release}.tar.xz")


def original_folder(release, case):
    """Where a case was written. Its lists and settings hold paths under this folder."""
    return Path(f"/tmp/audionorm-release-{release}", case)


@cache
def _decompressed(release):
    return lzma.decompress(archive_path(release).read_bytes())


def unpack(release, case, *, moved=False):
    """Unpack a case into the working directory: `config.yaml`, the input, and `out`.

    Unless it is `moved`, its paths are changed as if it had been written there.
    """
    with tarfile.open(fileobj=io.BytesIO(_decompressed(release))) as archive:
        for member in archive:
            folder, _, name = member.name.partition("/")
            if folder == case and name:
                archive.extract(member.replace(name=name), filter="data")
    assert Path("config.yaml").exists(), f"release {release} has no case {case}"
    if not moved:
        _replace_paths(original_folder(release, case))


def _replace_paths(old_folder):
    """Put the working directory into the lists and records, and the lists' new hashes too."""
    replacements = {bytes(old_folder): os.getcwdb()}
    lists = [*Path().glob("*/filelists/**/*.*"), *Path().glob("*/.audionorm/edits/*")]
    records = [*Path().glob("*/findings.jsonl"), *Path().glob("**/*.json")]
    for path in dict.fromkeys(lists + records):
        old_content = new_content = path.read_bytes()
        for old, new in replacements.items():
            new_content = new_content.replace(old, new)
        path.write_bytes(new_content)
        replacements[_sha256(old_content)] = _sha256(new_content)


def _sha256(content):
    return hashlib.sha256(content).hexdigest().encode()
