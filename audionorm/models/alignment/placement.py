"""Place the transcripts of a reading's phrases in its text."""

from collections.abc import Sequence

from audionorm.models.alignment.reference_text import Passage, ReferenceText

_LEAST_SIMILARITY = 0.6
_LEAST_SIMILARITY_IN_A_GAP = 0.35
"""For a passage that exactly fills the gap between its neighbours."""

_LEAST_LETTERS_ALONE = 16


def place_phrases(transcripts: Sequence[str], reference: ReferenceText) -> list[Passage | None]:
    """The passage of each phrase, where it has one. The transcripts are letters, as spoken."""
    passages = _place_forwards(transcripts, reference)
    _improve_backwards(passages, transcripts, reference)
    anchored: list[Passage | None] = []
    for index, passage in enumerate(passages):
        neighbours = passages[max(0, index - 1) : index + 2]
        is_anchored = passage and _is_anchored(passage, len(transcripts[index]), neighbours)
        anchored.append(passage if is_anchored else None)
    return anchored


def _place_forwards(transcripts: Sequence[str], reference: ReferenceText) -> list[Passage | None]:
    """Look for each phrase after the one before it."""
    passages: list[Passage | None] = []
    next_word = 0
    for transcript in transcripts:
        passage = reference.find(transcript, after=next_word)
        if passage and passage.similarity >= _LEAST_SIMILARITY:
            passages.append(passage)
            next_word = passage.stop
        else:
            passages.append(None)
    return passages


def _improve_backwards(
    passages: list[Passage | None], transcripts: Sequence[str], reference: ReferenceText
) -> None:
    """Look again for each phrase that does not end where the next begins, just before that one."""
    for index in reversed(range(len(passages) - 1)):
        current = passages[index]
        following = passages[index + 1]
        if following is None or (current and current.stop == following.first):
            continue
        previous = passages[index - 1] if index else None
        after = previous.stop if previous else None
        passage = reference.find(transcripts[index], after=after, before=following.first)
        if not passage or passage.is_empty or passage.stop != following.first:
            continue
        if current:
            least = current.similarity
        elif passage.first == after:
            least = _LEAST_SIMILARITY_IN_A_GAP
        else:
            least = _LEAST_SIMILARITY
        if passage.similarity >= least:
            passages[index] = passage


def _is_anchored(passage: Passage, num_letters: int, neighbours: Sequence[Passage | None]) -> bool:
    """A few letters resemble something in any text, as a spoken "three" does "the"."""
    if passage.is_empty:
        return False
    if num_letters >= _LEAST_LETTERS_ALONE or passage.similarity == 1:
        return True
    return any(
        other.first in passage.words or other.stop in passage.words
        for other in neighbours
        if other and other != passage
    )
