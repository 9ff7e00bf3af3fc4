"""Put each clip in train, val or test, and keep held-out audio out of train. Start at step.py."""

from audionorm.dataset.splits.step import Splits, split_clips

__all__ = ["Splits", "split_clips"]
