"""The real readings that the evaluations use."""

import numpy as np
import soundfile
import soxr


def rows_of(path):
    """The last column of a pipe list, by its first."""
    return {row.split("|")[0]: row.split("|")[-1] for row in path.read_text("utf-8").splitlines()}


def lj_clips(data):
    texts = rows_of(data / "speech/lj001.csv")
    return {
        path: texts[path.stem]
        for path in sorted(data.glob("corpus/**/LJ001-*.wav"), key=lambda path: path.name)
    }


def joined(paths, target):
    """Write files as one recording, with faint noise of 0.15 to 0.6 s between. Returns their times."""
    chance, parts, times, at = np.random.default_rng(0), [], [], 0
    for path in paths:
        samples, rate = soundfile.read(path)
        said = soxr.resample(samples, rate, 22050)
        parts += [said, chance.normal(0, 3e-4, int(22050 * chance.uniform(0.15, 0.6)))]
        times.append((at / 22050, (at + len(said)) / 22050))
        at += len(said) + len(parts[-1])
    soundfile.write(target, np.concatenate(parts), 22050)
    return times
