"""Which resampler a run uses, and the server through which workers reach torchaudio."""
