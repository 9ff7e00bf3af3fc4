"""Finding a transcript in a long text, and joining phrases into clips. These need no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audionorm.audio.chunking.spans import ChunkOptions
from audionorm.models.alignment.joining import Phrase, join_phrases
from audionorm.models.alignment.reference_text import Boundary, ReferenceText
from benchmarks.speech import error_rate

SENTENCE, CLAUSE, WORD = Boundary.SENTENCE, Boundary.CLAUSE, Boundary.WORD
RATE = 1000
OPTIONS = ChunkOptions(shortest=500, longest=7000, margin=100, pause=300)


def found_text(reference, transcript, **near):
    return reference.text_of(*reference.find(reference.as_spoken(transcript), **near)[:2])


@pytest.mark.parametrize(
    ("text", "transcript", "wanted"),
    [
        ("「雨です。」明日は、\n晴れます。週末は雪。", "明日は張れます", "明日は、晴れます。"),
        ("「今日は雨です。」明日は、晴れるでしょう。", "今日は雨です", "「今日は雨です。」"),
        ("Er rief: „Komm doch her!“ Dann ging er.", "komm doch her", "„Komm doch her!“"),
        ("It was _very_ late--Mr. Fox. He left.", "very late mister fox", "very late--Mr. Fox."),
        ("He paid $1,200 in 1465. Then he left it.", "in fourteen sixty five", "in 1465."),
        ("Que fais-tu donc ? Rien du tout.", "que fais tu donc", "Que fais-tu donc ?"),
        ("यह मेरी किताब है। वह घर जाता है।", "वह घर जाता है", "वह घर जाता है।"),
    ],
)
def test_a_passage_keeps_its_own_words_and_punctuation(text, transcript, wanted):
    assert found_text(ReferenceText(text, "en"), transcript, after=0) == wanted


def test_a_repeated_line_is_taken_where_it_is_expected():
    reference = ReferenceText("Quoth the raven nevermore. " * 3, "en")
    assert [reference.find("quoththeravennevermore", after=word).first for word in (0, 4, 8)] == [
        0,
        4,
        8,
    ]


def test_the_borders_of_a_text():
    reference = ReferenceText("One, Mr. J. Two three. Four\nfive\n\nsix", "en")
    wanted = [SENTENCE, CLAUSE, WORD, WORD, WORD, SENTENCE, CLAUSE, SENTENCE, SENTENCE]
    assert [reference.boundary_before(word) for word in range(9)] == wanted


@given(
    st.lists(st.text("abc", min_size=4, max_size=5), min_size=1, max_size=5),
    st.text("abc", min_size=4, max_size=9),
)
def test_a_place_takes_the_fewest_edits_of_any_run_of_words(words, transcript):
    reference = ReferenceText(", ".join(words), "en")
    place = reference.find(transcript, after=0)
    runs = [(a, b) for a in range(len(words) + 1) for b in range(a, len(words) + 1)]
    edits = {run: error_rate(transcript, "".join(words[slice(*run)])) for run in runs}
    assert edits[place[:2]] == min(edits.values())


def joined(text, lengths, gaps, fits=lambda text, length: True, lost=()):
    """The texts of the clips, for one phrase of some length for each word."""
    reference = ReferenceText(text, "en")
    phrases = []
    start = 1000
    for word, (length, gap) in enumerate(zip(lengths, [*gaps, 0], strict=True)):
        phrases.append(Phrase(start, start + length, None if word in lost else (word, word + 1)))
        start += length + gap
    cuts = list(join_phrases(phrases, reference, OPTIONS, RATE, fits))
    assert all(cut.end - cut.start <= OPTIONS.longest for cut in cuts)
    return [cut.words and reference.text_of(*cut.words) for cut in cuts]


def test_clips_end_with_sentences_and_else_with_clauses():
    lengths = [2000] * 4
    assert joined("One two. Three four.", lengths, [900, 200, 900]) == ["One two.", "Three four."]
    assert joined("One, two three four.", lengths, [200, 300, 300]) == ["One,", "two three four."]


def test_clips_keep_to_the_trainers_limit_on_text():
    texts = joined("One two, three.", [1600] * 3, [300, 300], lambda text, _: len(text) < 12)
    assert texts == ["One two,", "three."]


def test_no_clip_reaches_over_speech_that_was_not_found_or_a_long_pause():
    assert joined("One two three.", [1000] * 3, [200, 200], lost=[1]) == ["One", None, "three."]
    assert joined("One two.", [1000] * 2, [2500]) == ["One", "two."]
