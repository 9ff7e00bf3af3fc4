"""What all trainers share that learn a voice from transcribed clips."""

import os
from collections.abc import Iterable, Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, one_field
from audionorm.core.rows import ClipRow
from audionorm.targets.profiles.base import STARTER_FOLDERS, Profile
from audionorm.targets.profiles.stats import DatasetStats

STARTER_VOICES = f"""{STARTER_FOLDERS}\
speaker:
  by: auto               # from the list; `folder` takes each first-level folder for a speaker
# A metadata.csv in the input, and .txt, .lab or subtitle files beside the audio, are found unasked.
# text: {{file: data/transcripts.txt}}       # rows of path|text or path|speaker|text
"""


class SpeechProfile(Profile):
    """Its lists hold paths between pipes. Clips without text wait in a form for the user to fill in."""

    needs_text = True
    template = "untranscribed"

    @property
    def seen_output(self) -> str:
        """The output's path in the lists."""
        return self.config.path_prefix or os.path.abspath(self.config.output or os.sep)

    def check_settings(self) -> None:
        super().check_settings()
        if one_field(seen := self.seen_output) != seen or not seen.isprintable():
            raise ConfigError(
                f"The lists would hold paths under {seen!r}, but {self.title} cannot take `|` or "
                "unprintable characters in a folder's name. Choose another output or path_prefix."
            )

    def advice(self, reason: str) -> str:
        limits, rate, chunk = self.limits(), self.config.sample_rate, self.config.chunk
        if reason == "too_short":
            return (
                f"{self.title} takes nothing under {limits.min_samples / rate:.2f} s, or "
                "chunk.min_seconds: join short files and their texts"
            )
        if reason == "too_long":
            limit = f"{self.title} takes nothing over {limits.max_samples / rate:.1f} s"
            if chunk.max_seconds and chunk.max_seconds < limits.max_samples / rate:
                limit = f"chunk.max_seconds is {chunk.max_seconds:g}"
            return (
                f"{limit}, and a transcribed file is not cut. Set chunk.mode: align to find its words "
                "in the audio, or give it subtitles"
            )
        if reason == "no_text" and not (self.config.text.required or chunk.mode == "align"):
            return (
                f"Type the text of its clips in filelists/{self.template}.txt, or give it subtitles"
            )
        return super().advice(reason)

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        if stats.unlisted:
            yield (warning if stats.clips else error)(
                "no_text",
                os.path.join(stats.path, "filelists", f"{self.template}.txt"),
                f"{count(stats.unlisted, 'clip')} without text cannot be in {self.title}'s lists.",
                "Type each text after the last | of its row here, and run the same command again.",
            )
        if not stats.clips:
            return
        unvoiced = stats.clips_by_speaker[None]
        if unvoiced and self.numbers_speakers and stats.has_several_speakers:
            message = f"{count(unvoiced, 'clip')} without a speaker would be learned as speaker 0."
            fix = "Name their speaker in the list, or keep only the others with speaker.names."
            yield error("speaker_id", stats.path, message, fix)
        if self.limits().min_val and not (stats.audited or stats.splits["val"]):
            message = f"There is no validation row. {self.title} crashes."
            fix = "Add transcribed audio, or change `split`."
            yield error("too_few_clips", stats.path, message, fix)
        yield from self.check_voice(stats)

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        """The trainer's own rules on a set that has transcribed clips."""
        return iter(())

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        form = (f"{prefix}{row.path}|" for row in rows if row.text is None)
        return {f"{self.template}.txt": form} if stats.unlisted else {}
