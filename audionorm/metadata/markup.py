"""The old place of some names. It goes as its callers change."""

from audionorm.core.markup import SOUNDS, find_markup, has_placeholder, strip_markup
from audionorm.core.texts import join_texts, letters

__all__ = ["SOUNDS", "find_markup", "has_placeholder", "join_texts", "letters", "strip_markup"]
