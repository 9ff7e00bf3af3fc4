"""The stages that touch audio files: probe, downmix, resample, write and verify."""
