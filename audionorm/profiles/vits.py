"""VITS: jaywalnut310/vits, and the CjangCjengh fork."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from audionorm.errors import ConfigError
from audionorm.lengths import WAV_HEADER_BYTES
from audionorm.phrases import command, count, one_field, some
from audionorm.profiles import vits_caches
from audionorm.profiles.facts import Audio, Census, Line, Listing
from audionorm.profiles.generic import Profile
from audionorm.profiles.vits_json import read_vits_json
from audionorm.records import SPLITS, Finding, error, warning
from audionorm.text.scripts import cleaned_length

_FORM = "untranscribed"
_FIRST_BUCKET, _LAST_BUCKET = (32, 300), 1000
"""The sampler's bounds, in frames. It estimates a clip's frames from its size in bytes."""

_NORMALIZE = "Convert it with `audionorm normalize --profile vits`."


def _has_several_speakers(census: Census) -> bool:
    return len(census.speakers) > 1 and any(census.voices)


class Vits(Profile):
    """16-bit mono WAV within the sampler's buckets, and lists that its loader can split."""

    defaults: ClassVar[Mapping[str, Any]] = {"split.val": 0.02, "trainer.batch_size": 64}
    trainer_keys = (
        "config", "batch_size", "hop_length", "filter_length", "segment_size", "add_blank",
        "n_speakers", "min_text_len", "max_text_len", "cleaned_text", "text_cleaners", "symbols",
        "speakers",
    )  # fmt: skip
    stereo_error = "VITS dies with '4D tensors expect 4 values for padding'."

    @classmethod
    def implied(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The trainer's own config."""
        path = given.get("trainer.config")
        found = read_vits_json(path) if path else {}
        theirs = found.get("sample_rate")
        if theirs and given.get("sample_rate", theirs) != theirs:
            raise ConfigError(
                f"sample_rate is {given['sample_rate']}, but data.sampling_rate in {path} is "
                f"{theirs}. Make them agree, or leave sample_rate out."
            )
        return found

    def check_settings(self, given: Mapping[str, Any]) -> None:
        """See `Profile`."""
        if self.config.format != "wav":
            raise ConfigError(f"format is {self.config.format}, but VITS reads only WAV. Use wav.")
        seen = self.config.path_prefix or os.path.abspath(self.config.output or os.sep)
        if one_field(seen) != seen or not seen.isprintable() or ".wav" in seen:
            raise ConfigError(
                f"VITS's lists would hold paths under {seen!r}, but VITS cannot take `|`, `.wav` or "
                "unprintable characters in a folder's name. Choose another output or path_prefix."
            )

    def _frames(self, size: int) -> int:
        return size // (2 * self.config.trainer.hop_length)

    def _samples_from(self, frames: int) -> int:
        return frames * self.config.trainer.hop_length - WAV_HEADER_BYTES // 2

    def sample_limits(self) -> tuple[int, int]:
        """See `Profile`."""
        shortest = max(self._samples_from(_FIRST_BUCKET[0] + 1), self.config.trainer.segment_size)
        return shortest, self._samples_from(_LAST_BUCKET + 1) - 1

    def chunk_mode(self, *, has_cues: bool, has_text: bool) -> str:
        """A transcript belongs to its whole file, so such a file is cut only by cues."""
        mode = self.config.chunk.mode
        if mode in ("auto", "cues") and has_cues:
            return "cues"
        if has_text:
            return "none"
        if mode == "auto":
            return "fixed" if self.config.clip_samples else "silence"
        return mode

    def advice(self, reason: str) -> str:
        """See `Profile`."""
        shortest, longest = (limit / self.config.sample_rate for limit in self.sample_limits())
        if reason == "too_short":
            return (
                f"VITS takes nothing under {shortest:.2f} s, or chunk.min_seconds: join short "
                "files and their texts"
            )
        if reason == "too_long":
            return (
                f"VITS takes nothing over {longest:.1f} s, or chunk.max_seconds, and a transcribed file is "
                "not cut. Give it subtitles, or remove its transcript to have it cut at silences"
            )
        if reason == "no_text" and not self.config.text.required:
            return f"Type the text of its clips in filelists/{_FORM}.txt, or give it subtitles"
        return super().advice(reason)

    def is_listed(self, text: str | None) -> bool:
        """See `Profile`."""
        return text is not None

    @staticmethod
    def is_form(name: str) -> bool:
        """See `Profile`."""
        return name.startswith(_FORM) and name.endswith(".txt")

    def is_anchor(self, size: int) -> bool:
        """The original's sampler divides by the size of its first bucket."""
        return _FIRST_BUCKET[0] < self._frames(size) <= _FIRST_BUCKET[1]

    def split_minimums(self) -> tuple[int, int]:
        """See `Profile`."""
        return 1, 1

    def check_audio(self, audio: Audio) -> Iterator[Finding]:
        """See `Profile`."""
        yield from super().check_audio(audio)
        if (audio.container, audio.codec) != ("wav", "pcm_s16le"):
            found = f"{audio.sample_format} in {audio.container}"
            message = (
                f"It is {found}, not 16-bit PCM WAV. VITS crashes, or reads it at the wrong level."
            )
            yield error("sample_format", audio.path, message, _NORMALIZE)
        if audio.container == "wav" and (
            not audio.path.endswith(".wav") or audio.path.count(".wav") > 1
        ):
            message = (
                "Its path must hold `.wav` once, in lower case and at the end: VITS names its "
                "cache by that."
            )
            yield error("bad_name", audio.path, message, "Rename it, or its folder.")
        # A stereo or 24-bit file is judged by the size that it will have once it is mended.
        plain = audio.channels == 1 and audio.codec == "pcm_s16le"
        frames = self._frames(audio.size if plain else WAV_HEADER_BYTES + 2 * audio.samples)
        shortest, longest = self.sample_limits()
        if frames <= _FIRST_BUCKET[0] or audio.samples < self.config.trainer.segment_size:
            message = f"It has {audio.samples} samples, and VITS drops any under {shortest} without a word."
            yield error("too_short", audio.path, message, "Leave it out, or join it to another.")
        elif frames > _LAST_BUCKET:
            message = (
                f"It has {audio.samples} samples, and VITS drops any over {longest} without a word."
            )
            yield error("too_long", audio.path, message, "Cut it and its text, or leave it out.")

    def check_text(self, line: Line, samples: int | None) -> Iterator[Finding]:
        """Cleaners lengthen a text, so a raw one is sure to fail only if it is too long already."""
        trainer, length = self.config.trainer, len(line.text)
        estimate = length if line.cleaned else cleaned_length(line.text)
        listed = estimate if trainer.cleaned_text else length  # What the trainer's filter sees.
        fix = "Mend the text, or change trainer.min_text_len or trainer.max_text_len."
        if not trainer.min_text_len <= length <= trainer.max_text_len:
            message = (
                f"Its text has {count(length, 'character')}, and VITS drops any outside "
                f"{trainer.min_text_len} to {trainer.max_text_len} without a word."
            )
            yield error("text_length", line.path, message, fix, line.line)
        elif samples is not None and self._tokens(length) > samples // trainer.hop_length:
            message = (
                f"Its text makes {self._tokens(length)} tokens, and its audio only "
                f"{samples // trainer.hop_length} frames. Some tokens get no frame, without a word."
            )
            yield error(
                "text_length",
                line.path,
                message,
                "Check that text and audio belong together.",
                line.line,
            )
        elif listed > trainer.max_text_len or (
            samples and self._tokens(estimate) > samples // trainer.hop_length
        ):
            message = (
                f"Its text will have about {estimate} characters once it is cleaned, which is more "
                f"than max_text_len ({trainer.max_text_len}) or its audio allows."
            )
            yield warning(
                "text_length", line.path, message, "Audit the .cleaned list to be sure.", line.line
            )
        if (
            line.cleaned
            and trainer.symbols
            and (unknown := sorted(set(line.text) - set(trainer.symbols)))
        ):
            message = (
                f"Its text holds {some([repr(symbol) for symbol in unknown])}, which the trainer's "
                "symbols lack. VITS dies with a KeyError, and the fork deletes them."
            )
            yield error(
                "symbols", line.path, message, "Mend the text, or add the symbols.", line.line
            )

    def _tokens(self, characters: int) -> int:
        return 2 * characters + 1 if self.config.trainer.add_blank else characters

    def _numbers_speakers(self, census: Census) -> bool:
        return _has_several_speakers(census) or bool(self.config.trainer.n_speakers)

    def check_set(self, census: Census) -> Iterator[Finding]:
        """See `Profile`."""
        if census.unlisted:
            yield (warning if census.clips else error)(
                "no_text",
                os.path.join(census.path, "filelists", f"{_FORM}.txt"),
                f"{count(census.unlisted, 'clip')} without text cannot be in VITS's lists.",
                "Type each text after the last | of its row here, and run the same command again.",
            )
        if not census.clips:
            return
        if (unvoiced := census.voices[None]) and _has_several_speakers(census):
            message = f"{count(unvoiced, 'clip')} without a speaker would be learned as speaker 0."
            fix = "Name their speaker in the list, or keep only the others with speaker.names."
            yield error("speaker_id", census.path, message, fix)
        if not census.audited and not census.splits["val"]:
            message = "There is no validation row. VITS crashes at step 0."
            yield error(
                "too_few_clips", census.path, message, "Add transcribed audio, or change `split`."
            )
        if not census.anchors and (census.splits["train"] or not census.audited):
            longest = self._samples_from(_FIRST_BUCKET[1] + 1) - 1
            yield error(
                "empty_bucket",
                census.path,
                f"No training clip has {longest} samples or fewer. The original VITS dies with a "
                "ZeroDivisionError in its sampler.",
                f"Add a clip of up to {longest / self.config.sample_rate - 0.005:.2f} s. For the "
                "fork, which copes, set ignore: [empty_bucket].",
            )
        given, needed = (
            self.config.trainer.n_speakers,
            max(census.speakers.values(), default=-1) + 1,
        )
        if (
            not census.audited
            and given is not None
            and needed > given
            and self._numbers_speakers(census)
        ):
            yield error(
                "speaker_id",
                self.config.trainer.config or census.path,
                f"n_speakers is {given}, and the lists hold speaker ids up to {needed - 1}. VITS crashes.",
                f"Set the trainer's n_speakers to {needed}, or choose speakers with speaker.names.",
            )

    def cache_of(self, path: str) -> str | None:
        """See `Profile`."""
        base = path.removesuffix(vits_caches.SPECTROGRAM)
        return None if base == path else base + ".wav"

    def check_cache(self, audio: Audio, *, named_by_content: bool) -> Iterator[Finding]:
        """See `Profile`."""
        return vits_caches.stale_spectrogram(
            audio, self.config.trainer, named_by_content=named_by_content
        )

    def check_list(self, path: str) -> Iterator[Finding]:
        """See `Profile`."""
        return vits_caches.stale_cleaned_list(path)

    def lists(self, listing: Listing) -> dict[str, Iterable[str]]:
        """`path|text` or `path|sid|text` for each split, and the clips that await their text."""
        census, numbered = listing.census, self._numbers_speakers(listing.census)

        def lines(split: str) -> Iterator[str]:
            for row in listing.rows:
                if row.split == split and row.text is not None:
                    speaker = f"{census.speakers.get(row.speaker or '', 0)}|" if numbered else ""
                    yield f"{listing.prefix}{row.path}|{speaker}{one_field(row.text)}"

        found: dict[str, Iterable[str]] = {
            f"{split}.txt": lines(split)
            for split in SPLITS
            if split != "test" or census.splits[split]
        }
        if census.unlisted:
            untranscribed = (row for row in listing.rows if row.text is None)
            found[f"{_FORM}.txt"] = (f"{listing.prefix}{row.path}|" for row in untranscribed)
        return found

    def next_steps(self, census: Census) -> list[str]:
        """See `Profile`."""
        trainer, numbered = self.config.trainer, self._numbers_speakers(census)
        folder = f"{self.config.path_prefix or census.path}/filelists"
        lists = [f"{folder}/train.txt", f"{folder}/val.txt"]
        steps = []
        if trainer.cleaned_text and not census.cleaned:
            cleaning = ("--text_index", 2 if numbered else 1, "--filelists", *lists)
            cleaners = ("--text_cleaners", *trainer.text_cleaners)
            steps += [
                "In the VITS folder, run:",
                command("python", "preprocess.py", *cleaning, *cleaners),
            ]
            lists = [f"{path}.cleaned" for path in lists]
        speakers = max(trainer.n_speakers or 0, max(census.speakers.values(), default=0) + 1)
        return [
            *steps,
            f"In the trainer's JSON, set training_files to {lists[0]}, validation_files to "
            f"{lists[1]}, sampling_rate to {self.config.sample_rate} and n_speakers to "
            f"{speakers if numbered else 0}. Then run:",
            command(
                "python",
                "train_ms.py" if numbered else "train.py",
                "-c",
                trainer.config or "CONFIG.json",
                "-m",
                "NAME",
            ),
        ]
