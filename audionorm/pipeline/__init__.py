"""The steps of `normalize` and `merge`, in order."""

from audionorm.pipeline.merge_shards import merge
from audionorm.pipeline.run import normalize, run_again

__all__ = ["merge", "normalize", "run_again"]
