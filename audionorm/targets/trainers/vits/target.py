"""VITS: jaywalnut310/vits, and the CjangCjengh fork.

It needs 16-bit mono WAV within its sampler's buckets, and lists that its loader can split.
"""

import json
import os
from collections.abc import Iterator

from audionorm.audio import OutputFormat
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command
from audionorm.core.ids import safe_name
from audionorm.core.records import AudioInfo
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, is_small, list_path, set_in
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists
from audionorm.targets.rules import AudioRule, LengthRule, SetRule, SettingsRule, TextRule
from audionorm.targets.shared_rules import setting_in
from audionorm.targets.speech import SPEECH_RULES, STARTER_VOICES, listed_output
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.vits import caches, lists, text_rules
from audionorm.targets.trainers.vits.options import VitsOptions, settings_from_its_config
from audionorm.targets.traits import Caches, Checked, Loader, Recognition, Transcripts

# The sampler's bounds. It estimates a clip's frames from its size in bytes.
_FEWEST_FRAMES = 33
_FIRST_BUCKET_END = 300
_MOST_FRAMES = 1000

_DATA_KEYS = (
    "hop_length",
    "filter_length",
    "segment_size",
    "add_blank",
    "min_text_len",
    "max_text_len",
    "cleaned_text",
    "text_cleaners",
)


def _file_sizes(target: Target, last_frame: int) -> range:
    """The file sizes that the sampler takes, up to a number of frames."""
    frame_bytes = 2 * target.trainer.hop_length
    return range(_FEWEST_FRAMES * frame_bytes, (last_frame + 1) * frame_bytes)


def _limits(target: Target) -> Limits:
    sizes = _file_sizes(target, _MOST_FRAMES)
    return Limits(
        min_samples=max(OutputFormat.samples_in(sizes[0]), target.trainer.segment_size),
        max_samples=OutputFormat.samples_in(sizes[-1]),
        min_val=1,
        needed_sizes=_file_sizes(target, _FIRST_BUCKET_END),  # The original divides by their count.
    )


def _no_wav_in_a_folder_name(target: Target) -> None:
    if ".wav" in listed_output(target):
        raise ConfigError(
            f"The lists would hold paths under {listed_output(target)!r}, but VITS cannot take "
            "`.wav` in a folder's name. Choose another output or path_prefix."
        )


