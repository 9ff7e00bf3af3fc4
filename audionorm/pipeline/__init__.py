"""The steps of `normalize` and `merge`, in order."""

from audionorm.pipeline.exporting import export
from audionorm.pipeline.run import merge, normalize, run_again

__all__ = ["export", "merge", "normalize", "run_again"]
