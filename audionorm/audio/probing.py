"""Stage 1: check a file's container, and open it with the decoder that suits it."""

import os
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO

from msgspec.structs import replace

from audionorm.audio.containers.flac import probe_flac
from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.containers.mpeg import probe_mp3
from audionorm.audio.containers.ogg import probe_ogg
from audionorm.audio.containers.riff import probe_wav
from audionorm.audio.containers.sizes import MOST_PADDING, PROMISED_END
from audionorm.audio.containers.tags import read_at
from audionorm.audio.decoders.ffmpeg_cli import FfmpegStream, find_ffmpeg
from audionorm.audio.decoders.pcm import PcmStream
from audionorm.audio.signature import identify, joined_file
from audionorm.audio.stream import AudioStream, DecodeOptions, check_length
from audionorm.audio.unsupported import pointer_kind, unsupported_kind
from audionorm.core.errors import DecodeError, importing
from audionorm.core.records import AudioRef

_PROBES = {"wav": probe_wav, "flac": probe_flac, "mp3": probe_mp3, "ogg": probe_ogg}
_SIMPLE_CONTAINERS = ("aiff", "au", "w64", "caf", "sphere")
_ONE_TRACK_CONTAINERS = ("wav", "flac", "mp3", *_SIMPLE_CONTAINERS)
_TEXT_STARTS = {
    b"<": "it is a web page or other markup, not audio",
    b"#EXTM3U": "it is a playlist, not audio",
    b"[playlist]": "it is a playlist, not audio",
    b"ffconcat": "it is a concat script, not audio",
}
_DEFAULTS = DecodeOptions()


@contextmanager
def probe(audio: AudioRef, options: DecodeOptions = _DEFAULTS) -> Iterator[AudioStream]:
    """The decoded stream of a file. Every fault of the file, now or later, is a DecodeError."""
    try:
        with audio.open() as file, closing(_open_stream(audio, file, options)) as stream:
            check_length((stream.container.promised_frames or 0) / stream.info.sample_rate)
            yield stream
    except DecodeError as error:
        error.audio = audio
        raise
    except (ValueError, RuntimeError, ArithmeticError) as cause:
        # Bad data makes the decoding libraries raise these too. From anywhere else, they are bugs.
        if _raising_package(cause) not in ("av", "soundfile"):
            raise
        crash = DecodeError("crashed", f"its decoder raised {cause!r}")
        crash.audio = audio
        raise crash from cause


def probe_container(file: BinaryIO, size: int) -> ContainerInfo:
    """What the container says, before any decoder sees it."""
    name, start = identify(file)
    if name in PROMISED_END:
        return _probe_by_size(file, name, start, size)
    if name is None:
        _refuse_known_non_audio(read_at(file, 0, 256))
    if name not in _PROBES:
        return ContainerInfo(name, [(start, size)])
    container = _PROBES[name](file, start, size)
    if joined := joined_file(file, container.parts[-1][1], size):
        container.note_joined(*joined)
    return container


def _probe_by_size(file: BinaryIO, name: str, start: int, size: int) -> ContainerInfo:
    """A container that states its size. Each further file of its kind behind it is a part."""
    container = ContainerInfo(name, [])
    while True:
        end = PROMISED_END[name](file, start, size)
        container.require_bytes(end, size)
        joined = joined_file(file, end, size, MOST_PADDING) if end > start else None
        container.parts.append((start, joined[1] if joined else size))
        if joined is None:
            break
        if joined[0] != name:
            container.note_joined(*joined)
            break
        start = joined[1]
    container.header_length_exact = name in _SIMPLE_CONTAINERS and len(container.parts) == 1
    return container


def _refuse_known_non_audio(head: bytes) -> None:
    """Name what a file is, if it is of a kind that is often mistaken for audio that we can read."""
    if problem := pointer_kind(head):
        raise DecodeError("unreadable", problem)
    if problem := unsupported_kind("", head):
        raise DecodeError("unsupported", problem)
    if b"\0" in head:
        return
    text = head.lstrip(b"\xef\xbb\xbf \r\n\t")
    for start, problem in _TEXT_STARTS.items():
        if text.startswith(start):
            raise DecodeError("unreadable", problem)


def _open_stream(audio: AudioRef, file: BinaryIO, options: DecodeOptions) -> AudioStream:
    try:
        size = file.seek(0, os.SEEK_END)
        if not size:
            raise DecodeError("unreadable", "it is empty (0 bytes)")
        file.seek(0)
        container = probe_container(file, size)
        if container.name in _ONE_TRACK_CONTAINERS and options.track:
            if isinstance(options.track, int):
                raise DecodeError("no_audio", f"it has no audio track {options.track}, only 0")
            options = replace(options, track=0)  # These formats have no language tag.
        return _open_decoder(audio, file, container, options)
    except OSError as cause:
        raise DecodeError("unreadable", f"it cannot be read ({cause.strerror})") from None


def _open_decoder(
    audio: AudioRef, file: BinaryIO, container: ContainerInfo, options: DecodeOptions
) -> AudioStream:
    """The stream of the first decoder that accepts a file. The ffmpeg program is the last resort."""
    for decoder in _decoders(container, options):
        try:
            return decoder(audio, file, container, options)
        except DecodeError as error:
            if error.reason != "unreadable":
                raise
            refusal = error
    if decoder is not FfmpegStream and find_ffmpeg():
        with suppress(DecodeError):
            return FfmpegStream(audio, file, container, options)
    raise refusal


def _decoders(container: ContainerInfo, options: DecodeOptions) -> Iterator[type[AudioStream]]:
    """The decoders to try, best first. A library is imported only when its decoder's turn comes."""
    too_wide_for_ffmpeg = container.pcm and container.pcm.kind == "i" and container.pcm.width > 4
    if options.decoder == "ffmpeg" and not too_wide_for_ffmpeg:
        yield FfmpegStream
        return
    if container.pcm:
        yield PcmStream
        return
    strict = not options.salvage  # The next three give up at the first fault.
    if strict and container.name == "flac" and container.header_length_exact:
        with importing():
            from audionorm.audio.decoders.pyav.flac import FlacStream
        yield FlacStream
    if strict and container.is_vorbis and options.track == 0:
        with importing():
            from audionorm.audio.decoders.sndfile import VorbisStream
        yield VorbisStream
    if strict and container.header_length_exact:
        with importing():
            from audionorm.audio.decoders.sndfile import SndfileStream
        yield SndfileStream
    with importing():
        from audionorm.audio.decoders.pyav.stream import PyavStream
    yield PyavStream


def _raising_package(error: Exception) -> str:
    """The top-level package of the code that raised an exception."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    module: str = frame.f_globals.get("__name__", "")
    return module.partition(".")[0]
