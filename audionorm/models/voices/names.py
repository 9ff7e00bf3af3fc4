"""history/voices.json: the name of each voice that an output has seen, so that it keeps it."""

from collections.abc import Sequence

import msgspec

from audionorm.core.errors import ConfigError
from audionorm.core.segmentation import StoredVoice
from audionorm.models.voices.grouping import Group
from audionorm.store import VOICE_HISTORY, Output

_SAME_AS_BEFORE = 0.6


class VoiceNames:
    """A name is never given to a second voice, also when its own has left the input."""

    def __init__(self, output: Output) -> None:
        self._voices: dict[str, StoredVoice] = {}
        try:
            with open(output.path(VOICE_HISTORY), "rb") as file:
                self._voices = msgspec.json.decode(file.read(), type=dict[str, StoredVoice])
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as cause:
            raise ConfigError(
                f"{output.path(VOICE_HISTORY)} cannot be read ({cause}). Restore it. Or delete it, "
                "and check the names in voices.keep and speaker.aliases, since they are given anew."
            ) from None

    def give(self, voices: Sequence[Group]) -> list[str]:
        """The name of each voice. New ones are numbered in the order given."""
        earlier = {name: Group.from_stored(voice).centre for name, voice in self._voices.items()}
        pairs = [
            (float(centre @ voice.centre), name, index)
            for index, voice in enumerate(voices)
            for name, centre in earlier.items()
            if len(centre) == len(voice.mean)  # Or else another model gave it.
        ]
        names: dict[int, str] = {}
        for cosine, name, index in sorted(pairs, reverse=True):
            if cosine >= _SAME_AS_BEFORE and index not in names and name not in names.values():
                names[index] = name
        for index, voice in enumerate(voices):
            if index not in names:
                names[index] = f"voice_{len(self._voices) + 1}"
                self._voices[names[index]] = voice.stored()
        return [names[index] for index in range(len(voices))]

    def encode(self) -> bytes | None:
        """The new content of the file, if the output needs one."""
        return msgspec.json.encode(self._voices) + b"\n" if self._voices else None
