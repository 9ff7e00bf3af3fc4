"""Turn text into IPA with espeak-ng, as StyleTTS2's own lists were made."""

import atexit
import re
import shutil
import subprocess
from functools import cache, lru_cache

from audionorm.core.errors import ConfigError, RunError

UNREADABLE_LANGUAGES = ("ja", "zh", "yue", "th")
"""espeak-ng names their characters, or guesses at them, and does not read them."""

_VOICES = {"en": "en-us", "zh": "cmn", "no": "nb"}
_PUNCTUATION = re.compile(r'((?<!\d)[.,:]|[.,:](?!\d)|[;!?¡¿—…"«»“”])')
_NOT_PHONEMES = re.compile(r"\([a-z-]+\)|[-\u200d]")
"""Its marks for a change of language, a liaison and a tie."""

_END = "[[ptkptk]]"
"""Phonemes that no text has. Their answer shows that the one before is complete."""


def espeak_voice(language: str) -> str:
    return _VOICES.get(language, language)


def is_ipa(text: str) -> bool:
    """Whether a text has a stress mark, or is dense with the letters that only IPA uses."""
    letters = len(re.findall("[\u0250-\u02b8\u02d0ðθŋ]", text))
    return bool(re.search("[\u02c8\u02cc]", text)) or (8 * letters > len(text) and text.islower())


def require_espeak() -> str:
    if program := shutil.which("espeak-ng"):
        return program
    raise RunError(
        "The texts must be turned into phonemes, but espeak-ng is not on the PATH. Install it (apt "
        "install espeak-ng, or brew install espeak-ng). If they are IPA already, set text.cleaned: true."
    )


class Espeak:
    """One process for a voice. It answers a line at a time."""

    def __init__(self, voice: str) -> None:
        command = [require_espeak(), "-q", "-b", "1", "-s", "400", "--ipa", "-v", voice]
        first = subprocess.run([*command, _END], capture_output=True, check=False)
        self._end = first.stdout.decode(errors="replace").strip()
        if first.returncode or not self._end:
            raise ConfigError(
                f"espeak-ng has no voice {voice}. Set trainer.espeak_voice to one that `espeak-ng "
                "--voices` lists, or give IPA texts and set text.cleaned: true."
            )
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
        )
        atexit.register(self._process.communicate)

    def say(self, words: str) -> str:
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None
        assert answers is not None
        plain = re.sub(r"[\s\[\]]+", " ", words)  # Double brackets would stand for phonemes.
        questions.write(f"{plain}\n{_END}\n")
        questions.flush()
        lines: list[str] = []
        for line in answers:
            if line.strip() == self._end:
                return _NOT_PHONEMES.sub("", " ".join(lines))
            lines.append(line)
        espeak.cache_clear()
        raise RunError(f"espeak-ng crashed on {words[:80]!r}. Correct that text, or leave it out.")


espeak = cache(Espeak)


@lru_cache(maxsize=2**18)
def _phrase(words: str, voice: str) -> str:
    return espeak(voice).say(words)


def phonemize(text: str, voice: str) -> str:
    """The IPA of a sentence or two. Its punctuation stays, between spaces."""
    said = []
    for index, part in enumerate(map(str.strip, _PUNCTUATION.split(text))):
        is_punctuation = index % 2 == 1
        if part:
            said.append(part if is_punctuation else _phrase(part, voice))
    return " ".join(" ".join(said).split())