def _file_is_16_bit_wav(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    if info.container != "wav" or info.codec != "pcm_s16le":
        message = (
            f"It is {info.sample_format} in {info.container}, not 16-bit PCM WAV. VITS crashes, or "
            "reads it at the wrong level."
        )
        fix = "Convert it with `audionorm normalize --profile vits`."
        yield error("sample_format", clip.path, message, fix)
    if info.container == "wav" and (not clip.path.endswith(".wav") or clip.path.count(".wav") > 1):
        message = (
            "Its path must hold `.wav` once, in lower case and at the end: VITS names its cache by "
            "that."
        )
        yield error("bad_name", clip.path, message, "Rename it, or its folder.")


def _fits_a_bucket(target: Target, clip: TrainerClip, samples: int) -> Iterator[Finding]:
    info, limits = clip.info, target.limits_at(None)
    # A file that must be converted is judged by the size that it will have then.
    is_ready = (
        info is not None
        and info.channels == 1
        and info.codec == "pcm_s16le"
        and info.sample_rate == clip.sample_rate
    )
    size = clip.size if is_ready else OutputFormat.file_size(samples)
    sizes = _file_sizes(target, _MOST_FRAMES)
    dropped = f"It has {samples} samples, and VITS drops any"
    if size < sizes.start or samples < target.trainer.segment_size:
        message = f"{dropped} under {limits.min_samples} with no warning."
        yield error("too_short", clip.path, message, "Leave it out, or join it to another.")
    elif size >= sizes.stop:
        message = f"{dropped} over {limits.max_samples} with no warning."
        yield error("too_long", clip.path, message, "Cut it and its text, or leave it out.")


def _first_bucket_is_filled(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if stats.of_needed_size or (stats.audited and not stats.splits["train"]):
        return
    longest = OutputFormat.samples_in(target.limits_at(None).needed_sizes[-1])
    yield error(
        "empty_bucket",
        stats.path,
        f"No training clip has {longest} samples or fewer. The original VITS dies with a "
        "ZeroDivisionError in its sampler.",
        f"Add a clip of up to {longest / target.config.output_rate - 0.005:.2f} s. For the fork, "
        "which copes, set ignore: [empty_bucket].",
    )


def _room_for_every_speaker(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    options: VitsOptions = target.trainer
    path = options.config or stats.path
    needed = lists.n_speakers(options, stats)
    if options.n_speakers is not None and options.n_speakers < needed:
        message = (
            f"n_speakers is {options.n_speakers}, and the lists hold speaker ids up to "
            f"{needed - 1}. VITS crashes."
        )
        fix = f"Set the trainer's n_speakers to {needed}, or choose speakers with speaker.names."
        yield error("speaker_id", path, message, fix)
    if options.gin_channels == 0 and (needed or len(stats.clips_by_speaker) > 1):
        message = "Several speakers need model.gin_channels. VITS dies on a missing `cond_layer`."
        fix = "Set it to 256 in the trainer's JSON, as configs/vctk_base.json does."
        yield error("trainer_config", path, message, fix)


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    options: VitsOptions = target.trainer
    n_speakers = lists.n_speakers(options, stats)
    paths = [list_path(target, stats, split) for split in ("train", "val")]
    steps = []
    if options.cleaned_text and stats.tally["raw"] and not target.config.text.cleaned:
        cleaning = {
            "text_index": 2 if n_speakers else 1,
            "filelists": paths,
            "text_cleaners": options.text_cleaners,
        }
        steps += ["In the VITS folder, run:", command("python", "preprocess.py", *flags(cleaning))]
        paths = [f"{path}.cleaned" for path in paths]

    values = {
        "training_files": paths[0],
        "validation_files": paths[1],
        "sampling_rate": target.config.output_rate,
        "n_speakers": n_speakers,
    }
    if not options.config:  # The settings that the clips were checked against.
        for key in _DATA_KEYS:
            if getattr(options, key) != getattr(VitsOptions(), key):
                values[key] = json.dumps(getattr(options, key))
    script, base = ("train_ms.py", "vctk_base") if n_speakers else ("train.py", "ljs_base")
    config = options.config or f"configs/{base}.json"
    name = safe_name(os.path.basename(stats.path))
    advice = f"It needs a GPU, and a MASTER_PORT below 65536 in {script}."
    if is_small(stats):
        advice += (
            " The set is too small to train from nothing, so put a trained model's G_0.pth and "
            f"D_0.pth in logs/{name}."
        )
    return [
        *steps,
        f"{advice} {set_in(config, values)}",
        command("python", script, "-c", config, "-m", name),
    ]


_STARTER = f"""{STARTER_VOICES}\
# trainer: {{config: configs/ljs_base.json}} # the trainer's own JSON: rate, hop and text limits
"""

TARGET = Target(
    title="VITS",
    task="text to speech",
    checked=Checked("jaywalnut310/vits", "2e561ba"),
    options=VitsOptions,
    defaults={"split.val": 0.02, "trainer.batch_size": 64},
    implied=settings_from_its_config,
    starter=_STARTER,
    loader=Loader(
        sample_formats=("int16",),
        names_clash="folder",
        header_error="VITS reads it with scipy, and dies with an error that names no file.",
        stereo_error="VITS dies with '4D tensors expect 4 values for padding'.",
    ),
    limits=_limits,
    transcripts=Transcripts(to_list=text_rules.without_brackets),
    lists=Lists(
        name="{split}.txt",
        choose_format=lists.choose_format,
        read=lists.read,
        foreign_extensions=(".csv", ".tsv", ".jsonl", ".json", ".gz", ".scp", ".stm"),
    ),
    numbers_speakers=True,
    tally=text_rules.kinds_of_text,
    rules=(
        *SPEECH_RULES,
        setting_in("format", ("wav",), "reads only WAV"),
        SettingsRule(_no_wav_in_a_folder_name),
        AudioRule(_file_is_16_bit_wav),
        LengthRule(_fits_a_bucket),
        TextRule(text_rules.text_length),
        TextRule(text_rules.known_symbols),
        SetRule(_first_bucket_is_filled),
        SetRule(_room_for_every_speaker),
        SetRule(text_rules.cleaners_suit_the_script),
    ),
    commands=_commands,
    caches=Caches(
        clip_suffix=caches.SPECTROGRAM,
        check_clip=caches.stale_spectrogram,
        check_list=caches.stale_cleaned_list,
    ),
    recognition=Recognition(takes_unknown_lists=True, needs_list=False),
    advice={"text_length": "Fix the texts, or raise trainer.max_text_len"},
)
