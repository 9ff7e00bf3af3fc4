"""The ffmpeg program: for what the libraries refuse or crash on, and for `decoder: ffmpeg`."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from typing import IO, Any

from audionorm.decode import demuxers
from audionorm.decode.containers.riff import parse_format
from audionorm.decode.containers.survey import Pcm, Survey
from audionorm.decode.errors import DecodeError
from audionorm.decode.pcm import to_block
from audionorm.decode.pieces import Piece, PieceStream
from audionorm.decode.stream import BLOCK_FRAMES, Format, Request, check_limits

_CODEC = re.compile(r"Stream #0:\d+ -> #0:0 \((\w+)")
_FAULT = re.compile(r"\[(?:error|fatal)\] (.*)")
_DURATION = re.compile(r"Duration: (\d+):(\d+):([\d.]+)")
_LOG_BYTES = 2**20


def find_program() -> str | None:
    """The path of ffmpeg, if it is installed."""
    return shutil.which("ffmpeg")


def version() -> str | None:
    """The version of the program, if it is installed and runs."""
    program = find_program()
    if program is None:
        return None
    try:
        said = subprocess.run([program, "-version"], capture_output=True, timeout=10, check=True)
        return said.stdout.split()[2].decode(errors="replace")
    except (OSError, subprocess.SubprocessError, IndexError):
        return None


class ProgramStream(PieceStream):
    """Reads float WAV from a pipe. The worker's time limit covers the process too."""

    def __init__(self, path: str, survey: Survey, request: Request) -> None:
        self._path = os.path.abspath(path)
        super().__init__(survey, request)

    def _command(self, start: int, end: int) -> list[str]:
        import ffmpeg

        reading: dict[str, Any] = {"protocol_whitelist": "file,subfile", "threads": 1}
        if pcm := self.survey.pcm:  # ffmpeg would misread big-endian WAV, and a stale size.
            check_limits(pcm.rate, pcm.channels)
            end -= (end - start) % (pcm.width * pcm.channels)
            reading |= {"f": pcm.name, "ar": pcm.rate, "ac": pcm.channels}
        else:
            reading |= {"format_whitelist": demuxers.ALLOWED, "err_detect": "crccheck+explode"}
            if forced := demuxers.FORCED.get(self.survey.container or ""):
                reading["f"] = forced
        if start == end:
            raise DecodeError("no_audio", "it holds no samples")
        track = self.request.track
        # The path goes in last, because ffmpeg-python cannot take one that is not UTF-8.
        source = ffmpeg.input("PATH", **reading)
        chosen = source[f"a:{track}" if isinstance(track, int) else f"a:m:language:{track}"]
        writing = {"f": "wav", "acodec": "pcm_f32le", "map_metadata": -1}
        if self.request.timeline and self.survey.container in demuxers.TIMED:
            writing["af"] = f"aresample=async=1:first_pts=0:min_hard_comp={demuxers.GAP_SECONDS}"
        program = [find_program(), "-nostdin", "-nostats", "-hide_banner", "-v", "level+info"]
        command: list[str] = ffmpeg.output(chosen, "pipe:1", **writing).compile(program)
        command[command.index("-i") + 1] = f"subfile,,start,{start},end,{end},,:file:{self._path}"
        return command

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        command = self._command(start, end)
        with tempfile.TemporaryDirectory(prefix="audionorm-") as folder:
            log_path = os.path.join(folder, "log")
            with open(log_path, "wb") as log:
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
                )
            with process:
                try:
                    yield from self._read(process, log_path)
                finally:
                    process.kill()

    def _read(self, process: "subprocess.Popen[bytes]", log_path: str) -> Iterator[Piece]:
        assert process.stdout is not None
        pcm, layout = _header(process.stdout)
        heard = False
        if pcm:
            self._describe(pcm, layout, _log(log_path))
            while data := process.stdout.read(BLOCK_FRAMES * pcm.width * pcm.channels):
                heard = True
                yield to_block(data, pcm), pcm.rate
        status, said = process.wait(), _log(log_path)
        if status < 0:
            raise DecodeError("crashed", f"ffmpeg was ended by signal {-status}")
        if "matches no streams" in said:
            raise DecodeError("no_audio", f"it has no audio track {self.request.track}")
        fault = _FAULT.search(said if pcm is None else said.partition("Stream mapping:")[2])
        why = fault[1].rpartition(self._path + ": ")[2].strip() if fault else f"status {status}"
        if pcm is None:
            raise DecodeError("unreadable", f"ffmpeg cannot open it ({why})")
        if not heard and self.survey.promised_frames:
            raise DecodeError("unreadable", "this version of ffmpeg decodes no samples from it")
        if fault or status:
            self.damaged(f"ffmpeg cannot decode all of it ({why})")

    def _describe(self, pcm: Pcm, layout: tuple[str, ...], said: str) -> None:
        codec = match[1] if (match := _CODEC.search(said)) else "unknown"
        stored = self.survey.pcm
        sample_format = stored.sample_format if stored else codec
        layout = self.survey.layout if stored else layout
        self.announce(Format(codec, "ffmpeg", pcm.rate, pcm.channels, sample_format, layout))
        if self.survey.claimed_seconds is None and (match := _DURATION.search(said)):
            self.survey.claimed_seconds = (
                int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])
            )


def _header(pipe: IO[bytes]) -> tuple[Pcm | None, tuple[str, ...]]:
    found: tuple[Pcm | None, tuple[str, ...]] = None, ()
    pipe.read(12)
    while len(head := pipe.read(8)) == 8:
        name, length = struct.unpack("<4sI", head)
        if name == b"data":
            return found
        body = pipe.read(length + length % 2)
        if name == b"fmt ":
            found = parse_format(body, "<")
    return None, ()


def _log(path: str) -> str:
    with open(path, "rb") as log:
        return log.read(_LOG_BYTES).decode(errors="surrogateescape")
