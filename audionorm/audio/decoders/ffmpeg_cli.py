"""The ffmpeg program: for what the libraries refuse or crash on, and for `decoder: ffmpeg`."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from typing import IO, Any

from audionorm.audio.containers.info import Pcm
from audionorm.audio.containers.riff import parse_format
from audionorm.audio.decoders import demuxers
from audionorm.audio.decoders.pcm import to_block
from audionorm.audio.decoders.pieces import Piece, PieceStream
from audionorm.audio.stream import BLOCK_FRAMES, check_format
from audionorm.core.errors import DecodeError, RunError
from audionorm.core.records import AudioInfo

_CODEC = re.compile(r"Stream #0:\d+ -> #0:0 \((\w+)")
_FAULT = re.compile(r"\[(?:error|fatal)\] (.*)")
_DURATION = re.compile(r"Duration: (\d+):(\d+):([\d.]+)")
_LOG_BYTES = 2**20


def find_ffmpeg() -> str | None:
    """The path of ffmpeg, if it is installed."""
    return shutil.which("ffmpeg")


def version() -> str | None:
    """The version of the program, if it is installed and runs."""
    program = find_ffmpeg()
    if program is None:
        return None
    try:
        said = subprocess.run([program, "-version"], capture_output=True, timeout=10, check=True)
        return said.stdout.split()[2].decode(errors="replace")
    except (OSError, subprocess.SubprocessError, IndexError):
        return None


def require_ffmpeg() -> None:
    """Raise RunError unless the program runs, so that no input file is blamed for that."""
    if not version():
        raise RunError(
            "decoder is ffmpeg, but no ffmpeg on the PATH runs. Install it, or use auto."
        )


class FfmpegStream(PieceStream):
    """Reads float WAV from a pipe. The worker's time limit covers the process too."""

    def _command(self, start: int, end: int) -> list[str]:
        import ffmpeg

        reading: dict[str, Any] = {"protocol_whitelist": "file,subfile", "threads": 1}
        if pcm := self.container.pcm:  # ffmpeg would misread big-endian WAV, and a stale size.
            check_format(pcm.rate, pcm.channels)
            end -= (end - start) % (pcm.width * pcm.channels)
            reading |= {"f": pcm.name, "ar": pcm.rate, "ac": pcm.channels}
        else:
            reading |= {"format_whitelist": demuxers.ALLOWED, "err_detect": "crccheck+explode"}
            if forced := demuxers.FORCED.get(self.container.name or ""):
                reading["f"] = forced
        if start == end:
            raise DecodeError("no_audio", "it holds no samples")
        track = self.options.track
        # The path goes in last, because ffmpeg-python cannot take one that is not UTF-8.
        source = ffmpeg.input("PATH", **reading)
        chosen = source[f"a:{track}" if isinstance(track, int) else f"a:m:language:{track}"]
        writing = {"f": "wav", "acodec": "pcm_f32le", "map_metadata": -1}
        if self.options.timeline and self.container.name in demuxers.TIMED:
            writing["af"] = f"aresample=async=1:first_pts=0:min_hard_comp={demuxers.GAP_SECONDS}"
        program = [find_ffmpeg(), "-nostdin", "-nostats", "-hide_banner", "-v", "level+info"]
        command: list[str] = ffmpeg.output(chosen, "pipe:1", **writing).compile(program)
        command[command.index("-i") + 1] = f"subfile,,start,{start},end,{end},,:file:{self._path}"
        return command

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        with tempfile.TemporaryDirectory(prefix="audionorm-") as folder:
            self._path = os.path.abspath(self.audio.local_path or os.path.join(folder, "audio"))
            if not self.audio.local_path:  # ffmpeg has to seek, so a pipe will not do.
                with open(self._path, "wb") as copy:
                    self.file.seek(0)
                    shutil.copyfileobj(self.file, copy)
            command, log_path = self._command(start, end), os.path.join(folder, "log")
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
            raise DecodeError("no_audio", f"it has no audio track {self.options.track}")
        fault = _FAULT.search(said if pcm is None else said.partition("Stream mapping:")[2])
        why = fault[1].rpartition(self._path + ": ")[2].strip() if fault else f"status {status}"
        if pcm is None:
            raise DecodeError("unreadable", f"ffmpeg cannot open it ({why})")
        if not heard and self.container.promised_frames:
            raise DecodeError("unreadable", "this version of ffmpeg decodes no samples from it")
        if fault or status:
            self.report_damage(f"ffmpeg cannot decode all of it ({why})")

    def _describe(self, pcm: Pcm, layout: tuple[str, ...], said: str) -> None:
        codec = match[1] if (match := _CODEC.search(said)) else "unknown"
        stored = self.container.pcm
        sample_format = stored.sample_format if stored else codec
        layout = self.container.layout if stored else layout
        info = AudioInfo(
            codec=codec, decoder="ffmpeg", sample_rate=pcm.rate, channels=pcm.channels,
            sample_format=sample_format, layout=layout,
        )  # fmt: skip
        self.announce(info)
        if self.container.claimed_seconds is None and (match := _DURATION.search(said)):
            self.container.claimed_seconds = (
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
