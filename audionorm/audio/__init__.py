"""Audio itself: decode a file, measure it, and turn it into verified clips.

A source goes through five stages, which `stages.run_stages` calls in order: probe, downmix,
resample, chunk, and verify. This package starts no processes and knows no output folder. Importing
it loads no decoder library, and not soxr.

To make clips: `make_recipe`, then `make_clips` or, for several workers, `LongFile`.
To read a file: `probe` for its blocks, `inspect_file` for facts, and `Recording` for a model.
"""

from audionorm.audio.chunking.cues import Cue, cues_in_samples
from audionorm.audio.chunking.segments import OVERSHOOT_SECONDS
from audionorm.audio.chunking.spans import ChunkOptions, dropped_samples, main_reason
from audionorm.audio.decoders.ffmpeg_cli import find_ffmpeg, require_ffmpeg
from audionorm.audio.dsp.arrays import FULL_SCALE, Block, Samples, as_float, true_runs
from audionorm.audio.dsp.envelope import envelope
from audionorm.audio.dsp.fingerprint import Fingerprint, FingerprintIndex, Match
from audionorm.audio.dsp.grid import Grid, Resampler, grid_for
from audionorm.audio.dsp.soxr_resampler import SoxrResampler
from audionorm.audio.dsp.waveform import waveform_similarity
from audionorm.audio.estimate import estimate_source
from audionorm.audio.inspection import (
    has_other_rate,
    inspect_file,
    measure_snr_db,
)
from audionorm.audio.libraries import decoder_id, decoder_version, read_subtitle_tracks
from audionorm.audio.long_file import LongFile, RangeTask
from audionorm.audio.output_format import OutputFormat
from audionorm.audio.probing import probe
from audionorm.audio.recipe import Job, Recipe, make_recipe
from audionorm.audio.recording import Recording, acoustic_fingerprint
from audionorm.audio.rereading import has_same_hashes, read_again
from audionorm.audio.signature import EXTENSIONS, has_audio_extension, identify
from audionorm.audio.stages import make_clips
from audionorm.audio.stream import AudioStream, DecodeOptions
from audionorm.audio.unsupported import (
    is_unopened_archive,
    misnamed_archive,
    pointer_kind,
    unsupported_kind,
)

__all__ = [
    "EXTENSIONS",
    "FULL_SCALE",
    "OVERSHOOT_SECONDS",
    "AudioStream",
    "Block",
    "ChunkOptions",
    "Cue",
    "DecodeOptions",
    "Fingerprint",
    "FingerprintIndex",
    "Grid",
    "Job",
    "LongFile",
    "Match",
    "OutputFormat",
    "RangeTask",
    "Recipe",
    "Recording",
    "Resampler",
    "Samples",
    "SoxrResampler",
    "acoustic_fingerprint",
    "as_float",
    "cues_in_samples",
    "decoder_id",
    "decoder_version",
    "dropped_samples",
    "envelope",
    "estimate_source",
    "find_ffmpeg",
    "grid_for",
    "has_audio_extension",
    "has_other_rate",
    "has_same_hashes",
    "identify",
    "inspect_file",
    "is_unopened_archive",
    "main_reason",
    "make_clips",
    "make_recipe",
    "measure_snr_db",
    "misnamed_archive",
    "pointer_kind",
    "probe",
    "read_again",
    "read_subtitle_tracks",
    "require_ffmpeg",
    "true_runs",
    "unsupported_kind",
    "waveform_similarity",
]
