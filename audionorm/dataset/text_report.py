"""What the speech models did to a dataset's texts: the lines of the summary, and the findings."""

from collections import Counter
from collections.abc import Iterator, Sequence

from audionorm.core.config.schema import Speech
from audionorm.core.findings import Finding, as_warning, warning
from audionorm.core.formatting import count
from audionorm.core.records import LabelledClip, Source
from audionorm.core.texts import TEXTS_BY_MODELS
from audionorm.models import (
    LONGEST_SECONDS,
    LOOSE,
    LongTextUse,
    TextMatch,
    mismatch_findings,
    unchecked_texts_finding,
)


class TextReport:
    """Add each source with its clips, including those that are left out. Then read the results."""

    def __init__(self, options: Speech) -> None:
        self._options = options
        self._matches: list[TextMatch] = []
        self._sources_with_kept_mismatches: set[str] = set()
        self._languages = Counter[str | None]()
        self._untranscribed: list[Finding] = []
        self._unchecked = 0
        self._aligned = 0
        self._aligned_subtitles = 0
        self._loosely_aligned = 0
        self._long_texts: dict[tuple[str, str], LongTextUse] = {}
        """By the file and the content of each."""

    def add(self, source: Source, clips: Sequence[LabelledClip]) -> None:
        if source.aligns and source.segmentation:
            self._add_aligned(source, clips)
        if self._options.checks_given_texts:
            self._add_checked(source, clips)
        if self._options.transcribe:
            self._add_transcribed(source, clips)

    def _add_aligned(self, source: Source, clips: Sequence[LabelledClip]) -> None:
        if source.segments:
            self._aligned_subtitles += 1
        text = source.whole.text or ""
        self._long_texts.setdefault((source.whole.file, text), LongTextUse(text)).add(source, clips)
        for clip in clips:
            if clip.drop_reason:
                continue
            if clip.text_source == "aligned":
                self._aligned += 1
            if clip.scores.get("text_match", 1) < LOOSE:
                self._loosely_aligned += 1

    def _add_checked(self, source: Source, clips: Sequence[LabelledClip]) -> None:
        for clip in clips:
            if (
                clip.text
                and clip.recognized_text is not None
                and clip.text_source not in TEXTS_BY_MODELS
            ):
                score = clip.scores["text_match"]
                self._matches.append(TextMatch(source.path, clip.text, clip.recognized_text, score))
            if clip.drop_reason:
                continue
            if "text_mismatch" in clip.flags:
                self._sources_with_kept_mismatches.add(source.path)
            if clip.text and clip.text_source != "recognized" and "text_match" not in clip.scores:
                self._unchecked += 1

    def _add_transcribed(self, source: Source, clips: Sequence[LabelledClip]) -> None:
        kept = [clip for clip in clips if not clip.drop_reason]
        self._languages.update(clip.language for clip in kept if clip.text_source == "recognized")
        if without_text := [clip for clip in kept if clip.text is None]:
            number = count(len(without_text), "clip")
            message = f"{number} got no text: the model was unsure."
            fix = "Type the text, set `language`, or choose a larger speech.model."
            if any(clip.seconds > LONGEST_SECONDS for clip in without_text):
                message = f"{number} got no text: the model takes at most {LONGEST_SECONDS} s."
                fix = "Type the text, or cut shorter clips."
            self._untranscribed.append(warning("no_text", source.path, message, fix))

    def findings(self, path: str) -> Iterator[Finding]:
        """A wrong text is an error only while its clip is in the dataset."""
        for finding in mismatch_findings(self._matches):
            is_kept = finding.path in self._sources_with_kept_mismatches
            yield finding if is_kept else as_warning(finding)
        yield from self._untranscribed
        for (text_file, _), use in self._long_texts.items():
            yield from use.findings(text_file)
        if self._unchecked:
            yield unchecked_texts_finding(path, self._unchecked)

    def lines(self) -> Iterator[str]:
        if self._languages:
            languages = ", ".join(
                f"{code} {clips:,}" for code, clips in self._languages.most_common()
            )
            texts = count(self._languages.total(), "model-labelled text")
            yield f"{texts} from {self._options.model} ({languages})"
        if self._aligned_subtitles:
            yield (
                f"The subtitles of {count(self._aligned_subtitles, 'recording')} are timed in speech, "
                "so their words were aligned. chunk.mode: cues cuts by their times"
            )
        if self._aligned:
            yield f"{count(self._aligned, 'text')} found in the audio, and checked against it"
        for (text_file, _), use in self._long_texts.items():
            yield from use.notes(text_file)
        if self._loosely_aligned:
            yield (
                f"{count(self._loosely_aligned, 'text')} among them may have a wrong word "
                f"(text_match under {LOOSE}). `audionorm review` plays those early"
            )
        if self._matches:
            yield f"{count(len(self._matches), 'given text')}, compared with the audio"
