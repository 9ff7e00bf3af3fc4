"""CosyVoice 3: FunAudioLLM/CosyVoice. Version 2 takes the same folders, and needs no `instruct`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command
from audionorm.core.records import AudioInfo, Segment
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, lists_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists.kaldi import kaldi_lists
from audionorm.targets.rules import AudioRule, ListRule, SettingsRule
from audionorm.targets.shared_rules import most_tokens
from audionorm.targets.speech import VOICE, listed_output
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Checked

_LOWEST_RATE = 16000
_INSTRUCTION = "You are a helpful assistant.<|endofprompt|>"
_MODEL = "pretrained_models/Fun-CosyVoice3-0.5B"


def _usable_settings(target: Target) -> None:
    if target.config.output_rate < _LOWEST_RATE:
        raise ConfigError(
            f"sample_rate is under {_LOWEST_RATE}, so CosyVoice would drop every clip. Use 24000."
        )
    if len(listed_output(target).split()) > 1:
        raise ConfigError(
            f"The lists would hold paths under {listed_output(target)!r}, but CosyVoice cannot take a "
            "space in a path. Choose another folder."
        )


def _high_enough_rate(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    if info.sample_rate < _LOWEST_RATE:
        message = f"Its rate is {info.sample_rate} Hz. CosyVoice drops any under {_LOWEST_RATE}."
        yield error("sample_rate", clip.path, message, "Resample it with `audionorm normalize`.")


def _has_instructions(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
    if rows and not os.path.isfile(path := os.path.join(os.path.dirname(rows[0].file), "instruct")):
        message = "It does not exist. CosyVoice 3 dies on a missing `instruct_token`."
        yield warning(
            "trainer_config", path, message, f"For version 3, give each id the line {_INSTRUCTION}"
        )


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    train, val = (f"{lists_folder(target, stats)}/{split}" for split in ("train", "val"))
    steps = [
        f"In its folder, with {_MODEL} downloaded, and . and third_party/Matcha-TTS in PYTHONPATH, run:"
    ]
    for folder in (train, val):
        for tool, model in (("embedding", "campplus"), ("speech_token", "speech_tokenizer_v3")):
            values = {"dir": folder, "onnx_path": f"{_MODEL}/{model}.onnx"}
            steps.append(command("python", f"tools/extract_{tool}.py", *flags(values)))
        steps.append(
            command(
                "python", "tools/make_parquet_list.py", "--src_dir", folder, "--des_dir", folder
            )
        )
    training = {
        "config": "examples/libritts/cosyvoice3/conf/cosyvoice3.yaml",
        "train_data": f"{train}/data.list",
        "cv_data": f"{val}/data.list",
        "qwen_pretrain_path": f"{_MODEL}/CosyVoice-BlankEN",
        "onnx_path": _MODEL,
        "model": "llm",
        "checkpoint": f"{_MODEL}/llm.pt",
        "model_dir": f"exp/{stats.experiment}",
    }
    return [
        *steps,
        command(
            "torchrun", "--standalone", "cosyvoice/bin/train.py", *flags(training), "--use_amp"
        ),
    ]


TARGET = replace(
    VOICE,
    title="CosyVoice",
    checked=Checked("FunAudioLLM/CosyVoice", "ace7c47", ran="Its converter and its filters"),
    other_names=("cosyvoice2", "cosyvoice3"),
    defaults={"sample_rate": 24000, "split.val": 0.02},
    limits=Limits(rate=24000, min_samples=24000, max_samples=30 * 24000, fate="drops", min_val=1),
    lists=kaldi_lists({"instruct": _INSTRUCTION}),
    rules=(
        *VOICE.rules,
        most_tokens(200),
        SettingsRule(_usable_settings),
        AudioRule(_high_enough_rate),
        ListRule(_has_instructions),
    ),
    commands=_commands,
)
