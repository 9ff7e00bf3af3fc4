"""The start of a run: find its files, and attach their metadata."""

from audionorm.dataset import make_plan

__all__ = ["make_plan"]
