"""Stage 5: read a staged clip back from the disk, before it may take its name."""

import errno
import hashlib
import os
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from audionorm.audio.output_format import Encoded, OutputFormat
from audionorm.audio.probing import probe
from audionorm.audio.writer import StagedClip
from audionorm.core import files
from audionorm.core.errors import DecodeError, load
from audionorm.core.ids import clip_id
from audionorm.core.records import AudioRef, Clip, ClipFile


def verify(staged: StagedClip, prefix: str, output: OutputFormat, *, durable: bool) -> Clip:
    """The clip with its hashes, and with its id, which starts with `prefix`. Raises OSError."""
    clip, verified = staged.clip, []
    for path, content in staged.contents.items():
        read_back = _read_flac if output.container == "flac" else _read_wav
        file = read_back(path, content(), clip.num_samples, output)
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


def _read_wav(
    path: str, blocks: Iterable[Encoded], num_samples: int, output: OutputFormat
) -> ClipFile | None:
    digest, size = hashlib.sha256(), 0
    with open(path, "rb", buffering=0) as file:
        for wanted in output.wav_bytes(blocks, num_samples):
            digest.update(wanted)
            size += len(wanted)
            while wanted:
                data = file.read(len(wanted))
                if not data or not wanted.startswith(data):
                    return None
                wanted = wanted[len(data) :]
        if size != output.wav_size(num_samples) or file.read(1):
            return None
    return ClipFile(path=path, sha256=digest.hexdigest(), size=size)


def _read_flac(
    path: str, blocks: Iterable[Encoded], num_samples: int, output: OutputFormat
) -> ClipFile | None:
    if not load("audionorm.audio.decoders.sndfile:loads")(path):
        return None
    try:
        with probe(AudioRef(path=path)) as stream:
            for block in blocks:
                decoded = stream.read(len(block))
                scale = output.full_scale if output.sample_format == "int24" else 1
                if decoded is None or not np.array_equal(
                    decoded * scale, block.reshape(len(block), -1)
                ):
                    return None
            shape = stream.position, stream.info.sample_rate
            if stream.read() is not None or shape != (num_samples, output.sample_rate):
                return None
    except DecodeError:
        return None
    return ClipFile(path=path, sha256=str(files.sha256_of(path)), size=os.path.getsize(path))
