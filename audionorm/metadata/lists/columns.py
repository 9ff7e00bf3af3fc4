"""The headers and JSON keys that are understood."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from audionorm.core.config.conditions import EXTRA

_HEADERS = {
    "path": (
        "audio_filepath path file_name filename file_path filepath audio_path audio_file "
        "wav_filename wav_path wav audio file wav_file fname id utt_id utterance_id"
    ),
    "text": (
        "normalized_text text_normalized normalized_transcription text sentence transcript "
        "transcription normalized wrd words word txt utterance phrase lyrics satz texte texto текст "
        "文本 テキスト セリフ 台詞 텍스트"
    ),
    "speaker": (
        "speaker speaker_name speaker_id speakerid spk spk_id utt2spk sid client_id character narrator "
        "actor sprecher locuteur hablante диктор 说话人 話者 화자"
    ),
    "language": "language lang locale",
    "text_source": "text_source",
    "split": "split partition set subset",
    "start": "onset onset_time offset start start_time starttime begin_time begin from tmin t_min",
    "end": "end end_time endtime stop stop_time to tmax t_max offset offset_time",
    "duration": "duration",
    "start_ms": "start_ms start_time_ms onset_ms begin_ms",
    "end_ms": "end_ms end_time_ms stop_ms offset_ms",
    "duration_ms": "duration_ms",
    "channel": "channel_selector channel",
}
COLUMN_NAMES = {column: headers.split() for column, headers in _HEADERS.items()}
"""The headers for each of our columns, best first."""

_KNOWN = frozenset(name for names in COLUMN_NAMES.values() for name in names)

_LABELS = (
    r"(event_|scene_|class_|primary_)?labels?(_?names?)?",
    r"(class(es)?|categor(y|ies))(_?(name|string)s?)?",
    r"(label|class):\w+",
    r"(\w+_)?(labels?|class(es)?|category)|target|(class|label|category)_?(id|index|idx)",
)
"""The headers of classes, best first."""

_TOPICS = (
    r"(\w+_)?(emotion|emo|intent|scene|event|sound(_type)?|keyword|command|diagnosis|disease|pathology)",
    r"animal|bird|common_name|(\w+_)?species(_code|_name)?|ebird_code|scientific_name|call_?type",
    r"genres?(_top)?|instruments?(_name|_in_full|_family(_str)?)?|tags?|moods?|chord|raga|sentiment|annotation",
)
"""The headers of columns that are the classes, if no other is."""

_NO_CLASSES = r"pred|hyp|(n|num|number|unique|distinct|total|count)_"
"""The starts of headers over a model's guesses, or over counts."""

_AUDIO_WORDS = {"audio", "wav", "mp3", "speech", "file", "filename", "filepath", "path"}
_TEXT_WORDS = {"text", "transcript", "transcription", "sentence"}
_CAPTION = r"(audio_|sound_)?(captions?|description)(_?(\d+|text|en))?"
_LINK = r"(parent|prev(ious)?|next|related|(in_)?reply_to|derived_from|duplicate_of)(_\w+)?"
_RATING = r"relevance|present|presence|response|is_present"
"""Beside such a column, a row may say that its topic is absent."""


def plain_header(header: str) -> str:
    """`file_name` for `"File Name"` or `fileName`, and `start` for `Start (s)`."""
    words = unicodedata.normalize("NFKC", header).strip().strip('"#: ')
    words = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", words).lower()
    plain = re.sub(r"[\s()\[\]-]+", "_", words).strip("_")
    plain = re.sub(r"_(msecs?|milliseconds)$", "_ms", plain)
    return re.sub(r"_(s|secs?|seconds)$", "", plain)


def is_known_header(header: str) -> bool:
    """Whether a column under this header may be read as more than `extra`."""
    plain = plain_header(header)
    return plain in _KNOWN or plain in ("labels", "caption")


