"""Style-Bert-VITS2: litagin02/Style-Bert-VITS2. It converts any audio, and counts frames by file size."""

import os
from collections.abc import Iterable
from dataclasses import replace

from audionorm.audio import OutputFormat
from audionorm.core.formatting import command
from audionorm.core.languages import language_code
from audionorm.core.rows import ClipRow
from audionorm.targets.commands import flags, lists_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists, ListSample, Match, RowFormat
from audionorm.targets.shared_rules import language_codes, setting_in
from audionorm.targets.speech import STARTER_LANGUAGE, VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Checked, Links, NamedClips, Recognition, Transcripts

_RATE = 44100
_FRAME_BYTES = 1024
_LANGUAGES = {"ja": "JP", "en": "EN", "zh": "ZH"}
_FORMAT = RowFormat(
    columns=("path", "speaker", "language", "text"), suffix=".wav", audio_folder="raw"
)


def _one_folder(target: Target, rows: Iterable[ClipRow], stats: DatasetStats) -> NamedClips:
    """It would take subfolders for styles."""
    return ((os.path.basename(row.path), row) for row in rows)


def _match_list(sample: ListSample) -> Match:
    match = sample.match_formats([_FORMAT])
    return Match.SURE if match and sample.name == "esd.list" else match


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    is_japanese = stats.named_languages == ["ja"]
    preparing = flags({"model_name": stats.experiment, "batch_size": target.trainer.batch_size})
    return [
        f"Copy {lists_folder(target, stats)} to Data/{stats.experiment} in its folder. Then run:",
        command(
            "python", "preprocess_all.py", *preparing, *(["--use_jp_extra"] if is_japanese else [])
        ),
        command("python", "train_ms_jp_extra.py" if is_japanese else "train_ms.py"),
    ]


TARGET = replace(
    VOICE,
    title="Style-Bert-VITS2",
    checked=Checked("litagin02/Style-Bert-VITS2", "66de777", ran="Its converters and its sampler"),
    other_names=("sbv2",),
    defaults={"sample_rate": _RATE},
    starter=STARTER_LANGUAGE,
    limits=Limits(
        rate=_RATE,
        min_samples=OutputFormat.samples_in(33 * _FRAME_BYTES),
        max_samples=OutputFormat.samples_in(1001 * _FRAME_BYTES - 1),
        fate="never samples",
    ),
    transcripts=Transcripts(languages=tuple(_LANGUAGES)),
    lists=Lists(
        name="{split}.list",
        train_name="esd.list",
        formats=[_FORMAT],
        cells={
            "language": lambda target, row: _LANGUAGES.get(language_code(row.language) or "", "")
        },
    ),
    links=Links(_FORMAT.audio_folder, _one_folder),
    rules=(
        *VOICE.rules,
        setting_in("format", ("wav",), "names each clip as a WAV"),
        language_codes(tuple(_LANGUAGES.values()), "stops"),
    ),
    commands=_commands,
    recognition=Recognition(match_list=_match_list),
)
