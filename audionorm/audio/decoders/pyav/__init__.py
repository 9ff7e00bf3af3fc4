"""FFmpeg's libraries, in process, through PyAV: FLAC, lossy audio, video, and whatever else."""