def label_positions(headers: Sequence[str]) -> list[int]:
    """The columns that may hold classes, best first."""
    plain = list(map(plain_header, headers))
    is_rated = any(re.fullmatch(_RATING, header) for header in plain)
    patterns = _LABELS if is_rated else _LABELS + _TOPICS
    positions = [
        position
        for pattern in patterns
        for position, header in enumerate(plain)
        if re.fullmatch(pattern, header) and not re.match(_NO_CLASSES, header)
    ]
    return list(dict.fromkeys(positions))


def names_words(header: str) -> bool:
    """Whether a header or a key stands for a text, a caption or labels."""
    return name_columns([header], {})[0] in ("text", "caption") or bool(label_positions([header]))


def is_caption_header(header: str) -> bool:
    return re.fullmatch(_CAPTION, plain_header(header)) is not None


def is_link_header(header: str) -> bool:
    """Whether a column names another recording than the row's own, as `parent_id` does."""
    return re.fullmatch(_LINK, plain_header(header)) is not None


def audio_text_pairs(headers: Sequence[str]) -> dict[int, int]:
    """Map the positions of audio columns to those of their texts, as `ref_wav` to `ref_text`."""
    audio: dict[int, frozenset[str]] = {}
    texts: dict[frozenset[str], int] = {}
    for position, header in enumerate(headers):
        words = set(plain_header(header).split("_"))
        if words & _AUDIO_WORDS:
            audio[position] = frozenset(words - _AUDIO_WORDS)
        elif words & _TEXT_WORDS:
            texts.setdefault(frozenset(words - _TEXT_WORDS), position)
    return {position: texts[rest] for position, rest in audio.items() if rest in texts}


def is_about_place(header: str) -> bool:
    """Whether a column would name a file, or a part of one."""
    places = ("path", "start", "end", "duration", "start_ms", "end_ms", "channel")
    return any(plain_header(header) in COLUMN_NAMES[column] for column in places)


def name_columns(headers: Sequence[str], given: Mapping[str, str]) -> list[str]:
    """Our name for each column. Those that we have none for are `extra.HEADER`."""
    plain = list(map(plain_header, headers))
    positions = {
        column: plain.index(plain_header(header))
        for column, header in given.items()
        if plain_header(header) in plain
    }
    for column, known_headers in COLUMN_NAMES.items():
        if column in given:
            continue
        for header in known_headers:
            if header in plain and plain.index(header) not in positions.values():
                positions[column] = plain.index(header)
                break
    _drop_doubtful_columns(positions, plain, given)
    names = [
        EXTRA + header.strip().removeprefix(EXTRA) if is_data(plain_header(header)) else "skip"
        for header in headers
    ]
    if "caption" not in given:
        for position, header in enumerate(headers):
            if is_caption_header(header):
                names[position] = "caption"
    for column, position in positions.items():
        names[position] = column
    return names


def _drop_doubtful_columns(
    positions: dict[str, int], plain_headers: Sequence[str], given: Mapping[str, str]
) -> None:
    """Take out the times and the channel, unless other columns show that they place a segment."""
    has_end = (
        "end" in positions
        or "duration" in positions
        or ("offset" in plain_headers and "text" in positions)
    )
    if not has_end and "start" not in given:  # A `start` alone may be a date.
        positions.pop("start", None)
    if "start" not in positions:
        positions.pop("end", None)
    if "start_ms" not in positions or "end_ms" in positions:
        positions.pop("duration_ms", None)
    if "start_ms" not in positions or not {"end_ms", "duration_ms"} & positions.keys():
        positions.pop("start_ms", None)
        positions.pop("end_ms", None)
    has_start = "start" in positions or "start_ms" in positions
    if not (has_start or "channel" in given or "channel_selector" in plain_headers):
        positions.pop("channel", None)  # It may count the channels, or name a YouTube channel.


def is_data(header: str) -> bool:
    """Whether a column is worth keeping. The scores in our own exports are measured again."""
    return bool(header) and not header.startswith("scores.")
