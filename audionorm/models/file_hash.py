"""The hash of a file's bytes. It is cached under the file's stamp, so a file is read once."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat
from audionorm.core.record import Record
from audionorm.core.records import AudioRef
from audionorm.core.stored import COPY_BYTES
from audionorm.models.model import Model, ModelInput

_BYTES_PER_SECOND = 16_000


class FileHash(Record, frozen=True):
    sha256: str


class FileHasher(Model[FileHash], frozen=True, kw_only=True):
    """Tells the runner which audio a whole input file holds."""

    name = "file-hash"
    result_type = FileHash
    is_neural = False
    skips_crashes = True
    stage = None

    def predict(
        self, inputs: Sequence[ModelInput], network: Callable[[], Any]
    ) -> list[FileHash | None]:
        return [hash_file(model_input.file, lambda: heartbeat(0)) for model_input in inputs]


def input_to_hash(file: AudioRef) -> ModelInput:
    content_id = f"{file.path} {file.version} {file.stamp}"
    return ModelInput(file=file, content_id=content_id, seconds=file.size / _BYTES_PER_SECOND)


def hash_file(file: AudioRef, on_block: Callable[[], object] = bool) -> FileHash | None:
    """None if the file cannot be read."""
    digest = hashlib.sha256()
    try:
        with file.open() as stream:
            while block := stream.read(COPY_BYTES):
                digest.update(block)
                on_block()
    except (DecodeError, OSError):
        return None
    return FileHash(digest.hexdigest())
