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
from audionorm.core.errors import DecodeError, RunError, importing, writing_temporary
from audionorm.core.records import AudioInfo

_CODEC = re.compile(r"Stream #0:\d+ -> #0:0 \((\w+)")
_AUDIO_TRACK = re.compile(r"Stream #0:\d+\S*: Audio:")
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
        result = subprocess.run([program, "-version"], capture_output=True, timeout=10, check=True)
        return result.stdout.split()[2].decode(errors="replace")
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

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        with writing_temporary(), tempfile.TemporaryDirectory(prefix="audionorm-") as folder:
            path = os.path.abspath(self.audio.local_path or self._copy_to(folder))
            command = self._command(path, start, end)
            log_path = os.path.join(folder, "log")
            with open(log_path, "wb") as log:
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
                )
            with process:
                try:
                    yield from self._read(process, path, log_path)
                finally:
                    process.kill()

    def _copy_to(self, folder: str) -> str:
        """Copy audio that is no local file. ffmpeg has to seek, so a pipe will not do."""
        path = os.path.join(folder, "audio")
        with open(path, "wb") as copy:
            self.file.seek(0)
            shutil.copyfileobj(self.file, copy)
        return path

    def _command(self, path: str, start: int, end: int) -> list[str]:
        """The command that decodes the bytes `start` to `end` of a file."""
        with importing():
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
        command[command.index("-i") + 1] = f"subfile,,start,{start},end,{end},,:file:{path}"
        return command

    def _read(
        self, process: "subprocess.Popen[bytes]", path: str, log_path: str
    ) -> Iterator[Piece]:
        """What the process writes. Then its status and its log say whether that was all."""
        assert process.stdout is not None
        pcm, layout = _read_wav_header(process.stdout)
        has_samples = False
        if pcm:
            self._describe(pcm, layout, _read_log(log_path))
            while data := process.stdout.read(BLOCK_FRAMES * pcm.width * pcm.channels):
                has_samples = True
                yield to_block(data, pcm), pcm.rate
        status = process.wait()
        log = _read_log(log_path)
        if status < 0:
            raise DecodeError("crashed", f"ffmpeg was ended by signal {-status}")
        if "matches no streams" in log:
            raise DecodeError("no_audio", f"it has no audio track {self.options.track}")
        fault = _FAULT.search(log if pcm is None else log.partition("Stream mapping:")[2])
        reason = fault[1].rpartition(f"{path}: ")[2].strip() if fault else f"status {status}"
        if pcm is None:
            raise DecodeError("unreadable", f"ffmpeg cannot open it ({reason})")
        if not has_samples and self.container.promised_frames:
            raise DecodeError("unreadable", "this version of ffmpeg decodes no samples from it")
        if fault or status:
            self.report_damage(f"ffmpeg cannot decode all of it ({reason})")

    def _describe(self, pcm: Pcm, layout: tuple[str, ...], log: str) -> None:
        """Adopt the format that ffmpeg writes, with the codec and the length from its log."""
        container = self.container
        match = _CODEC.search(log)
        codec = match[1] if match else "unknown"
        info = AudioInfo(
            codec=codec,
            decoder="ffmpeg",
            sample_rate=pcm.rate,
            channels=pcm.channels,
            sample_format=container.pcm.sample_format if container.pcm else codec,
            layout=container.layout if container.pcm else layout,
        )
        self._adopt_format(info)
        tracks = _AUDIO_TRACK.findall(log.partition("Stream mapping:")[0])
        if len(tracks) > 1 and self.options.track == 0:
            self.flags.add("other_tracks")
        if container.claimed_seconds is None and (match := _DURATION.search(log)):
            hours, minutes, seconds = match.groups()
            container.claimed_seconds = int(hours) * 3600 + int(minutes) * 60 + float(seconds)


def _read_wav_header(pipe: IO[bytes]) -> tuple[Pcm | None, tuple[str, ...]]:
    """Read up to the samples. Returns their format, or None if there are none, and their layout."""
    pcm = None
    layout: tuple[str, ...] = ()
    pipe.read(12)
    while len(head := pipe.read(8)) == 8:
        name, length = struct.unpack("<4sI", head)
        if name == b"data":
            return pcm, layout
        body = pipe.read(length + length % 2)
        if name == b"fmt ":
            pcm, layout = parse_format(body, "<")
    return None, ()


def _read_log(path: str) -> str:
    with open(path, "rb") as log:
        return log.read(_LOG_BYTES).decode(errors="surrogateescape")
