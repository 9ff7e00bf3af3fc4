"""Orpheus, as the notebook Orpheus_(3B)-TTS of unslothai/notebooks tunes it.

It takes the rate of the first row for that of all rows.
"""

from dataclasses import replace

from audionorm.targets.commands import lists_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists, RowFormat, json_format
from audionorm.targets.shared_rules import most_tokens
from audionorm.targets.speech import STARTER_VOICES, VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.hugging_face import AUDIO_AND_TEXT, AUDIO_FOLDER, dataset_card
from audionorm.targets.traits import Checked, Loader, Recognition

_RATE = 24000
_FRAME_SAMPLES, _FRAME_TOKENS = 2048, 7
_ROOM = 2048 - 8 - _FRAME_TOKENS
"""The tokens for a text and its audio, less the special ones and a last frame that is padded."""

_SPEAKERS = json_format(
    {"audio": "path", "text": "text", "source": "speaker"},
    optional=("source",),
    takes_bom=True,
    takes_blank_lines=True,
)


def _choose_format(target: Target, stats: DatasetStats) -> RowFormat:
    return _SPEAKERS if len(stats.clips_by_speaker) > 1 else AUDIO_AND_TEXT


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    loading = f"dataset = load_dataset({lists_folder(target, stats)!r}, split='train')"
    return [
        f"In the notebook Orpheus_(3B)-TTS, with datasets below 4, load the set with {loading}."
    ]


TARGET = replace(
    VOICE,
    title="Orpheus",
    checked=Checked("unslothai/notebooks", "bdda2ef", ran="Its preparation of rows"),
    other_names=("orpheus-tts", "orpheus-3b"),
    defaults={"sample_rate": _RATE, "chunk.max_seconds": 22.0},
    starter=f"{STARTER_VOICES}# ignore: [markup]        # keeps its tags, such as <laugh>\n",
    loader=Loader(converts_audio=True, takes_first_rate=True),
    limits=Limits(
        rate=_RATE, max_samples=_ROOM // _FRAME_TOKENS * _FRAME_SAMPLES, fate="has no room for"
    ),
    lists=Lists(
        name="{split}.jsonl",
        formats=(_SPEAKERS, AUDIO_FOLDER),
        choose_format=_choose_format,
        other_files=dataset_card,
    ),
    rules=(*VOICE.rules, most_tokens(_ROOM, _FRAME_TOKENS * _RATE / _FRAME_SAMPLES)),
    commands=_commands,
    recognition=Recognition(needs_list=False),
)
