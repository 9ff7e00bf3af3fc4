"""Subtitles, and sound to go with them."""

from tests.kit import noise

CUES = {"chunk": {"mode": "cues"}}


def srt(*cues):
    def stamp(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    return "".join(
        f"{index}\n{stamp(start)} --> {stamp(end)}\n{text}\n\n"
        for index, (start, end, text) in enumerate(cues, 1)
    )


def speech(*stretches, seconds=8):
    """Loud noise in some stretches, over a quiet floor."""
    sound = noise(seconds * 16000, level=0.0005)
    for start, end in stretches:
        sound[round(start * 16000) : round(end * 16000)] *= 300
    return sound
