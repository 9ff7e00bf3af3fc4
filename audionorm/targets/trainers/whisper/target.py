"""Whisper, as run_speech_recognition_seq2seq.py of huggingface/transformers tunes it.

It pads each clip to 30 s, so timed texts are packed into windows of that length.
"""

from collections.abc import Iterator
from dataclasses import replace

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command
from audionorm.core.languages import whisper_code
from audionorm.targets.commands import main_language, new_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists
from audionorm.targets.rules import ListRule, SetRule, TextRule
from audionorm.targets.speech import STARTER_LANGUAGE, TAKES_WORDS
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.hugging_face import (
    FORMATS,
    RECOGNIZER,
    dataset_card,
    script_command,
)
from audionorm.targets.trainers.whisper import labels
from audionorm.targets.traits import Transcripts

LANGUAGES = (
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi "
    "hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn "
    "no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi "
    "yi yo yue zh"
)
_SAVE_FOR_TIMESTAMPS = (
    "import sys, transformers as t; a, b = sys.argv[1:]; "
    "t.WhisperForConditionalGeneration.from_pretrained(a).save_pretrained(b); "
    "t.WhisperProcessor.from_pretrained(a, predict_timestamps=True).save_pretrained(b)"
)


def _knows_the_language(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    language = main_language(target, stats)
    if whisper_code(language) not in LANGUAGES.split():
        message = f"Whisper has no token for the language {language}."
        fix = "Give its script the nearest one that it has, with --language."
        yield warning("trainer_config", stats.path, message, fix)
    elif language != "en" and (target.trainer.checkpoint or "").endswith(".en"):
        message = f"The language is {language}, and {target.trainer.checkpoint} has only English."
        yield error("trainer_config", stats.path, message, "Set another trainer.checkpoint.")


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    language = whisper_code(main_language(target, stats))
    default = "openai/whisper-large-v3" if language == "yue" else labels.CHECKPOINT
    checkpoint = target.trainer.checkpoint or default
    if language == "yue" and "v3" not in checkpoint:  # Earlier ones take its token for "translate".
        language = "zh"
    takes_language = language in LANGUAGES.split() and not checkpoint.endswith(".en")
    steps = ["In examples/pytorch/speech-recognition, run:"]
    if target.trainer.timestamps:  # The script has no flag for them.
        copy = new_folder(target, stats, "checkpoint")
        steps.append(command("python", "-c", _SAVE_FOR_TIMESTAMPS, checkpoint, copy))
        checkpoint = copy
    values = {
        "model_name_or_path": checkpoint,
        "language": language if takes_language else None,
        "do_lower_case": False,
        "freeze_feature_encoder": False,
        "learning_rate": "1e-5",
    }
    return [*steps, script_command("run_speech_recognition_seq2seq.py", target, stats, values)]


TARGET = replace(
    RECOGNIZER,
    title="Whisper",
    other_names=(
        "openai-whisper",
        *(f"whisper-{size}" for size in ("tiny", "base", "small", "medium", "large", "large-v3")),
    ),
    options=labels.WhisperOptions,
    starter=f"{STARTER_LANGUAGE}# trainer: {{timestamps: true}}  # so that it still times its texts\n",
    limits=Limits(rate=16000, max_samples=30 * 16000, fate="hears only a part of"),
    transcripts=Transcripts(
        one_language=True,
        assumes_english=True,
        takes_digits=True,
        from_list=labels.without_timestamps,
        text_share=labels.text_share,
    ),
    lists=Lists(
        name="{split}.jsonl",
        formats=FORMATS,
        cells={"text": labels.timed_text},
        reads_val=True,
        other_files=dataset_card,
    ),
    rules=(
        *RECOGNIZER.rules,
        TAKES_WORDS,
        TextRule(labels.few_enough_labels),
        ListRule(labels.true_timestamps),
        SetRule(_knows_the_language),
    ),
    commands=_commands,
)
