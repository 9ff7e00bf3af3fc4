"""Whether two short sounds are one recording, or only two takes.

Takes of a word can have the same spectrum, but not the same waveform. The measure is the peak of
the cross-correlation, with each spectrum half whitened so that one strong harmonic cannot decide it
(Knapp and Carter, "The Generalized Correlation Method for Estimation of Time Delay", 1976).
"""

import numpy as np

from audionorm.audio.dsp.arrays import Samples

_LOW_HZ = 300
_HIGH_HZ = 3000


def waveform_similarity(one: Samples, other: Samples, rate: int) -> float:
    """From 0 to 1. Gain, delay and a shift of phase do not change it."""
    size = 1 << (len(one) + len(other)).bit_length()
    band = slice(_LOW_HZ * size // rate, _HIGH_HZ * size // rate)
    spectra = []
    for samples in (one, other):
        spectrum = np.fft.rfft(samples, size)[band]
        spectrum /= np.sqrt(np.abs(spectrum)) + 1e-9
        spectra.append(spectrum / (np.linalg.norm(spectrum) + 1e-9))
    correlation = np.fft.ifft(spectra[0] * spectra[1].conj(), size) * size
    return float(np.abs(correlation).max())
