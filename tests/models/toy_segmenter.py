"""A whole segmenter: it takes the first half of each recording for speech."""

from msgspec.structs import replace

from audionorm.models import Segmenter


class FirstHalf(Segmenter, frozen=True, kw_only=True):
    name = "first-half"

    @classmethod
    def for_settings(cls, settings):
        return cls()

    def segment(self, network, recording, known):
        half_ms = 500 * len(recording) // self.rate
        return replace(known, speech=((0, half_ms),))
