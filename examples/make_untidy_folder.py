"""Make a small untidy folder to try audionorm on: mixed rates, channels and formats."""

import sys
from pathlib import Path

import numpy as np
import soundfile

FILES = {
    "piano/take 1.wav": (48000, 2, 21.0, "PCM_24"),
    "piano/take 2.FLAC": (44100, 2, 17.5, "PCM_16"),
    "organ/chords.mp3": (44100, 1, 12.0, "MPEG_LAYER_III"),
    "organ/chords.ogg": (32000, 2, 9.3, "VORBIS"),
    "float.aiff": (96000, 1, 8.2, "FLOAT"),
    "jingle.wav": (22050, 1, 1.5, "PCM_16"),
}


def tune(seconds, rate, channels, seed):
    """Plucked notes on a pentatonic scale, over a little hiss."""
    random = np.random.default_rng(seed)
    time = np.arange(int(seconds * rate)) / rate
    notes = 220 * 2 ** (random.choice([0, 3, 5, 7, 10, 12], int(seconds * 4) + 1) / 12)
    since, hertz = time % 0.25, notes[(time * 4).astype(int)]
    sound = sum(np.sin(2 * np.pi * k * hertz * since) / k**2 for k in range(1, 9))
    plucked = 0.3 * sound * np.exp(-14 * since)
    return plucked[:, None] + random.normal(0, 0.002, (len(time), channels))


def main(folder):
    for seed, (name, (rate, channels, seconds, subtype)) in enumerate(FILES.items()):
        path = folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, tune(seconds, rate, channels, seed), rate, subtype)
    (folder / "notes.nfo").write_text("Synthesized for trying audionorm.\n")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "data/demo-raw"))
