"""The job as it is written with librosa, Lhotse or torchaudio, and two floors under it.

Usage: python python_peers.py TOOL INPUT OUTPUT RATE [CLIP_SECONDS]
"""

import os
import sys
from functools import partial
from pathlib import Path


def write_clips(samples, path, output, rate, seconds):
    import soundfile

    length = seconds * rate or len(samples)
    for index in range(len(samples) // length):
        soundfile.write(
            output / f"{path.stem}_{index}.wav",
            samples[index * length : (index + 1) * length],
            rate,
            "PCM_16",
        )


def with_librosa(path, output, rate, seconds):
    import librosa

    write_clips(librosa.load(path, sr=rate)[0], path, output, rate, seconds)


def librosa(paths, *job):
    import joblib

    joblib.Parallel(-1)(joblib.delayed(with_librosa)(path, *job) for path in paths)


def lhotse(paths, output, rate, seconds):
    from lhotse import CutSet, Recording, RecordingSet

    cuts = CutSet.from_manifests(RecordingSet.from_recordings(map(Recording.from_file, paths)))
    if seconds:
        cuts = cuts.cut_into_windows(seconds).filter(lambda cut: cut.duration >= seconds)
    cuts = CutSet.from_cuts(
        cut.resample(rate).to_mono(mono_downmix=True)
        if cut.num_channels > 1
        else cut.resample(rate)
        for cut in cuts
    )
    cuts.save_audios(output, encoding="PCM_16", num_jobs=os.cpu_count(), progress_bar=False)


def torchaudio(paths, output, rate, seconds):
    """The plain loop: one file at a time, with the filter that audionorm uses."""
    import soundfile
    import torch
    from torchaudio.functional import resample

    from audionorm.workers.resamplers.torch_resampler import KAISER

    device = "cuda" if torch.cuda.is_available() else "cpu"
    for path in paths:
        samples, its_rate = soundfile.read(path, dtype="float32", always_2d=True)
        mono = torch.from_numpy(samples).to(device).mean(dim=1)
        result = resample(mono, its_rate, rate, resampling_method="sinc_interp_kaiser", **KAISER)
        write_clips(result.cpu().numpy(), path, output, rate, seconds)


def blocks_of(path):
    from audionorm.audio.probing import probe
    from audionorm.core.records import AudioRef

    with probe(AudioRef(path=str(path))) as stream:
        while (block := stream.read(2**19)) is not None:
            yield block, stream.info.sample_rate


def decode_one(path, *_):
    for _ in blocks_of(path):
        pass


def convert_one(path, output, rate, _):
    """Decode, mix, resample and write a short file. Only our reader's own checks remain."""
    import soxr

    from audionorm.audio.dsp.level import quantize
    from audionorm.audio.dsp.mixing import apply_mix, first_guess
    from audionorm.audio.output_format import OutputFormat

    ((block, its_rate),) = blocks_of(path)
    mono = apply_mix(block, first_guess(block.shape[1], ()))
    samples = quantize(soxr.resample(mono, its_rate, rate), 0)
    with open(output / f"{path.stem}.wav", "wb") as file:
        file.writelines([OutputFormat(sample_rate=rate).header(len(samples)), samples])


def forked(function, paths, *job):
    """On all cores, with the allocator set up as in audionorm's workers."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import multiprocessing

    from audionorm.workers.worker import keep_freed_memory

    with multiprocessing.get_context("fork").Pool(initializer=keep_freed_memory) as pool:
        pool.starmap(function, [(path, *job) for path in paths], max(1, len(paths) // 64))


if __name__ == "__main__":
    tool, folder, output, rate, seconds = (*sys.argv[1:], 0)[:5]
    tools = {
        "librosa": librosa,
        "lhotse": lhotse,
        "torchaudio": torchaudio,
        "decoding": partial(forked, decode_one),
        "unchecked": partial(forked, convert_one),
    }
    tools[tool](sorted(Path(folder).iterdir()), Path(output), int(rate), int(seconds))
