"""Where an input file is, what it holds, and why it could not be read."""

import os
import stat
from typing import BinaryIO

from audionorm.core.errors import DecodeError
from audionorm.core.record import SMALL_WEIGHT, Record
from audionorm.core.stored import Stored

_LOSSLESS = (
    "pcm_s",
    "pcm_u",
    "pcm_f",
    "flac",
    "alac",
    "wavpack",
    "tta",
    "tak",
    "ape",
    "shorten",
    "truehd",
    "mlp",
    "wmalossless",
)


class Root(Record, frozen=True, kw_only=True):
    """An input folder or file. `prefix` goes in front of its files' names, and `origin` is its id."""

    path: str
    prefix: str = ""
    origin: str = ""
    pattern: str = ""
    """For a role of `pairs`, the glob that its files match."""


class AudioRef(Record, frozen=True, kw_only=True):
    """Where audio is. Decoders read it through `open`, so it need not be a local file."""

    path: str
    name: str = ""
    """Its path under the input, which is `source` in the manifest."""

    size: int = 0
    origin: str = ""
    """The id of the input folder that it lies in, which stays the same when that is moved."""

    input: int = 0
    """The position of its input among those of this run."""

    version: str = "0:0"
    """If it changes, the file is read again. For a file on a disk, its size and modification time."""

    stamp: str = ""
    """With `version`, it proves that the bytes are the same. It is empty where `version` is a hash."""

    stored: Stored | None = None
    """Where the bytes are, if `path` is a URL or leads through an archive."""

    fault: tuple[str, str] | None = None
    """The reason and the message, if the search already shows that it cannot be read."""

    @property
    def weight(self) -> float:
        return SMALL_WEIGHT

    @property
    def files(self) -> tuple["AudioRef"]:
        """Itself. Every kind of work names the files that it reads."""
        return (self,)

    def with_files(self, files: tuple["AudioRef", ...]) -> "AudioRef":
        return files[0]

    @property
    def local_path(self) -> str | None:
        """The path for libraries and programs that open files themselves, if there is one."""
        return None if self.stored else self.path

    def open(self) -> BinaryIO:
        """The bytes, as a file object that can seek. Raises DecodeError."""
        if self.fault:
            raise DecodeError(*self.fault)
        try:
            if self.stored:
                return self.stored.open(self.size)
            mode = os.stat(self.path).st_mode
            if stat.S_ISDIR(mode):
                raise DecodeError("unreadable", "it is a folder that cannot be searched")
            if not stat.S_ISREG(mode):
                raise DecodeError("unreadable", "it is not a regular file")
            return open(self.path, "rb")
        except OSError as cause:
            why = "it is a link to nothing" if os.path.islink(self.path) else cause.strerror
            raise DecodeError("unreadable", f"it cannot be opened ({why})") from None


class AudioInfo(Record, frozen=True, kw_only=True):
    """What a file holds. `layout` names the channels' positions, where they are known."""

    codec: str
    sample_rate: int
    channels: int
    container: str | None = None
    decoder: str | None = None
    sample_format: str | None = None
    layout: tuple[str, ...] = ()
    num_frames: int = 0
    exact: bool = False
    """Whether the frames were counted by decoding, and not taken from the header."""

    flags: tuple[str, ...] = ()
    damage: str | None = None
    """What is wrong with a file that was salvaged."""

    header_fault: str | None = None
    """What is wrong with the header of a file that we can read, and that strict readers cannot."""

    downmix: str | None = None
    fingerprint: str | None = None
    checksum: str | None = None
    """Both are equal for equal audio, whatever its container. The fingerprint is of a spread of the
    samples, and the checksum of all. A migrated result may have no checksum."""

    content: str | None = None
    """A hash of all channels as decoded. Unlike those two, no rate or mix of the output changes it."""

    constant: bool = False

    # Only `inspect_file` measures these.
    peak_db: float | None = None
    trailing_zeros: int = 0
    bandwidth_hz: int | None = None

    @property
    def lossless(self) -> bool:
        """Whether the codec keeps samples and length as they were."""
        return self.codec.startswith(_LOSSLESS)

    @property
    def seconds(self) -> float:
        return self.num_frames / self.sample_rate


class Failure(Record, frozen=True, kw_only=True):
    """Why a file could not be read whole. `role` is its position among a source's files."""

    reason: str
    message: str
    role: int = 0
