"""What the speech models did to a dataset's texts: the lines of the summary, and the findings."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from audionorm.core.config.schema import Speech
from audionorm.core.errors import load
from audionorm.core.findings import Finding, as_warning, warning
from audionorm.core.formatting import count
from audionorm.dataset.annotations import unchecked_texts
from audionorm.dataset.selection import Selected
from audionorm.models import LOOSE, Checked, mismatches


class TextReport:
    def __init__(self, options: Speech) -> None:
        self._options = options
        self._checked: list[Checked] = []
        self._with_kept_clips: set[str] = set()
        self._languages = Counter[str | None]()
        self._unheard: list[Finding] = []
        self._unchecked = self._aligned = self._loose = 0
        self._heard_words: dict[tuple[str, str], set[int]] = {}
        """By the file and the words of each text that is aligned."""

    def add(self, selected: Selected) -> None:
        whole = selected.source.whole
        if selected.source.aligns and selected.source.heard:
            book = whole.file, whole.text or ""
            heard = self._heard_words.setdefault(book, set())
            self._aligned += sum(
                c.text_source == "aligned" and not c.drop_reason for c in selected.clips
            )
            self._loose += sum(
                c.scores.get("text_match", 1) < LOOSE and not c.drop_reason for c in selected.clips
            )
            heard.update(
                word for clip in selected.clips if clip.words for word in range(*clip.words)
            )
        if not (self._options.transcribe or self._options.check):
            return
        path, kept = selected.source.path, [clip for clip in selected.clips if not clip.drop_reason]
        self._checked += (result._replace(path=path) for _, result in selected.checked)
        if any("text_mismatch" in clip.flags for clip in kept):
            self._with_kept_clips.add(path)
        self._languages.update(clip.language for clip in kept if clip.text_source == "recognized")
        given = (clip for clip in kept if clip.text and "speech_share" not in clip.scores)
        self._unchecked += (
            sum("text_match" not in clip.scores for clip in given) * self._options.check
        )
        if self._options.transcribe and (unheard := sum(clip.text is None for clip in kept)):
            message = (
                f"{count(unheard, 'clip')} got no text: the model was unsure, or it is over 30 s."
            )
            fix = "Type the text, set `language` or chunk.max_seconds, or choose a larger speech.model."
            self._unheard.append(warning("no_text", path, message, fix))

    def findings(self, path: str) -> Iterator[Finding]:
        """A wrong text is an error only while its clip is in the dataset."""
        for finding in mismatches(self._checked):
            yield finding if finding.path in self._with_kept_clips else as_warning(finding)
        yield from self._unheard
        yield from self._passages_without_clips()
        if self._unchecked:
            yield unchecked_texts(path, self._unchecked)

    def _passages_without_clips(self) -> Iterator[Finding]:
        for (path, text), heard in self._heard_words.items():
            book = load("audionorm.models.book:book_of")(text, None)
            for is_heard, run in groupby(range(len(book)), heard.__contains__):
                if not is_heard:
                    words = list(run)
                    passage = book.text_of(words[0], words[-1] + 1)
                    message = f"No clip holds {passage[:120]!r} ({count(len(words), 'word')})."
                    fix = "If they are spoken, check that the text is just what is said there."
                    yield warning("unused_metadata", path, message, fix)

    def lines(self) -> Iterator[str]:
        if self._languages:
            languages = ", ".join(
                f"{code} {clips:,}" for code, clips in self._languages.most_common()
            )
            texts = count(self._languages.total(), "model-labelled text")
            yield f"{texts} from {self._options.model} ({languages})"
        if self._aligned:
            yield f"{count(self._aligned, 'text')} found in the audio, and checked against it"
        if self._loose:
            yield (
                f"{count(self._loose, 'text')} among them may have a wrong word (text_match under "
                f"{LOOSE}). `audionorm review` plays those early"
            )
        if self._checked:
            yield f"{count(len(self._checked), 'given text')}, compared with the audio"
