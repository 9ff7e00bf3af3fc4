"""The limits, rules, lists and commands of VITS."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

from audionorm.audio import OutputFormat
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.core.ids import safe_name
from audionorm.core.records import AudioInfo, AudioRef, Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.targets.profiles.base import Limits, TrainerList
from audionorm.targets.profiles.speech import STARTER_VOICES, SpeechProfile
from audionorm.targets.profiles.stats import DatasetStats
from audionorm.targets.profiles.vits import caches
from audionorm.targets.profiles.vits.lists import read_vits_list
from audionorm.targets.profiles.vits.options import VitsOptions, read_vits_json
from audionorm.targets.profiles.vits.text_rules import TextRules

_FEWEST_FRAMES, _FIRST_BUCKET_END, _MOST_FRAMES = 33, 300, 1000
"""The sampler's bounds. It estimates a clip's frames from its size in bytes."""


_DATA_KEYS = (
    "hop_length", "filter_length", "segment_size", "add_blank", "min_text_len", "max_text_len",
    "cleaned_text", "text_cleaners",
)  # fmt: skip


class Vits(SpeechProfile):
    """16-bit mono WAV within the sampler's buckets, and lists that its loader can split."""

    Options = VitsOptions
    trainer: VitsOptions
    defaults: ClassVar[Mapping[str, Any]] = {
        "split.val": 0.02,
        "split.by": "auto",
        "trainer.batch_size": 64,
    }
    starter = f"""{STARTER_VOICES}\
# trainer: {{config: configs/ljs_base.json}} # the trainer's own JSON: rate, hop and text limits
"""
    title = "VITS"
    numbers_speakers = takes_unknown_lists = True
    names_clash = "folder"
    list_name = "{split}.txt"
    header_error = "VITS reads it with scipy, and dies with an error that names no file."
    cache_suffix = caches.SPECTROGRAM
    stereo_error = "VITS dies with '4D tensors expect 4 values for padding'."

    @classmethod
    def implied(cls, asked: Mapping[str, Any]) -> dict[str, Any]:
        """The trainer's own config."""
        path = asked.get("trainer.config")
        found = read_vits_json(path) if path else {}
        theirs = found.get("sample_rate")
        if theirs and asked.get("sample_rate", theirs) != theirs:
            raise ConfigError(
                f"sample_rate is {asked['sample_rate']}, but data.sampling_rate in {path} is "
                f"{theirs}. Make them agree, or leave sample_rate out."
            )
        return found

    def check_settings(self) -> None:
        super().check_settings()
        if self.config.format != "wav":
            raise ConfigError(f"format is {self.config.format}, but VITS reads only WAV. Use wav.")
        if (kind := self.config.sample_format) != "int16":
            raise ConfigError(f"sample_format is {kind}, but VITS reads only 16 bits. Use int16.")
        if ".wav" in self.seen_output:
            raise ConfigError(
                f"The lists would hold paths under {self.seen_output!r}, but VITS cannot take `.wav` "
                "in a folder's name. Choose another output or path_prefix."
            )

    def _sizes(self, last_frame: int) -> range:
        """The file sizes that the sampler takes, up to a number of frames."""
        frame_bytes = 2 * self.trainer.hop_length
        return range(_FEWEST_FRAMES * frame_bytes, (last_frame + 1) * frame_bytes)

    def limits(self) -> Limits:
        sizes = self._sizes(_MOST_FRAMES)
        return Limits(
            min_samples=max(OutputFormat.samples_in(sizes[0]), self.trainer.segment_size),
            max_samples=OutputFormat.samples_in(sizes[-1]),
            min_val=1,
            needed_sizes=self._sizes(_FIRST_BUCKET_END),  # The original divides by their count.
        )

    def advice(self, reason: str) -> str:
        if reason == "text_length":
            return "Fix the texts, or raise trainer.max_text_len"
        return super().advice(reason)

    def speaker_names(self) -> tuple[str, ...]:
        return self.trainer.speakers

    def check_audio(self, file: AudioRef, info: AudioInfo) -> Iterator[Finding]:
        yield from super().check_audio(file, info)
        path, samples, limits = file.path, info.num_frames, self.limits()
        if (info.container, info.codec) != ("wav", "pcm_s16le"):
            found = f"{info.sample_format} in {info.container}"
            message = (
                f"It is {found}, not 16-bit PCM WAV. VITS crashes, or reads it at the wrong level."
            )
            fix = "Convert it with `audionorm normalize --profile vits`."
            yield error("sample_format", path, message, fix)
        if info.container == "wav" and (not path.endswith(".wav") or path.count(".wav") > 1):
            message = (
                "Its path must hold `.wav` once, in lower case and at the end: VITS names its "
                "cache by that."
            )
            yield error("bad_name", path, message, "Rename it, or its folder.")
        # A stereo or 24-bit file is judged by the size that it will have once it is converted.
        plain = info.channels == 1 and info.codec == "pcm_s16le"
        size, sizes = (
            file.size if plain else OutputFormat.file_size(samples),
            self._sizes(_MOST_FRAMES),
        )
        dropped = f"It has {samples} samples, and VITS drops any"
        if size < sizes.start or samples < self.trainer.segment_size:
            message = f"{dropped} under {limits.min_samples} with no warning."
            yield error("too_short", path, message, "Leave it out, or join it to another.")
        elif size >= sizes.stop:
            message = f"{dropped} over {limits.max_samples} with no warning."
            yield error("too_long", path, message, "Cut it and its text, or leave it out.")

    @cached_property
    def _text(self) -> TextRules:
        return TextRules(self.trainer, all_cleaned=self.config.text.cleaned)

    def list_text(self, text: str, language: str | None = None) -> str:
        return self._text.for_list(text)

    def check_text(self, row: Segment, num_samples: int | None) -> Iterator[Finding]:
        return self._text.check(row, num_samples)

    def _lists_speakers(self, stats: DatasetStats) -> bool:
        return stats.has_several_speakers or (self.trainer.n_speakers or 0) > 1

    def _n_speakers(self, stats: DatasetStats) -> int:
        """The value that the trainer's JSON needs. One speaker is 0."""
        needed = max(stats.speaker_ids.values(), default=0) + 1
        return max(self.trainer.n_speakers or 0, needed) if self._lists_speakers(stats) else 0

    def _check_trainer(self, stats: DatasetStats) -> Iterator[Finding]:
        """The rules on whether the trainer's own settings fit the set."""
        trainer, path = self.trainer, self.trainer.config or stats.path
        needed = max(stats.speaker_ids.values(), default=-1) + 1
        if trainer.n_speakers is not None and trainer.n_speakers < self._n_speakers(stats):
            message = (
                f"n_speakers is {trainer.n_speakers}, and the lists hold speaker ids up to "
                f"{needed - 1}. VITS crashes."
            )
            fix = (
                f"Set the trainer's n_speakers to {needed}, or choose speakers with speaker.names."
            )
            yield error("speaker_id", path, message, fix)
        if trainer.gin_channels == 0 and (
            self._lists_speakers(stats) or len(stats.clips_by_speaker) > 1
        ):
            message = (
                "Several speakers need model.gin_channels. VITS dies on a missing `cond_layer`."
            )
            fix = "Set it to 256 in the trainer's JSON, as configs/vctk_base.json does."
            yield error("trainer_config", path, message, fix)
        known = not stats.audited or self.config.is_set("trainer.text_cleaners")
        if stats.not_latin and self._text.is_english and known and not self.config.text.cleaned:
            message = (
                f"The text of {count(stats.not_latin, 'clip')} is not in the Latin script, and the "
                "cleaners are the English ones. They turn it into English sounds with no warning."
            )
            fix = (
                "Set trainer.text_cleaners to those for the language, such as the fork's "
                "japanese_cleaners, or give the trainer's JSON as trainer.config."
            )
            yield error("trainer_config", path, message, fix)

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        if not stats.of_needed_size and (stats.splits["train"] or not stats.audited):
            longest = OutputFormat.samples_in(self.limits().needed_sizes[-1])
            yield error(
                "empty_bucket",
                stats.path,
                f"No training clip has {longest} samples or fewer. The original VITS dies with a "
                "ZeroDivisionError in its sampler.",
                f"Add a clip of up to {longest / self.config.sample_rate - 0.005:.2f} s. For the "
                "fork, which copes, set ignore: [empty_bucket].",
            )
        yield from self._check_trainer(stats)

    def check_cache(self, path: str, num_samples: int | None = None) -> Iterator[Finding]:
        if num_samples is None:
            return caches.stale_cleaned_list(path.removesuffix(".cleaned"))
        return caches.stale_spectrogram(path, num_samples, self.trainer)

    @classmethod
    def reads_list(cls, path: str) -> bool:
        return not path.lower().endswith((".csv", ".tsv", ".jsonl", ".json", ".gz", ".scp", ".stm"))

    def read_list(
        self, path: str, locate: Callable[[str], str] = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        n_speakers = self._n_speakers(stats) if stats else self.trainer.n_speakers
        return read_vits_list(path, self.config.text.encoding, n_speakers, locate)

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        """`path|text` or `path|sid|text` for each split, and the clips that await their text."""
        numbered = self._lists_speakers(stats)

        def lines(split: str) -> Iterator[str]:
            for row in rows:
                if row.split == split and row.text is not None:
                    speaker = (
                        f"{self.list_speaker(row.speaker, stats.speaker_ids)}|" if numbered else ""
                    )
                    yield f"{prefix}{row.path}|{speaker}{self.list_text(row.text)}"

        splits = [split for split in SPLITS if split != "test" or stats.splits[split]]
        lists: dict[str, Iterable[str]] = {f"{split}.txt": lines(split) for split in splits}
        return lists | super().write_lists(rows, prefix, stats)

    def next_steps(self, stats: DatasetStats) -> list[str]:
        trainer, numbered = self.trainer, self._lists_speakers(stats)
        folder = f"{self.config.path_prefix or stats.path}/filelists"
        lists, steps = [f"{folder}/train.txt", f"{folder}/val.txt"], []
        if trainer.cleaned_text and not (stats.cleaned or self.config.text.cleaned):
            cleaning = ("--text_index", 2 if numbered else 1, "--filelists", *lists)
            cleaners = ("--text_cleaners", *trainer.text_cleaners)
            steps.append("In the VITS folder, run:")
            steps.append(command("python", "preprocess.py", *cleaning, *cleaners))
            lists = [f"{path}.cleaned" for path in lists]
        script, base = ("train_ms.py", "vctk_base") if numbered else ("train.py", "ljs_base")
        config = trainer.config or f"configs/{base}.json"
        values = {
            "training_files": lists[0],
            "validation_files": lists[1],
            "sampling_rate": self.config.sample_rate,
            "n_speakers": self._n_speakers(stats),
        }
        if not trainer.config:  # The settings that the clips were checked against.
            changed = (
                key for key in _DATA_KEYS if getattr(trainer, key) != getattr(VitsOptions(), key)
            )
            values |= {key: json.dumps(getattr(trainer, key)) for key in changed}
        changes = ", ".join(f"{key} to {value}" for key, value in values.items())
        return [
            *steps,
            f"In {config}, set {changes}. Then run:",
            command("python", script, "-c", config, "-m", safe_name(os.path.basename(stats.path))),
        ]
