"""The findings for texts that do not match their audio, or were not checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count
from audionorm.core.texts import similarity
from audionorm.models.text_check import IN_DOUBT, SAME_TEXT_SIMILARITY, WRONG, TextMatch


def are_mostly_wrong(scores: Iterable[float]) -> bool:
    """Whether so many texts are in doubt that the model's own mistakes cannot explain it."""
    in_doubt = Counter(score < IN_DOUBT for score in scores)
    return in_doubt[True] > max(2, in_doubt[False])


def mismatch_findings(matches: Sequence[TextMatch]) -> Iterator[Finding]:
    """A finding for each text in doubt. Give the matches in their audio's order, so a shift shows."""
    is_unfit = are_mostly_wrong(match.score for match in matches)
    for index, match in enumerate(matches):
        if match.score >= IN_DOUBT:
            continue
        message = f"Its text is {match.text[:200]!r}, and {match.recognized[:200]!r} was heard."
        fix = "Listen to it, and correct the text. filters.drop: [text_mismatch] leaves such clips out."
        for step, side in ((1, "next"), (-1, "previous")):
            if _says_neighbours_text(matches, index, step):
                message += f" That is the text of the {side} row."
                if any(_says_neighbours_text(matches, index + away, step) for away in (-1, 1)):
                    message += " A run of rows is shifted by one."
                    fix = "Find the row that is missing, or too many, where the run starts."
                break
        report = error if match.score < WRONG or is_unfit else warning
        yield report("text_mismatch", match.path, message, fix)


def _says_neighbours_text(matches: Sequence[TextMatch], index: int, step: int) -> bool:
    """Whether the audio at `index` holds the text of the row that is `step` away, and not its own."""
    if not (0 <= index < len(matches) and 0 <= index + step < len(matches)):
        return False
    match = matches[index]
    if match.score >= IN_DOUBT:
        return False
    like_neighbour = similarity(match.recognized, matches[index + step].text)
    return like_neighbour > max(SAME_TEXT_SIMILARITY, similarity(match.recognized, match.text))


def unchecked_texts_finding(path: str, number: int) -> Finding:
    message = f"{count(number, 'text')} went unchecked, as phonemes or audio of over 30 s."
    fix = "Listen to those clips, which have no scores.text_match."
    return warning("text_mismatch", path, message, fix)
