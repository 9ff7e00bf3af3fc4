"""A fingerprint of a file's audio, by which its copies are found."""

from collections.abc import Sequence

import numpy as np

from audionorm.audio import Fingerprint, acoustic_fingerprint
from audionorm.core.errors import DecodeError
from audionorm.core.records import Record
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
    """Fingerprints whole files, for `holdout`."""

    name = "fingerprint"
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
