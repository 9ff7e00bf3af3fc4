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
from audionorm.audio.containers.sizes import PROMISED_END
from audionorm.audio.containers.tags import read_at
from audionorm.audio.decoders.ffmpeg_cli import FfmpegStream, find_ffmpeg
from audionorm.audio.signature import identify
from audionorm.audio.stream import AudioStream, DecodeOptions
from audionorm.core.errors import DecodeError, load
from audionorm.core.records import AudioRef

_PROBES = {"wav": probe_wav, "flac": probe_flac, "mp3": probe_mp3, "ogg": probe_ogg}
_SIMPLE = ("aiff", "au", "w64", "caf", "sphere")
_ONE_TRACK = ("wav", "flac", "mp3", *_SIMPLE)
_TEXT_STARTS = {
    b"<": "it is a web page or other markup, not audio",
    b"#EXTM3U": "it is a playlist, not audio",
    b"[playlist]": "it is a playlist, not audio",
    b"ffconcat": "it is a concat script, not audio",
    b"version https://git-lfs": "it is a Git LFS pointer, not audio: run `git lfs pull`",
}
_DEFAULTS = DecodeOptions()


@contextmanager
def probe(audio: AudioRef, options: DecodeOptions = _DEFAULTS) -> Iterator[AudioStream]:
    """The decoded stream of a file. Every fault of the file, now or later, is a DecodeError."""
    try:
        with audio.open() as file, closing(_open_stream(audio, file, options)) as stream:
            stream.check_length((stream.container.promised_frames or 0) / stream.info.sample_rate)
            yield stream
    except DecodeError as fault:
        fault.audio = audio
        raise
    except (ValueError, RuntimeError, ArithmeticError) as cause:
        # Bad data makes the decoding libraries raise these too. From anywhere else, they are bugs.
        *_, (frame, _) = traceback.walk_tb(cause.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("av", "soundfile"):
            raise
        refusal = DecodeError("crashed", f"its decoder raised {cause!r}")
        refusal.audio = audio
        raise refusal from cause


def probe_container(file: BinaryIO, size: int) -> ContainerInfo:
    """What the container says, before any decoder sees it."""
    name, start = identify(file)
    if name in _PROBES:
        return _PROBES[name](file, start, size)
    if name is None:
        head = read_at(file, 0, 256)
        if head.removeprefix(b"\2").startswith(b"#!SILK"):
            problem = "it is SILK, as WeChat and QQ record, which FFmpeg cannot decode"
            raise DecodeError("unreadable", f"{problem}: convert it with a SILK decoder")
        for text, problem in _TEXT_STARTS.items():
            if head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(text) and b"\0" not in head:
                raise DecodeError("unreadable", problem)
    container = ContainerInfo(name, [(start, size)], header_length_exact=name in _SIMPLE)
    if name in PROMISED_END:
        container.require_bytes(PROMISED_END[name](file, start, size), size)
    return container


def _decoders(container: ContainerInfo, options: DecodeOptions) -> Iterator[str]:
    """The decoders to try, best first. Their libraries are slow to import, so they are only named."""
    too_wide_for_ffmpeg = container.pcm and container.pcm.kind == "i" and container.pcm.width > 4
    if options.decoder == "ffmpeg" and not too_wide_for_ffmpeg:
        yield "ffmpeg_cli:FfmpegStream"
    elif container.pcm:
        yield "pcm:PcmStream"
    else:
        strict = not options.salvage  # The first three give up at the first fault.
        if strict and container.name == "flac" and container.header_length_exact:
            yield "flac:FlacStream"
        if strict and container.vorbis and options.track == 0:
            yield "sndfile:VorbisStream"
        if strict and container.header_length_exact:
            yield "sndfile:SndfileStream"
        yield "pyav:PyavStream"


def _open_stream(audio: AudioRef, file: BinaryIO, options: DecodeOptions) -> AudioStream:
    try:
        size = file.seek(0, os.SEEK_END)
        if not size:
            raise DecodeError("unreadable", "it is empty (0 bytes)")
        file.seek(0)
        container = probe_container(file, size)
        if container.name in _ONE_TRACK and options.track:
            if isinstance(options.track, int):
                raise DecodeError("no_audio", f"it has no audio track {options.track}, only 0")
            options = replace(options, track=0)  # These formats have no language tag.
        for name in _decoders(container, options):
            decoder: type[AudioStream] = load(f"audionorm.audio.decoders.{name}")
            try:
                return decoder(audio, file, container, options)
            except DecodeError as fault:
                if fault.reason != "unreadable":
                    raise
                refusal = fault
        if decoder is not FfmpegStream and find_ffmpeg():
            with suppress(DecodeError):
                return FfmpegStream(audio, file, container, options)
        raise refusal
    except OSError as cause:
        raise DecodeError("unreadable", f"it cannot be read ({cause.strerror})") from None
