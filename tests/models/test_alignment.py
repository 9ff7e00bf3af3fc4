"""Finding heard letters in a long text, and joining phrases into clips. These need no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audionorm.audio.chunking.spans import ChunkOptions
from audionorm.models.book import CLAUSE, SENTENCE, WORD, Book
from audionorm.models.phrases import Phrase, join_phrases
from benchmarks.speech import error_rate

RATE = 1000
OPTIONS = ChunkOptions(shortest=500, longest=7000, margin=100, pause=300)


def found_text(book, heard, **near):
    return book.text_of(*book.find(book.as_spoken(heard), **near)[:2])


@pytest.mark.parametrize(
    ("text", "heard", "wanted"),
    [
        ("「雨です。」明日は、\n晴れます。週末は雪。", "明日は張れます", "明日は、晴れます。"),
        ("「今日は雨です。」明日は、晴れるでしょう。", "今日は雨です", "「今日は雨です。」"),
        ("Er rief: „Komm doch her!“ Dann ging er.", "komm doch her", "„Komm doch her!“"),
        ("It was _very_ late--Mr. Fox. He left.", "very late mister fox", "very late--Mr. Fox."),
        ("He paid $1,200 in 1465. Then he left it.", "in fourteen sixty five", "in 1465."),
        ("Que fais-tu donc ? Rien du tout.", "que fais tu donc", "Que fais-tu donc ?"),
        ("यह मेरी किताब है। वह घर जाता है।", "वह घर जाता है", "वह घर जाता है।"),
    ],
)  # fmt: skip
def test_a_passage_keeps_its_own_words_and_punctuation(text, heard, wanted):
    assert found_text(Book(text, "en"), heard, after=0) == wanted


def test_a_repeated_line_is_taken_where_it_is_expected():
    book = Book("Quoth the raven nevermore. " * 3, "en")
    assert [book.find("quoththeravennevermore", after=at).first for at in (0, 4, 8)] == [0, 4, 8]


def test_the_borders_of_a_text():
    book = Book("One, Mr. J. Two three. Four\nfive\n\nsix", "en")
    wanted = [SENTENCE, CLAUSE, WORD, WORD, WORD, SENTENCE, CLAUSE, SENTENCE, SENTENCE]
    assert [book.border(at) for at in range(9)] == wanted


@given(
    st.lists(st.text("abc", min_size=4, max_size=5), min_size=1, max_size=5),
    st.text("abc", min_size=4, max_size=9),
)
def test_a_place_takes_the_fewest_edits_of_any_run_of_words(words, heard):
    book = Book(", ".join(words), "en")
    place = book.find(heard, after=0)
    runs = [(a, b) for a in range(len(words) + 1) for b in range(a, len(words) + 1)]
    edits = {run: error_rate(heard, "".join(words[slice(*run)])) for run in runs}
    assert edits[place[:2]] == min(edits.values())


def joined(text, lengths, gaps, fits=lambda text, length: True, lost=()):
    """The texts of the clips, for one phrase of some length for each word."""
    book, phrases, at = Book(text, "en"), [], 1000
    for word, (length, gap) in enumerate(zip(lengths, [*gaps, 0], strict=True)):
        phrases.append(Phrase(at, at + length, None if word in lost else (word, word + 1)))
        at += length + gap
    cuts = list(join_phrases(phrases, book, OPTIONS, RATE, fits))
    assert all(cut.end - cut.start <= OPTIONS.longest for cut in cuts)
    return [cut.words and book.text_of(*cut.words) for cut in cuts]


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
