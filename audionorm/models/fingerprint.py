"""What a file's copies are found by: its envelope, its fingerprint, and an excerpt of its samples."""

from collections.abc import Sequence

import numpy as np

from audionorm.audio import Fingerprint, Samples, acoustic_fingerprint, envelope, probe
from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat
from audionorm.core.record import Record
from audionorm.models.model import Annotator, ModelInput

_STORED_TYPE = "<u4"


class StoredFingerprint(Record, frozen=True, kw_only=True):
    data: bytes

    @property
    def hashes(self) -> Fingerprint:
        return np.frombuffer(self.data, _STORED_TYPE)

    @property
    def weight(self) -> int:
        return 1 + len(self.data) // 1000


class Fingerprinter(Annotator[StoredFingerprint], frozen=True, kw_only=True):
    """Fingerprints whole files."""

    name = "fingerprint"
    revision = 2
    batch_size = 16
    result_type = StoredFingerprint
    is_neural = False
    skips_crashes = True

    def read(self, model_input: ModelInput) -> Fingerprint | None:
        """The fingerprint is taken while the file is read, since that may be hours long."""
        options = model_input.read_options
        try:
            return acoustic_fingerprint(model_input.file, options.decode, options.downmix)
        except DecodeError:
            return None

    def annotate(
        self, network: None, inputs: Sequence[ModelInput], audio: Sequence[Fingerprint]
    ) -> list[StoredFingerprint]:
        return [StoredFingerprint(data=hashes.astype(_STORED_TYPE).tobytes()) for hashes in audio]


class StoredBytes(Record, frozen=True, kw_only=True):
    data: bytes

    @property
    def weight(self) -> int:
        return 1 + len(self.data) // 1000


class EnvelopeMeter(Annotator[StoredBytes], frozen=True, kw_only=True):
    """Takes a file's envelope. It resamples nothing, and so costs little more than reading."""

    name = "envelope"
    result_type = StoredBytes
    batch_size = 32
    is_neural = False
    skips_crashes = True

    def read(self, model_input: ModelInput) -> bytes | None:
        heartbeat(model_input.seconds)
        try:
            with probe(model_input.file, model_input.read_options.decode) as stream:
                return envelope(stream.blocks(), stream.info.sample_rate).tobytes()
        except DecodeError:
            return None

    def annotate(
        self, network: None, inputs: Sequence[ModelInput], audio: Sequence[bytes]
    ) -> list[StoredBytes]:
        return [StoredBytes(data=data) for data in audio]


class Excerpter(Annotator[StoredBytes], frozen=True, kw_only=True):
    """Keeps a short span of a file, as samples of 8 bits at full scale."""

    name = "excerpt"
    result_type = StoredBytes
    rate = 8000
    is_neural = False
    skips_crashes = True
    stage = None

    def annotate(
        self, network: None, inputs: Sequence[ModelInput], audio: Sequence[Samples]
    ) -> list[StoredBytes]:
        excerpts = []
        for samples in audio:
            # The difference flattens the spectrum, so that bass leaves bits for the rest.
            slopes = np.diff(samples, prepend=samples[0])
            scaled = slopes * (127 / max(float(np.abs(slopes).max()), 1e-9))
            excerpts.append(StoredBytes(data=np.rint(scaled).astype(np.int8).tobytes()))
        return excerpts
