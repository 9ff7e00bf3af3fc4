"""What audionorm knows about one trainer."""

from audionorm.targets.profiles.base import Profile as Target

__all__ = ["Target"]
