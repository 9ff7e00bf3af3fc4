"""Make small archives, and the audio to put in them."""

import io
import shutil
import tarfile
import zipfile
from pathlib import Path

from tests.kit import fill, manifest, noise, write


def corpus(folder, count=3):
    """Two speakers in LibriSpeech's layout."""
    for speaker, subset in ((19, "train-clean-100"), (84, "dev-clean")):
        home = Path(folder, "LibriSpeech", subset, str(speaker), "7")
        paths = fill(home, count, name=f"{speaker}-7-{{:04d}}.flac", seed=speaker)
        rows = (f"{path.stem} SAID {path.stem.replace('-', ' ')}\n" for path in paths)
        (home / f"{speaker}-7.trans.txt").write_text("".join(rows))
    return Path(folder)


def pack(folder, target):
    kind = {"zip": "zip", "tar": "tar", "gz": "gztar", "bz2": "bztar", "xz": "xztar"}
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.make_archive("made", kind[str(target).rpartition(".")[2]], folder)).rename(
        target
    )


def tar_of(members, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for name, data in members:
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


class Pipe(io.BytesIO):
    """It cannot seek, so a zip gives each member's sizes after its data."""

    def seek(self, *_):
        raise OSError


def zip_of(members, method=zipfile.ZIP_DEFLATED, target=io.BytesIO):
    packed = target()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return packed.getvalue()


def wav(seed, frames=16000):
    return write("one.wav", noise(frames, seed)).read_bytes()


def labels(output):
    return sorted(
        (row["sha256"], row["text"], row["speaker"], row["split"]) for row in manifest(output)
    )


def archive_seeds():
    """(suffix, content) of a small archive of each kind, to mutate."""
    import pyarrow.ipc
    import pyarrow.parquet

    members = [("a/0.wav", b"RIFF" + bytes(60)), ("a/0.txt", b"said"), ("b", b"7z")]
    table = pyarrow.Table.from_pylist(
        [{"audio": {"bytes": data, "path": name}, "text": name} for name, data in members]
    )
    parquet, arrow = io.BytesIO(), io.BytesIO()
    pyarrow.parquet.write_table(table, parquet, compression="none")
    with pyarrow.ipc.new_stream(arrow, table.schema) as writer:
        writer.write_table(table, 2)
    methods = (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    return [
        *(("zip", zip_of(members, method)) for method in methods),
        ("tar", tar_of(members)),
        ("parquet", parquet.getvalue()),
        ("arrow", arrow.getvalue()),
    ]
