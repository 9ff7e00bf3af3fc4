"""Coqui's VITS: idiap/coqui-ai-TTS, which is coqui-tts on PyPI.

It takes audio as it is, and never checks its rate.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from audionorm.core.config.schema import Path
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command
from audionorm.core.records import AudioInfo
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import (
    flags,
    is_small,
    list_path,
    lists_folder,
    main_language,
    new_folder,
    set_folder,
)
from audionorm.targets.limits import Limits
from audionorm.targets.lists import ListOptions, Lists, ListSample, Match, RowFormat
from audionorm.targets.phonemes import espeak_voice
from audionorm.targets.rules import AudioRule, SetRule
from audionorm.targets.shared_rules import too_few
from audionorm.targets.speech import STARTER_LANGUAGE, VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Caches, Checked, Loader, Recognition, Transcripts

COQUI_FORMAT = RowFormat(
    columns=("path", "text", "speaker"),
    header=("audio_file", "text", "speaker_name"),
    quoted=True,
    takes_blank_lines=True,
)
LJSPEECH_FORMAT = RowFormat(columns=("path", "skip", "text"), paths=("wavs/{}.wav",))
_FORMATS = (COQUI_FORMAT, LJSPEECH_FORMAT)
_FEWEST_WITHOUT_VAL = 100
_PHONEMIZERS = {"fr": "fr-fr", "ja": "ja-jp", "ko": "ko-kr", "zh": "zh-cn"}


class CoquiOptions(ListOptions, frozen=True):
    cache: Path | None = None
    checkpoint: str | None = None
    espeak_voice: str | None = None


def can_draw_validation_rows(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if stats.audited and not stats.splits["val"] and stats.clips < _FEWEST_WITHOUT_VAL:
        why = "Without a validation list, Coqui takes 1% of the rows, and stops if that is none"
        yield too_few(stats, _FEWEST_WITHOUT_VAL, why, "give it a meta_file_val")


def _within_full_scale(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    if (info.peak_db or 0) > 0:
        message = f"Its peak is {info.peak_db:+.2f} dB. Coqui asserts that samples lie within ±1."
        yield error("sample_format", clip.path, message, "Convert it with `audionorm normalize`.")


def _match_list(sample: ListSample) -> Match:
    if COQUI_FORMAT.is_header(sample.first) and len(sample.first) > 2:
        return Match.SURE
    if sample.has_text_twice and not sample.has_extensions and sample.names_files_in("wavs"):
        return Match.LIKELY
    return sample.match_formats(_FORMATS)


def _config_file(target: Target, stats: DatasetStats) -> dict[str, Iterable[str]]:
    options: CoquiOptions = target.trainer
    language, folder = main_language(target, stats), set_folder(target, stats)
    voice = options.espeak_voice or _PHONEMIZERS.get(language) or espeak_voice(language)
    dataset = {
        "formatter": "coqui",
        "dataset_name": "voice",
        "path": folder,
        "language": language,
        "meta_file_train": list_path(target, stats, "train").removeprefix(f"{folder}/"),
        "meta_file_val": list_path(target, stats, "val").removeprefix(f"{folder}/"),
    }
    config = {
        "model": "vits",
        "run_name": stats.name,
        "output_path": f"{folder}-runs",
        "datasets": [dataset],
        "audio": {"sample_rate": target.config.output_rate},
        "batch_size": options.batch_size or 32,
        "test_sentences": [],
        "use_phonemes": True,
        "phoneme_language": voice,
        "text_cleaner": "phoneme_cleaners" if language == "en" else "multilingual_phoneme_cleaners",
        "model_args": {"use_speaker_embedding": len(stats.clips_by_speaker) > 1},
    }
    return {"config.json": [json.dumps(config, indent=2)]}


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    values = {
        "config_path": f"{lists_folder(target, stats)}/config.json",
        # Its cache goes by the audio's path, so a changed text needs a new one.
        "coqpit.phoneme_cache_path": new_folder(target, stats, "phonemes"),
        "restore_path": target.trainer.checkpoint,
    }
    sentence = "With coqui-tts and espeak-ng installed, run:"
    if is_small(stats) and not target.trainer.checkpoint:
        values["restore_path"] = "checkpoint.pth"
        sentence = (
            "The set is too small to train from nothing, so save a trained VITS, such as "
            f"tts_models/en/ljspeech/vits, as checkpoint.pth. {sentence}"
        )
    return [sentence, command("python", "-m", "TTS.bin.train_tts", *flags(values))]


TARGET = replace(
    VOICE,
    title="Coqui",
    checked=Checked("idiap/coqui-ai-TTS", "0.27", ran="An epoch of training"),
    other_names=("coqui-tts", "coqui-vits"),
    options=CoquiOptions,
    defaults={
        "chunk.min_seconds": 8192 / 22050,  # A segment. It pads shorter clips.
        "chunk.max_seconds": 30.0,
        "split.val": 0.02,
        "trainer.batch_size": 32,
    },
    starter=STARTER_LANGUAGE,
    loader=Loader(
        sample_formats=("int16", "int24"),  # It asserts that samples lie within ±1.
        extensions=(".wav", ".flac", ".mp3"),
        stereo_error="Coqui dies with 'The expanded size of the tensor (1) must match'.",
    ),
    limits=Limits(rate=22050, min_samples=385, fate="cannot make a spectrogram of", min_val=1),
    transcripts=Transcripts(one_language=True, assumes_english=True),
    lists=Lists(name="{split}.csv", formats=_FORMATS, reads_val=True, other_files=_config_file),
    rules=(
        *VOICE.rules,
        AudioRule(_within_full_scale),
        SetRule(can_draw_validation_rows),
    ),
    commands=_commands,
    caches=Caches(in_folder="*_phoneme.npy"),
    recognition=Recognition(match_list=_match_list),
)
