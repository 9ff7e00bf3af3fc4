"""Stage 5: read a staged clip back from the disk, before it may take its name."""

import errno
import hashlib
import os
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from audionorm.audio.libraries import soundfile_opens
from audionorm.audio.output_format import Encoded, OutputFormat
from audionorm.audio.probing import probe
from audionorm.audio.writer import StagedClip
from audionorm.core import files
from audionorm.core.errors import DecodeError
from audionorm.core.ids import clip_id
from audionorm.core.records import AudioRef, Clip, ClipFile


def verify(staged: StagedClip, prefix: str, output: OutputFormat, *, durable: bool) -> Clip:
    """The clip with its hashes, and with its id, which starts with `prefix`. Raises OSError."""
    clip = staged.clip
    check_file = _check_flac if output.container == "flac" else _check_wav
    verified = []
    for path, expected_blocks in staged.contents.items():
        file = check_file(path, expected_blocks(), clip.num_samples, output)
        if file is None:
            raise OSError(errno.EIO, "what was read back differs from what was written", path)
        if durable:
            files.sync_file(path)
        verified.append(file)
    digest = verified[0].sha256
    if len(verified) > 1:
        digest = hashlib.sha256("".join(file.sha256 for file in verified).encode()).hexdigest()
    identifier = clip_id(prefix, clip.start, clip.end, output.sample_rate, digest)
    return replace(clip, id=identifier, files=tuple(verified))


def _check_wav(
    path: str, blocks: Iterable[Encoded], num_samples: int, output: OutputFormat
) -> ClipFile | None:
    """The file's record if it holds exactly the bytes for `blocks`, and else None."""
    digest = hashlib.sha256()
    size = 0
    with open(path, "rb", buffering=0) as file:
        for expected in output.wav_bytes(blocks, num_samples):
            digest.update(expected)
            size += len(expected)
            while expected:  # An unbuffered read may return less than it is asked for.
                data = file.read(len(expected))
                if not data or not expected.startswith(data):
                    return None
                expected = expected[len(data) :]
        if size != output.wav_size(num_samples) or file.read(1):
            return None
    return ClipFile(path=path, sha256=digest.hexdigest(), size=size)


def _check_flac(
    path: str, blocks: Iterable[Encoded], num_samples: int, output: OutputFormat
) -> ClipFile | None:
    """The file's record if it decodes to exactly `blocks`, and else None."""
    if not soundfile_opens(path):
        return None
    scale = output.full_scale if output.sample_format == "int24" else 1  # 24 bits decode to floats.
    try:
        with probe(AudioRef(path=path)) as stream:
            for block in blocks:
                decoded = stream.read(len(block))
                expected = block.reshape(len(block), -1)
                if decoded is None or not np.array_equal(decoded * scale, expected):
                    return None
            if stream.position != num_samples or stream.info.sample_rate != output.sample_rate:
                return None
            if stream.read() is not None:
                return None
    except DecodeError:
        return None
    return ClipFile(path=path, sha256=str(files.sha256_of(path)), size=os.path.getsize(path))
