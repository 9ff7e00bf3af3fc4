"""Read SRT, VTT and ASS subtitles as cues without markup."""

import html
import re
import warnings
from collections.abc import Sequence
from decimal import Decimal

from audionorm import limits
from audionorm.errors import ConfigError
from audionorm.ids import split_extension
from audionorm.text_files import numbered_lines, read_text
from audionorm.types import Segment

EXTENSIONS = (".ass", ".ssa", ".vtt", ".srt")
"""In order of preference: ASS and VTT can name speakers."""

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
_MARKUP = re.compile(r"<rt>[^<]*</rt>|</?[A-Za-z][^<>]*>|<[\d:.]+>|\{[^{}]*\}")
_NOT_SPEECH = re.compile(r"(?:\[[^\[\]]*\]|[♪♫ ])*")
_BREAKS = re.compile(r"\\[Nnh]|\s")


def read_cues(
    path: str, encoding: str, styles: Sequence[str] = (), offset_ms: int = 0
) -> list[Segment]:
    """The cues that hold text, in time order. `styles` chooses among the styles of ASS."""
    import pysubs2

    text = read_text(path, encoding, limits.MAX_SIDECAR_BYTES)
    numbered_lines(text, path)
    kind = split_extension(path)[1][1:].lower()
    styled = kind in ("ass", "ssa")
    if kind == "vtt":
        text = _cue_blocks(text)
    try:
        with warnings.catch_warnings(action="ignore"):  # About layers and margins.
            events = pysubs2.SSAFile.from_string(text, format_=kind, keep_html_tags=True).events
        spoken = [event for event in events if not (event.is_comment or event.is_drawing)]
    except Exception as cause:  # pysubs2 lets many kinds of exception out.
        raise ConfigError(
            f"{path} cannot be read as {kind.upper()} ({cause}). Save it again in a subtitle editor."
        ) from None
    cues = set()
    for event in spoken:
        if styled and styles and event.style not in styles:
            continue
        voices = {voice.strip() for voice in _VOICE.findall(event.text)}
        speaker = voices.pop() if len(voices) == 1 else event.name.strip()
        plain = _BREAKS.sub(" ", _MARKUP.sub("", event.text))
        words = " ".join((plain if styled else html.unescape(plain)).split()).removeprefix("- ")
        if not _NOT_SPEECH.fullmatch(words):
            cues.add((event.start + offset_ms, event.end + offset_ms, words, speaker))
    return [
        Segment(
            start=Decimal(start) / 1000, end=Decimal(end) / 1000, text=text, speaker=who or None
        )
        for start, end, text, who in sorted(cues)
    ]


def _cue_blocks(text: str) -> str:
    """WebVTT without notes, styles and cue identifiers, which pysubs2 would take for text."""
    blocks = []
    for block in re.split(r"\n{2,}", text):
        before, arrow, after = block.partition("-->")
        if arrow:
            blocks.append(before.rpartition("\n")[2] + arrow + after)
    return "\n\n".join(blocks)
