"""Foresee a source's clips from its headers, for `--dry-run`."""

from audionorm.audio import estimate_source

__all__ = ["estimate_source"]
