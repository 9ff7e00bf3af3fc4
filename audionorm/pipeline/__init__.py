"""The steps of `normalize` and `merge`, in order."""

from audionorm.pipeline.run import merge, normalize, run_again

__all__ = ["merge", "normalize", "run_again"]
