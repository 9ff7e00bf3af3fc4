"""Whisper's windows of sentences that a model has aligned or written."""

import json
import re

import numpy as np
import pytest
import soundfile

from audionorm.core.segmentation import AlignedSpan
from audionorm.models.alignment.packing import Sentence, pack
from audionorm.models.recognizers import ENGLISH_CTC_MODEL, transcriber_for
from audionorm.models.spoken_forms import as_read
from audionorm.targets import load_settings
from tests.kit import write
from tests.models.speech import SAID, lj, require_model


def sentence(start, end, word, share=0.1, speaker=None):
    cut = AlignedSpan(start=start, end=end, words=(word, word + 1))
    return Sentence(cut, "abcdef"[word], share, speaker)


def windows(*sentences):
    return [(cut.start, cut.end) for cut in pack(sentences, longest=30, rate=1)]


@pytest.mark.parametrize(
    ("fitting", "unfitting"),
    [
        (sentence(10, 30, 1), sentence(10, 31, 1)),
        (sentence(12, 20, 1), sentence(13, 20, 1)),
        (sentence(10, 20, 1, share=0.9), sentence(10, 20, 1, share=0.91)),
        (sentence(10, 20, 1), sentence(10, 20, 2)),
        (sentence(10, 20, 1), sentence(10, 20, 1, speaker="Ann")),
    ],
    ids=["length", "gap", "labels", "unread words", "speaker"],
)
def test_a_window_ends_just_past_each_limit(fitting, unfitting):
    first = sentence(0, 10, 0)
    assert windows(first, fitting) == [(0, fitting.cut.end)]
    assert len(windows(first, unfitting)) == 2


def test_a_sentence_in_doubt_stays_alone():
    shares = [0.1, 0.1, None, 0.1]
    sentences = [sentence(word, word + 1, word, share) for word, share in enumerate(shares)]
    assert windows(*sentences) == [(0, 2), (2, 3), (3, 4)]


@pytest.mark.parametrize(("profile", "in_words"), [("whisper", False), ("ctc", True)])
def test_only_whisper_is_given_digits(profile, in_words):
    assert transcriber_for(load_settings({"profile": profile})).spell_numbers == in_words


def test_a_time_with_a_point_can_be_checked():
    assert as_read("at 12.30", "at twelve thirty", "en") == "at twelve thirty"


@pytest.mark.full
@pytest.mark.usefixtures("shared_process")
def test_an_aligned_reading_is_one_window_with_the_time_of_each_sentence(raw, out, run):
    require_model(ENGLISH_CTC_MODEL)
    names = ["LJ001-0002", "LJ001-0008"]
    first, second = (soundfile.read(lj(name))[0] for name in names)
    write(raw / "talk.wav", np.concatenate([first, np.zeros(22050), second]), 22050)
    (raw / "talk.txt").write_text(" ".join(SAID[name] for name in names))
    run(profile="whisper", language="en", chunk={"mode": "align"}, trainer={"timestamps": True})
    text = json.loads((out / "filelists/train.jsonl").read_text())["text"]
    timed = re.findall(r"<\|([\d.]+)\|> (.*?)<\|([\d.]+)\|>", text)
    assert [words for _, words, _ in timed] == [SAID[name] for name in names]
    assert float(timed[1][0]) == pytest.approx(len(first) / 22050 + 1, abs=0.3)
