"""Survey a file, and choose its decoder."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO

from audionorm.decode.containers.flac import survey_flac
from audionorm.decode.containers.mpeg import survey_mp3
from audionorm.decode.containers.ogg import survey_ogg
from audionorm.decode.containers.riff import survey_wav
from audionorm.decode.containers.sizes import PROMISED_END
from audionorm.decode.containers.survey import Survey
from audionorm.decode.containers.tags import read_at
from audionorm.decode.errors import DecodeError
from audionorm.decode.pcm import PcmStream
from audionorm.decode.program import ProgramStream, find_program
from audionorm.decode.signature import identify
from audionorm.decode.stream import Request, Stream

_SURVEYS = {"wav": survey_wav, "flac": survey_flac, "mp3": survey_mp3, "ogg": survey_ogg}
_SIMPLE = ("aiff", "au", "w64", "caf", "sphere")
_ONE_TRACK = ("wav", "flac", "mp3", *_SIMPLE)
_TEXT_STARTS = {
    b"<": "it is a web page or other markup, not audio",
    b"#EXTM3U": "it is a playlist, not audio",
    b"[playlist]": "it is a playlist, not audio",
    b"ffconcat": "it is a concat script, not audio",
    b"version https://git-lfs": "it is a Git LFS pointer, not audio: run `git lfs pull`",
}


def survey_file(file: BinaryIO, size: int) -> Survey:
    """What the container says, before any decoder sees it."""
    container, start = identify(file)
    if container in _SURVEYS:
        return _SURVEYS[container](file, start, size)
    if container is None:
        head = read_at(file, 0, 256)
        for text, problem in _TEXT_STARTS.items():
            if head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(text) and b"\0" not in head:
                raise DecodeError("unreadable", problem)
    found = Survey(container, [(start, size)], plain=container in _SIMPLE)
    if container in PROMISED_END:
        found.require_bytes(PROMISED_END[container](file, start, size), size)
    return found


@contextmanager
def open_audio(path: str, request: Request) -> Iterator[Stream]:
    """The stream of a file. Every fault of the file, then or later, is a DecodeError."""
    with _open_file(path) as file:
        try:
            stream = _choose(path, file, request)
        except OSError as cause:
            raise DecodeError("unreadable", f"it cannot be read ({cause.strerror})") from None
        with closing(stream):
            stream.check_length((stream.survey.promised_frames or 0) / stream.format.rate)
            yield stream


def _open_file(path: str) -> BinaryIO:
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            raise DecodeError("unreadable", "it is a folder that cannot be searched")
        if not stat.S_ISREG(mode):
            raise DecodeError("unreadable", "it is not a regular file")
        return open(path, "rb")
    except OSError as cause:
        why = "it is a link to nothing" if os.path.islink(path) else cause.strerror
        raise DecodeError("unreadable", f"it cannot be opened ({why})") from None


@contextmanager
def _unless_refused() -> Iterator[None]:
    """Go on to the next decoder if this one cannot open the file."""
    try:
        yield
    except DecodeError as fault:
        if fault.reason != "unreadable":
            raise


def _choose(path: str, file: BinaryIO, request: Request) -> Stream:
    size = os.fstat(file.fileno()).st_size
    if not size:
        raise DecodeError("unreadable", "it is empty (0 bytes)")
    survey = survey_file(file, size)
    if survey.container in _ONE_TRACK and request.track:
        if isinstance(request.track, int):
            raise DecodeError("no_audio", f"it has no audio track {request.track}, only 0")
        request = request._replace(track=0)  # These formats have no language tag to choose by.
    too_wide_for_ffmpeg = survey.pcm and survey.pcm.kind == "i" and survey.pcm.width > 4
    if request.decoder == "ffmpeg" and not too_wide_for_ffmpeg:
        return ProgramStream(path, survey, request)
    if survey.pcm:
        return PcmStream(file, survey, request)
    if not request.salvage:  # These give up at the first fault.
        if survey.container == "flac" and survey.plain:
            from audionorm.decode.flac import FlacStream

            with _unless_refused():
                return FlacStream(file, survey, request)
        if survey.plain or (survey.vorbis and request.track == 0):
            from audionorm.decode.sndfile import SndfileStream, VorbisStream

            with _unless_refused():
                if survey.vorbis:
                    return VorbisStream(file, survey, request)
                return SndfileStream(path, survey, request)
    from audionorm.decode.libav import LibavStream

    try:
        return LibavStream(file, survey, request)
    except DecodeError as refusal:
        if refusal.reason == "unreadable" and find_program():
            with suppress(DecodeError):
                return ProgramStream(path, survey, request)
        raise
