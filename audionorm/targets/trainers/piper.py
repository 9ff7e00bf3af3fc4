"""Piper: OHF-Voice/piper1-gpl, which is piper-tts on PyPI.

It converts any audio, and draws its own validation rows from one list.
"""

from collections.abc import Iterator
from dataclasses import replace

from audionorm.core.config.schema import Index, Path
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.targets.commands import (
    flags,
    is_small,
    list_path,
    main_language,
    new_folder,
    set_folder,
)
from audionorm.targets.limits import Limits
from audionorm.targets.lists import ExportLayout, ListOptions, Lists, ListSample, Match, RowFormat
from audionorm.targets.phonemes import espeak_voice
from audionorm.targets.rules import SetRule
from audionorm.targets.shared_rules import too_few
from audionorm.targets.speech import STARTER_LANGUAGE, VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Caches, Checked, Recognition, Transcripts

_FEWEST_CLIPS = 10
_OWN_PHONEMIZERS = {"ja": "japanese", "th": "thai", "he": "hebrew"}
"""espeak-ng cannot read these languages as they are written."""

_PATHS = ("{}", "{}.wav")
_ONE_SPEAKER = RowFormat(columns=("path", "text"), quoted=True, paths=_PATHS)
_SPEAKERS = RowFormat(columns=("path", "speaker", "text"), quoted=True, paths=_PATHS)
_LJSPEECH = RowFormat(columns=("path", "skip", "text"), quoted=True, paths=_PATHS)
_FORMATS = (_ONE_SPEAKER, _SPEAKERS, _LJSPEECH)
_EXPORTED = ExportLayout(
    audio_folder="wav",
    list_names={"train": "metadata.csv", "val": "metadata_val.csv", "test": "metadata_test.csv"},
    rows_hold_ids=True,
)


class PiperOptions(ListOptions, frozen=True):
    cache: Path | None = None
    checkpoint: str | None = None
    espeak_voice: str | None = None
    n_speakers: Index | None = None


def _choose_format(target: Target, stats: DatasetStats) -> RowFormat:
    # An export has no manifest, so its lists also keep apart the speakers who are only held out.
    speakers = stats.clips_by_speaker if stats.exported else stats.train_speakers
    return _SPEAKERS if len(speakers) > 1 else _ONE_SPEAKER


def _enough_clips(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if stats.splits["train"] < _FEWEST_CLIPS:
        yield too_few(stats, _FEWEST_CLIPS, "Piper takes a tenth for validation, and gets none")


def _room_for_every_speaker(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    given, speakers = target.trainer.n_speakers, len(stats.train_speakers)
    if given is not None and max(given, 1) < speakers:
        fate = "stops at an assertion" if given > 1 else "learns them as one voice"
        message = (
            f"The list has {count(speakers, 'speaker')}. With n_speakers {given}, Piper {fate}."
        )
        yield error("speaker_id", stats.path, message, f"Use --model.num_speakers {speakers}.")


def _match_list(sample: ListSample) -> Match:
    match = sample.match_formats(_FORMATS)
    if match and sample.name.endswith(".csv") and sample.length >= _FEWEST_CLIPS:
        is_ljspeech = sample.has_text_twice and sample.names_files_in("wavs")
        if not is_ljspeech and sample.names_files_in("wav", "wavs", "audio", "../clips"):
            return Match.LIKELY
    return match


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    options: PiperOptions = target.trainer
    language, folder = main_language(target, stats), set_folder(target, stats)
    phoneme_type = "text" if target.config.text.cleaned else _OWN_PHONEMIZERS.get(language)
    csv_path, audio_dir = list_path(target, stats, "train"), folder
    if stats.exported:
        csv_path = f"{folder}/{_EXPORTED.list_names['train']}"
        audio_dir = f"{folder}/{_EXPORTED.audio_folder}"
    values = {
        "data.voice_name": stats.name,
        "data.csv_path": csv_path,
        "data.audio_dir": audio_dir,
        "data.espeak_voice": options.espeak_voice or espeak_voice(language),
        "data.phoneme_type": phoneme_type,
        # Its cache goes by a row's number and first words, so a changed set needs a new one.
        "data.cache_dir": new_folder(target, stats, "cache"),
        "data.config_path": f"{folder}.onnx.json",
        "data.batch_size": options.batch_size,
        "model.sample_rate": target.config.output_rate,
    }
    if len(stats.train_speakers) > 1:
        values["model.num_speakers"] = options.n_speakers or len(stats.train_speakers)
    sentence = "With Piper installed from its repository, run:"
    if options.checkpoint or is_small(stats):
        # Only a model of the same shape can be resumed.
        is_same_shape = len(stats.train_speakers) == 1 and not phoneme_type
        flag = "ckpt_path" if is_same_shape else "model.warmstart_ckpt"
        values[flag] = options.checkpoint or "checkpoint.ckpt"
    if is_small(stats) and not options.checkpoint:
        sentence = (
            "The set is too small to train from nothing, so save a medium voice of "
            f"huggingface.co/datasets/rhasspy/piper-checkpoints as checkpoint.ckpt. {sentence}"
        )
    return [sentence, command("python", "-m", "piper.train", "fit", *flags(values))]


TARGET = replace(
    VOICE,
    title="Piper",
    checked=Checked("OHF-Voice/piper1-gpl", "b275826", ran="Its loader, from PyPI"),
    other_names=("piper-tts", "piper1-gpl"),
    options=PiperOptions,
    defaults={"chunk.max_seconds": 30.0, "trainer.batch_size": 32},
    starter=STARTER_LANGUAGE,
    limits=Limits(rate=22050, min_samples=8192, fate="cannot cut its segment from"),
    transcripts=Transcripts(one_language=True, assumes_english=True, takes_phonemes=True),
    lists=Lists(
        name="{split}.csv", formats=_FORMATS, choose_format=_choose_format, exported=_EXPORTED
    ),
    rules=(*VOICE.rules, SetRule(_enough_clips), SetRule(_room_for_every_speaker)),
    commands=_commands,
    caches=Caches(in_folder="*.audio.pt"),
    recognition=Recognition(match_list=_match_list),
)
