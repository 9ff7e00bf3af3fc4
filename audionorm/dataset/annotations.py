"""The earlier name of `ClipsOf`."""

from audionorm.models import ClipsOf

Annotations = ClipsOf
