"""One recording's way to verified clips: probe, downmix, resample, chunk, write and verify."""

from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.chunk import chunk, power_frame
from audionorm.audio.chunking.segments import OVERSHOOT_SECONDS
from audionorm.audio.chunking.silence import cut_at_silences
from audionorm.audio.chunking.spans import ChunkOptions, Span, account, main_reason
from audionorm.audio.decoders import ffmpeg_cli
from audionorm.audio.decoders.ffmpeg_cli import find_ffmpeg, require_ffmpeg
from audionorm.audio.downmixing import SignalStats, downmix
from audionorm.audio.dsp.arrays import FULL_SCALE, Block, Samples, as_float
from audionorm.audio.dsp.fingerprint import LEAST_FRAMES, RATE, Index, Words, fingerprint
from audionorm.audio.dsp.forced_path import worst_gap
from audionorm.audio.dsp.grid import Grid, Resampler, grid_for, resample_windows
from audionorm.audio.dsp.level import frame_power
from audionorm.audio.dsp.mixing import Mix
from audionorm.audio.inspection import fingerprint_file, has_other_rate, inspect_file
from audionorm.audio.output_format import HEADER_BYTES, OutputFormat
from audionorm.audio.probing import probe
from audionorm.audio.recipe import Job, Recipe, digest, for_mode
from audionorm.audio.resampling import Range, Resampled, resample, resample_ahead
from audionorm.audio.signature import EXTENSIONS, has_audio_extension, has_signature, identify
from audionorm.audio.stream import AudioStream, DecodeOptions
from audionorm.audio.verification import verify
from audionorm.audio.writer import LevelOptions, write_clips

__all__ = [
    "EXTENSIONS",
    "FULL_SCALE",
    "HEADER_BYTES",
    "LEAST_FRAMES",
    "OVERSHOOT_SECONDS",
    "RATE",
    "Activity",
    "AudioStream",
    "Block",
    "ChunkOptions",
    "DecodeOptions",
    "Grid",
    "Index",
    "Job",
    "LevelOptions",
    "Mix",
    "OutputFormat",
    "Range",
    "Recipe",
    "Resampled",
    "Resampler",
    "Samples",
    "SignalStats",
    "Span",
    "Words",
    "account",
    "as_float",
    "chunk",
    "cut_at_silences",
    "digest",
    "downmix",
    "ffmpeg_cli",
    "find_ffmpeg",
    "fingerprint",
    "fingerprint_file",
    "for_mode",
    "frame_power",
    "grid_for",
    "has_audio_extension",
    "has_other_rate",
    "has_signature",
    "identify",
    "inspect_file",
    "main_reason",
    "power_frame",
    "probe",
    "require_ffmpeg",
    "resample",
    "resample_ahead",
    "resample_windows",
    "verify",
    "worst_gap",
    "write_clips",
]
