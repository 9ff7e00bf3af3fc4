"""Write one clip, and read it back before anyone may use it."""

import errno
import hashlib
import os
import struct
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from audionorm.decode.errors import DecodeError
from audionorm.decode.opening import open_audio
from audionorm.decode.stream import Request
from audionorm.lengths import WAV_HEADER_BYTES
from audionorm.store.files import sha256_of

_BINARY = getattr(os, "O_BINARY", 0)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY

Content = Callable[[], Iterable[NDArray[np.int16]]]
"""Gives the clip's blocks, each time that it is called."""


def wav_header(samples: int, rate: int) -> bytes:
    """The plain header of mono 16-bit WAV."""
    return struct.pack(
        "<4sI4s4sIHHIIHH4sI", b"RIFF", 36 + 2 * samples, b"WAVE", b"fmt ", 16, 1, 1, rate,
        2 * rate, 2, 16, b"data", 2 * samples,
    )  # fmt: skip


def write_clip(
    path: str, content: Content, samples: int, rate: int, *, durable: bool
) -> tuple[str, int]:
    """Write and verify a WAV or FLAC clip, making its folder if need be. Returns its hash and size."""
    if path.endswith(".flac"):
        from audionorm.decode.sndfile import write_flac

        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_flac(path, content(), rate)
        digest = sha256_of(path) if _flac_holds(path, content, samples, rate) else None
        size = os.path.getsize(path)
    else:
        header, size = wav_header(samples, rate), WAV_HEADER_BYTES + 2 * samples
        _write(path, _chunks(header, content()))
        digest = _wav_digest(path, _chunks(header, content()), size)
    if digest is None:
        raise OSError(errno.EIO, "what was read back differs from what was written", path)
    if durable:
        with open(path, "r+b") as file:
            os.fsync(file.fileno())
    return digest, size


def _chunks(header: bytes, blocks: Iterable[NDArray[np.int16]]) -> Iterator[bytes]:
    """The bytes of a WAV file. Most clips are one chunk, and so take one write and one read."""
    for block in blocks:
        yield header + block.data
        header = b""


def _write(path: str, chunks: Iterable[bytes]) -> None:
    try:
        descriptor = os.open(path, _CREATE, 0o666)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, _CREATE, 0o666)
    try:
        for chunk in chunks:
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
    finally:
        os.close(descriptor)


def _wav_digest(path: str, chunks: Iterable[bytes], size: int) -> str | None:
    """The hash of the file, if it is these chunks and has the size that its header gives."""
    digest = hashlib.sha256()
    descriptor = os.open(path, os.O_RDONLY | _BINARY)
    try:
        for chunk in chunks:
            digest.update(chunk)
            size -= len(chunk)
            while chunk:
                found = os.read(descriptor, len(chunk))
                if not found or not chunk.startswith(found):
                    return None
                chunk = chunk[len(found) :]
        return None if size or os.read(descriptor, 1) else digest.hexdigest()
    finally:
        os.close(descriptor)


def _flac_holds(path: str, content: Content, samples: int, rate: int) -> bool:
    try:
        with open_audio(path, Request()) as stream:
            for block in content():
                found = stream.read(len(block))
                if found is None or not np.array_equal(found, block[:, None]):
                    return False
            return stream.read() is None and (stream.position, stream.format.rate) == (
                samples,
                rate,
            )
    except DecodeError:
        return False


def copy_as_wav(clip: str, path: str) -> None:
    """Write one of our FLAC clips as WAV."""
    with open_audio(clip, Request()) as stream, open(path, "wb") as file:
        file.write(wav_header(stream.survey.promised_frames or 0, stream.format.rate))
        while (block := stream.read()) is not None:
            file.write(block.astype("<i2").tobytes())
