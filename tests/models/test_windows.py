"""Sharing Whisper's windows, and cutting at sentences. These need no model."""

from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audionorm.core.records import AudioRef
from audionorm.core.segmentation import Segmentation
from audionorm.models import ModelInput
from audionorm.models.alignment.sentences import cut_recognized, find_passages, mend_seams
from audionorm.models.transcripts import Part
from audionorm.models.windows import FRAME, Hearing, Word, pack, transcribe, word_breaks
from audionorm.targets import load_settings

RATE = 16000


def clip(seconds, language="en"):
    return ModelInput(file=AudioRef(path="a.wav"), seconds=seconds, language=language)


def word(text, *seconds):
    attention = np.zeros(1500, np.float32)
    attention[[round(second * RATE / FRAME) for second in seconds]] = 1
    return Word(f" {text}", [-0.1], attention)


@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from(["en", "de", None])), max_size=30))
def test_each_input_is_in_one_window_of_its_language_that_has_room(clips):
    inputs = [clip(*fields) for fields in clips]
    groups = pack(inputs, [seconds * RATE for seconds, _ in clips], range(len(clips)))
    assert sorted(index for group in groups for index in group) == list(range(len(clips)))
    for group in groups:
        assert len({inputs[index].language for index in group}) == 1
        assert sum(inputs[index].seconds for index in group) + 0.5 * (len(group) - 1) <= 30


@pytest.mark.parametrize(("language", "windows"), [("en", 2), ("ml", 4)])
def test_a_window_holds_less_of_a_script_that_takes_many_tokens(language, windows):
    assert len(pack([clip(5, language)] * 8, [5 * RATE] * 8, range(8))) == windows


@pytest.mark.parametrize(
    ("middle", "wanted"),
    [(word("two", 1.5), 2), (word("two", 2.5), 1), (word("two", 1.5, 2.5), None)],
)
def test_a_word_goes_to_the_side_of_a_pause_where_it_was_heard(middle, wanted):
    words = [word("one", 0.5), middle, word("three", 3.5)]
    assert word_breaks(words, [2 * RATE], 4 * RATE) == [wanted]


def test_inputs_that_a_word_lies_between_are_recognized_apart():
    calls = []

    def hear(windows, _):
        calls.append([len(window.spans) for window in windows])
        if len(calls) > 1:
            return [Hearing("en", 0, [word("Heard alone.", 1)]) for _ in windows]
        words = [
            word("First one.", 1),
            word("Second", 3.5),
            word("odd", 4.4, 5.4),
            word("third.", 6),
        ]
        return [Hearing("en", 0, words)]

    transcripts = transcribe(hear, [clip(2)] * 3, [np.ones(2 * RATE, np.float32)] * 3)
    assert [transcript.text for transcript in transcripts] == ["First one.", *["Heard alone."] * 2]
    assert calls == [[3], [1, 1]]


def test_the_gap_between_two_inputs_puts_no_word_in_doubt():
    def hear(windows, _):
        return [Hearing("en", 0, [word("First one", 1), word("then", 2.1, 2.7), word("more.", 4)])]

    transcripts = transcribe(hear, [clip(2)] * 2, [np.ones(2 * RATE, np.float32)] * 2)
    assert [transcript.text for transcript in transcripts] == ["First one", "then more."]


def test_words_that_a_window_lost_count_of_get_other_neighbours_before_they_are_alone():
    calls = []

    def hear(windows, _):
        calls.append([len(window.spans) for window in windows])
        return [Hearing() for _ in windows]

    transcribe(hear, [clip(1)] * 12, [np.ones(RATE, np.float32)] * 12)
    assert calls == [[12], [4, 4, 4], [1] * 12]


def phrases_of(lengths, pauses):
    starts = [0, *accumulate(map(sum, zip(lengths, pauses, strict=False)))]
    return [
        (start + 500, start + 500 + length) for start, length in zip(starts, lengths, strict=False)
    ]


def test_a_window_ends_at_a_long_pause_and_holds_no_very_long_one():
    phrases = phrases_of([6000] * 8, [150, 150, 900, 150, 150, 150, 5000])
    assert find_passages(phrases, phrases, 30) == [(0, 3), (3, 7), (7, 8)]


def cut_texts(parts, lengths, pauses, seconds=8):
    settings = load_settings({"chunk": {"max_seconds": seconds}})
    parts = [Part(phrases=phrases, text=text) for phrases, text in parts]
    cuts = cut_recognized(phrases_of(lengths, pauses), parts, Segmentation(language="en"), settings)
    return [cut.reason or cut.text for cut in cuts]


def test_a_very_short_sentence_joins_a_neighbour():
    parts = [(1, "Now."), (1, "It was late,"), (1, "and dark."), (1, "We went home.")]
    texts = cut_texts(parts, [600, 2000, 2000, 3000], [400, 900, 400])
    assert texts == ["Now. It was late, and dark.", "We went home."]


def test_phrases_whose_words_cannot_be_divided_stay_together_or_lose_their_text():
    parts = [(2, "It was late. We went home.")]
    assert cut_texts(parts, [3000, 3000], [900]) == ["It was late. We went home."]
    assert cut_texts(parts, [5000, 5000], [900]) == [None, None]


def test_such_phrases_are_also_parted_if_their_text_is_too_long_for_the_trainer():
    settings = load_settings({"profile": "vits"})
    parts = [Part(phrases=2, text="All of these words are said very fast. " * 5)]
    cuts = cut_recognized(
        phrases_of([4000, 4000], [150]), parts, Segmentation(language="en"), settings
    )
    assert [(cut.text, cut.reason) for cut in cuts] == [(None, None)] * 2


def test_a_short_phrase_that_lost_its_text_joins_a_neighbour():
    assert cut_texts([(3, "")], [900, 4000, 4000], [500, 500]) == [None, None]


def test_speech_that_the_model_skipped_is_a_clip_of_its_own_and_a_breath_is_none():
    parts = [(1, "It was late."), (1, ""), (1, "We went home."), (1, "")]
    texts = cut_texts(parts, [2000, 2000, 2000, 300], [400] * 3)
    assert texts == ["It was late.", None, "We went home.", "not_speech"]


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (["It was written.", "and printed."], ["It was written", "and printed."]),
        (["in the press,", "The book came."], ["in the press,", "the book came."]),
        (["in the press,", "Peter came."], ["in the press,", "Peter came."]),
        (["pens, etc.", "and ink."], ["pens, etc.", "and ink."]),
    ],
)
def test_the_edge_of_a_window_is_no_edge_of_a_sentence(texts, wanted):
    assert mend_seams(texts) == wanted
