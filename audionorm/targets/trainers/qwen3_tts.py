"""Qwen3-TTS: QwenLM/Qwen3-TTS. It learns one voice, and every row names one reference clip of it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from audionorm.audio import DecodeOptions, inspect_file
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, some
from audionorm.core.records import AudioInfo, AudioRef, Segment
from audionorm.targets.commands import flags, list_path
from audionorm.targets.lists import Lists, ListSample, Match, json_format
from audionorm.targets.rules import ListRule, SetRule
from audionorm.targets.shared_rules import setting_in
from audionorm.targets.speech import VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Checked, Recognition

_RATE = 24000
_FORMAT = json_format({"audio": "path", "text": "text", "ref_audio": "reference"})


def _one_speaker(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if len(stats.train_speakers) > 1:
        names = sorted(speaker or "none" for speaker in stats.train_speakers)
        message = (
            f"The clips have {len(names)} speakers ({some(names, 3)}), and Qwen3-TTS learns one."
        )
        fix = "Choose one with speaker.names. If they are one voice, set speaker.by: none."
        yield error("speaker_id", stats.path, message, fix)


def _one_reference(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
    if not rows:
        return
    reference = Counter(row.extra["reference"] for row in rows).most_common(1)[0][0]
    for row in rows:
        if row.extra["reference"] != reference:
            message = "It has another ref_audio. Qwen3-TTS dies with 'Sizes of tensors must match'."
            yield error("bad_row", row.file, message, f"Give every row {reference}.", row.line)
    info = inspect_file(AudioRef(path=reference), DecodeOptions(), quick=True)
    if not isinstance(info, AudioInfo):
        code = "unreadable" if os.path.isfile(reference) else "missing"
        yield error(
            code, reference, "It is the ref_audio, and cannot be read.", "Name another clip."
        )
    elif info.sample_rate != _RATE:
        message = f"It is the ref_audio, at {info.sample_rate} Hz. Qwen3-TTS stops unless that is {_RATE}."
        yield error("sample_rate", reference, message, "Resample it with `audionorm normalize`.")


def _match_list(sample: ListSample) -> Match:
    """VoxCPM's rows may have these keys too, with many references."""
    if sample.has_keys("audio_codes"):  # Its first script makes that list from the user's.
        return Match.NONE
    references = {str(row.get("ref_audio")) for row in sample.objects}
    if sample.has_keys(*_FORMAT.header) and 2 * len(references) <= len(sample.objects):
        return Match.SURE
    return sample.match_formats([_FORMAT])


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    with_codes = f"{stats.experiment}.jsonl"
    preparing = {"input_jsonl": list_path(target, stats, "train"), "output_jsonl": with_codes}
    training = {
        "init_model_path": "Qwen3-TTS-12Hz-1.7B-Base",
        "train_jsonl": with_codes,
        "speaker_name": stats.name.lower(),
        "batch_size": target.trainer.batch_size,
    }
    return [
        "With qwen-tts and flash-attn installed, run in its folder finetuning:",
        command(
            "hf",
            "download",
            "Qwen/Qwen3-TTS-12Hz-1.7B-Base",
            "--local-dir",
            training["init_model_path"],
        ),
        command("python", "prepare_data.py", *flags(preparing)),
        command("python", "sft_12hz.py", *flags(training)),
    ]


TARGET = replace(
    VOICE,
    title="Qwen3-TTS",
    checked=Checked("QwenLM/Qwen3-TTS", "022e286", ran="Its loader"),
    other_names=("qwen3", "qwen-tts", "qwen"),
    defaults={"sample_rate": _RATE, "chunk.max_seconds": 30.0},
    lists=Lists(name="{split}.jsonl", formats=[_FORMAT]),
    rules=(
        *VOICE.rules,
        setting_in("sample_rate", (_RATE,), "takes its reference clip at one rate"),
        SetRule(_one_speaker),
        ListRule(_one_reference),
    ),
    commands=_commands,
    recognition=Recognition(match_list=_match_list),
)
