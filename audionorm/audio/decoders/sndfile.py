"""libsndfile, through soundfile: Vorbis, AIFF, unusual FLAC, other simple files, and well-formed MP3."""

import errno
import os
from collections.abc import Generator, Iterable
from typing import Any, BinaryIO

import soundfile

from audionorm.audio.containers.mpeg_splice import splice
from audionorm.audio.decoders.pieces import Piece, PieceStream
from audionorm.audio.dsp.arrays import Block
from audionorm.audio.stream import BLOCK_FRAMES, AudioStream, check_format
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioInfo
from audionorm.core.slices import Slice

_PCM_NAMES = {
    "PCM_S8": ("s8", "int8"),
    "PCM_U8": ("u8", "uint8"),
    "PCM_16": ("s16", "int16"),
    "PCM_24": ("s24", "int24"),
    "PCM_32": ("s32", "int32"),
    "FLOAT": ("f32", "float32"),
    "DOUBLE": ("f64", "float64"),
}
"""For each of libsndfile's plain subtypes, FFmpeg's name and our `sample_format`."""

_MOST_FLAC_FRAMES = 2**36
_CODECS = {"MPEG_LAYER_III": "mp3", "MPEG_LAYER_II": "mp2", "ULAW": "pcm_mulaw", "ALAW": "pcm_alaw"}
_VORBIS_ORDER = {
    3: "FL FC FR",
    5: "FL FC FR BL BR",
    6: "FL FC FR BL BR LFE",
    7: "FL FC FR SL SR BC LFE",
    8: "FL FC FR SL SR BL BR LFE",
}


class _ForwardSoundFile(soundfile.SoundFile):  # type: ignore[misc]
    """A SoundFile that never seeks. soundfile seeks after each read, which corrupts MP3."""

    def seekable(self) -> bool:
        return False


def _native_path(path: str) -> str | bytes:
    """A name that is not UTF-8 opens only as bytes, except on Windows."""
    path = os.path.abspath(path)  # To libsndfile, "-" is the standard input.
    return path if os.name == "nt" else os.fsencode(path)


def version() -> str:
    """The version of libsndfile."""
    return str(soundfile.__libsndfile_version__)


class SndfileStream(AudioStream):
    """A simple file whose header is right about its length."""

    def _open(self) -> None:
        container = self.container
        path = self.audio.local_path
        # libsndfile reads a file object through Python, in small pieces, so a path is faster.
        source = _native_path(path) if path else Slice(self.file, 0, self.file.seek(0, os.SEEK_END))
        try:
            self._sound = sound = _ForwardSoundFile(source)
        except (soundfile.SoundFileError, TypeError) as cause:  # TypeError: the name ends in .raw.
            raise DecodeError(
                "unreadable", f"libsndfile cannot open it ({_reason(cause)})"
            ) from None
        check_format(sound.samplerate, sound.channels)
        subtype = sound.subtype
        pcm_name, sample_format = _PCM_NAMES.get(subtype, ("", subtype.lower()))
        codec = f"pcm_{pcm_name}" if pcm_name else _CODECS.get(subtype, sample_format)
        if container.name == "flac":
            codec = "flac"
        self.info = AudioInfo(
            codec=codec,
            decoder="soundfile",
            sample_rate=sound.samplerate,
            channels=sound.channels,
            sample_format=sample_format if pcm_name else codec,
            layout=container.layout,
        )
        self._dtype = "int16" if pcm_name in ("s8", "u8", "s16") else "float32"
        self._frames_left = container.promised_frames = sound.frames
        container.claimed_seconds = sound.frames / sound.samplerate
        self.seekable_frames = sound.frames if pcm_name or container.mp3_frames else None

    def seek(self, frame: int) -> None:
        total = self._sound.frames
        try:
            if mp3_frames := self.container.mp3_frames:
                size = self.file.seek(0, os.SEEK_END)
                spliced, self.position = splice(self.file, mp3_frames, size, frame)
                self._sound.close()
                self._sound = _ForwardSoundFile(spliced)
            else:
                self.position = frame
                self._sound.seek(frame)
        except soundfile.SoundFileError as cause:
            raise DecodeError("damaged", f"it cannot be searched ({_reason(cause)})") from None
        self._frames_left = total - self.position
        self.read_up_to(frame)

    def _next_block(self, frames: int) -> Block | None:
        if not self._frames_left:  # One more read would take a trailing tag for a broken frame.
            return None
        try:
            block: Block = self._sound.read(
                min(frames, self._frames_left), self._dtype, always_2d=True
            )
        except soundfile.SoundFileError as cause:
            seconds = self.position / self.info.sample_rate
            self.report_damage(f"decoding fails after {seconds:.1f} s ({_reason(cause)})")
            return None
        self._frames_left -= len(block)
        return block if len(block) else None

    def close(self) -> None:
        self._sound.close()


class VorbisStream(PieceStream):
    """Ogg Vorbis. FFmpeg gets its length wrong when the audio fits in one page."""

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        try:
            with _ForwardSoundFile(Slice(self.file, start, end)) as sound:
                rate = sound.samplerate
                layout = _VORBIS_ORDER.get(sound.channels, "").split()
                info = AudioInfo(
                    codec="vorbis",
                    decoder="soundfile",
                    sample_rate=rate,
                    channels=sound.channels,
                    sample_format="vorbis",
                    layout=tuple(layout),
                )
                self._adopt_format(info)
                if len(self.container.parts) == 1:
                    self.container.claimed_seconds = sound.frames / rate
                while len(block := sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
                    yield block, rate
        except soundfile.SoundFileError as cause:
            raise DecodeError(
                "unreadable", f"libsndfile cannot read it ({_reason(cause)})"
            ) from None


def _reason(cause: Any) -> str:
    return str(getattr(cause, "error_string", cause)).removeprefix("Error : ").rstrip(".")


def write_flac(path: str, blocks: Iterable[Block], rate: int, channels: int, bits: int) -> None:
    """Write FLAC of 16 bits from int16, or of 24 from the low bits of int32."""
    try:
        with _ForwardSoundFile(
            _native_path(path), "w", rate, channels, f"PCM_{bits}", format="FLAC"
        ) as sound:
            for block in blocks:
                sound.write(block if bits == 16 else block << 8)
    except (soundfile.SoundFileError, AssertionError) as cause:  # It asserts on a short write.
        raise OSError(
            errno.EIO, f"the FLAC encoder failed, as on a full disk: {_reason(cause)}", path
        ) from None


def can_open(file: str | BinaryIO) -> bool:
    """Whether `soundfile.read` takes a file. It parses header blocks that our decoders pass over.

    It also needs the length in the header, which an encoder that writes to a pipe leaves out.
    """
    source = (
        _native_path(file) if isinstance(file, str) else Slice(file, 0, file.seek(0, os.SEEK_END))
    )
    try:
        with soundfile.SoundFile(source) as sound:
            return bool(0 < sound.frames < _MOST_FLAC_FRAMES and len(sound.read(1)))
    except soundfile.SoundFileError:
        return False
