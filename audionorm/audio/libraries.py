"""Questions for the decoding libraries. Each is slow to import, so it is loaded on first use."""

from functools import cache
from typing import BinaryIO

from audionorm.audio.decoders import ffmpeg_cli
from audionorm.core.errors import importing
from audionorm.core.extras import installed_version
from audionorm.core.records import AudioRef, SubtitleTracks

_REVISION = 1
"""Raise it when a fix to our code changes what a file decodes or mixes to."""

_PACKAGES = {"soundfile": "soundfile", "pyav": "av"}


@cache
def decoder_id(decoder: str | None) -> str:
    """A text that changes when the `decoder` of an AudioInfo may give other samples."""
    if decoder == "ffmpeg":
        return f"{_REVISION}/{ffmpeg_cli.version()}"
    if decoder in _PACKAGES:
        return f"{_REVISION}/{installed_version(_PACKAGES[decoder])}"
    return str(_REVISION)


def decoder_version(decoder: str) -> str | None:
    """The version of the libsndfile in "soundfile", of the FFmpeg in "av", or of "ffmpeg" itself.

    It is None if the ffmpeg program does not run. A broken library raises its own exception.
    """
    if decoder == "soundfile":
        from audionorm.audio.decoders import sndfile

        return sndfile.version()
    if decoder == "av":
        from audionorm.audio.decoders.pyav import library

        return library.version()
    return ffmpeg_cli.version()


def read_subtitle_tracks(file: AudioRef, track: int | str) -> SubtitleTracks:
    """The subtitles inside a file. A file that cannot be read has none: decoding names its fault."""
    with importing():
        from audionorm.audio.decoders.pyav import subtitles
    return subtitles.read_subtitle_tracks(file, track)


def soundfile_opens(file: str | BinaryIO) -> bool:
    """Whether `soundfile.read` opens a file. It parses header blocks that our decoders pass over."""
    with importing():
        from audionorm.audio.decoders import sndfile
    return sndfile.can_open(file)
