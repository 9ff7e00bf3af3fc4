"""The steps of telling voices apart, on numbers whose right answer is known."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

import audionorm
from audionorm.core.records import LabelledClip
from audionorm.core.segmentation import Segmentation, Turn, VoiceSpan
from audionorm.models import Excerpt, Segmenter, VoiceIndex
from audionorm.models.background import apply_marks
from audionorm.models.quality import Quality, Window
from audionorm.models.voices import grouping
from audionorm.models.voices.activity import WINDOW, WINDOW_FRAMES, SpeakerActivity
from audionorm.models.voices.grouping import Group, find_voices, unit
from audionorm.models.voices.names import VoiceNames
from audionorm.models.voices.phrases import Phrase, find_phrases
from audionorm.models.voices.turns import find_turns
from audionorm.models.weights import onnx_file
from audionorm.store import VOICE_HISTORY, Output
from tests.kit import manifest, noise, sources, write

VOICES = np.eye(64, dtype=np.float32)


def samples_of(voices, spread=0.1, seconds=2):
    chance = np.random.default_rng(0)
    return [Group(unit(VOICES[voice] + chance.normal(0, spread, 64)), seconds) for voice in voices]


def test_groups_are_those_of_scipys_average_linkage():
    groups = samples_of(np.arange(200) % 7, spread=0.12, seconds=1)
    tree = linkage([group.mean for group in groups], "average", "cosine")
    sizes = sorted(np.bincount(fcluster(tree, 0.5, "distance"))[1:], reverse=True)
    assert len(sizes) > 7
    assert [group.seconds for group in grouping._joined_by_average_linkage(groups)] == sizes


def test_many_phrases_are_grouped_a_block_at_a_time(monkeypatch):
    monkeypatch.setattr(grouping, "_MOST_VOICES", 50)
    voices = find_voices(samples_of([0, 0, 0, 1, 1, 2] * 200))
    assert [voice.seconds for voice in voices] == [1200, 800, 400]
    assert [int(voice.centre.argmax()) for voice in voices] == [0, 1, 2]


def power_of(*parts):
    """Frames of 10 ms, from pairs of a length in milliseconds and a level."""
    return np.concatenate([np.full(length // 10, 10 ** (db / 10)) for length, db in parts])


def test_phrases_meet_in_a_short_pause_and_leave_a_jingle_between_them():
    power = power_of((1000, -20), (400, -70), (1000, -20), (1500, -22), (1000, -20))
    speech = [(0, 1000), (1400, 2400), (3900, 4900)]
    first, second, third = find_phrases(power, speech, speech, lambda *_: False)
    assert 1000 < first.room[1] == second.room[0] < 1400
    assert (second.room[1], third.room[0]) == (2700, 3600)


def test_a_held_note_belongs_to_its_phrase_and_an_instrument_to_none():
    power = power_of((3000, -20), (3000, -70), (2000, -20))
    phrases = find_phrases(power, [(0, 1000)], [(0, 3000), (6000, 8000)], lambda *_: False)
    assert [phrase[:2] for phrase in phrases] == [(0, 3000)]


def test_only_a_phrase_with_two_voices_is_divided_at_a_shallow_pause():
    power, speech = power_of((2000, -20), (100, -42), (2000, -20)), [(0, 4100)]
    assert len(find_phrases(power, speech, speech, lambda *_: False)) == 1
    assert len(find_phrases(power, speech, speech, lambda *_: True)) == 2


def turns_of(*arguments):
    return [turn.reason or turn.voice for turn in found_in(*arguments).turns]


def found_in(spoken, classes=()):
    """`spoken` has the voice of each 1.2 s, with None for a pause. `classes` are the segmentation's."""
    probabilities = np.zeros((WINDOW_FRAMES, 7), np.float32)
    probabilities[:, 1] = 1
    for first, stop, label in classes:
        probabilities[first:stop] = np.eye(7)[label]
    edges = np.flatnonzero(np.diff([voice is not None for voice in spoken], prepend=0, append=0))
    phrases = [Phrase(a, b, (a - 600, b + 600)) for a, b in (1200 * edges.reshape(-1, 2)).tolist()]

    def embed(spans):
        return [VOICES[spoken[start // 1200]] for start, _ in spans]

    return find_turns(phrases, SpeakerActivity([probabilities], WINDOW), embed)


def test_phrases_of_one_voice_make_a_turn():
    assert turns_of([5, 5, None, 5, None, 9, 9]) == [0, 1]


def test_a_phrase_is_left_out_whole_if_either_model_hears_two_voices():
    assert turns_of([5, 5, 5, 5, None, 5, 5, 9]) == [0, "overlap"]
    assert turns_of([5, 5, 5, 5, None, 5, 5, 5], [(400, 430, 4)]) == [0, "overlap"]
    assert turns_of([5, 5, 5, 5, None, 5, 5, 5], [(450, 589, 2)]) == [0, "overlap"]


def test_a_voice_that_never_has_a_phrase_to_itself_is_found_and_judges_a_cue():
    known = found_in([5, 5, 5, 5, 9, 9, 9, 9], [(284, 589, 2)])
    index = VoiceIndex([Excerpt(known)])
    cues = [
        Excerpt(known, start=start, end=end)
        for start, end in ((0, 3000), (6000, 9000), (3000, 7000))
    ]
    first, second, across = map(index.identify, cues)
    assert len(known.voices) == 2
    assert {first.voice, second.voice} == {0, 1}
    assert [first.is_mixed, second.is_mixed, across.is_mixed] == [False, False, True]


def test_two_like_voices_stay_apart():
    like = unit(0.55 * VOICES[0] + 0.835 * VOICES[1])
    chance = np.random.default_rng(0)
    phrases = [unit(voice + chance.normal(0, 0.07, 64)) for voice in [VOICES[0]] * 40 + [like] * 10]
    assert [voice.seconds for voice in find_voices(Group(mean, 3) for mean in phrases)] == [120, 30]


def recording_of(*voices, seconds=6):
    spans = [
        VoiceSpan(6000 * index, 6000 * (index + 1), index, 1.0) for index in range(len(voices))
    ]
    stored = [Group(VOICES[voice], seconds).stored() for voice in voices]
    return Segmentation(voice_spans=tuple(spans), voices=tuple(stored))


def test_each_speaker_has_a_main_voice_of_its_own():
    excerpts = [Excerpt(recording_of(voice), "ann") for voice in (1, 1, 2)]
    excerpts += [Excerpt(recording_of(2), "bob"), Excerpt(recording_of(2, 1), "bob")]
    index = VoiceIndex(excerpts)
    identities = [index.identify(excerpt) for excerpt in excerpts]
    assert [identity.voice for identity in identities] == [0, 0, 1, 0, 0]
    assert [identity.match for identity in identities] == [1, 1, 0, 1, 1]
    assert [identity.is_mixed for identity in identities] == [False] * 4 + [True]


def test_a_word_is_too_short_to_judge():
    index = VoiceIndex([Excerpt(recording_of(1))])
    word = recording_of(2, seconds=0.5)
    assert index.identify(Excerpt(word)) is None


def test_a_voice_keeps_its_name_and_a_name_is_never_given_again(out):
    (out / "history").mkdir(parents=True)
    given = []
    for voices in ([1, 2], [3, 2], [2, 4, 1]):
        names = VoiceNames(Output(str(out)))
        given.append(names.give(samples_of(voices, spread=0.02)))
        (out / VOICE_HISTORY).write_bytes(names.encode())
    assert given == [
        ["voice_1", "voice_2"],
        ["voice_3", "voice_2"],
        ["voice_2", "voice_4", "voice_1"],
    ]


class GivenTurns(Segmenter, frozen=True, kw_only=True):
    name = "given-turns"
    is_neural = False

    @classmethod
    def for_settings(cls, settings):
        return cls()

    def segment(self, network, recording, known):
        turns = (
            Turn(start=0, end=2100, voice=0),
            Turn(start=2100, end=4300, voice=1),
            Turn(start=4300, end=6500, voice=0, reason="overlap"),
        )
        return Segmentation(turns=turns)


def test_no_clip_crosses_a_turn_and_each_voice_has_its_own_gain(raw, out, run, register):
    register(GivenTurns)
    pause = noise(3200, 4) / 1000
    parts = [
        noise(32000),
        pause,
        noise(32000, 1) / 10,
        pause,
        noise(32000, 2),
        pause,
        noise(32000, 3),
    ]
    write(raw / "talk.wav", np.concatenate(parts))
    run(profile="vits", sample_rate=16000)
    first, second = manifest(out)
    assert (first["start_sample"], first["num_samples"], second["start_sample"]) == (
        0,
        33600,
        33600,
    )
    assert second["gain_db"] - first["gain_db"] == pytest.approx(20, abs=0.5)
    assert sources(out)["talk.wav"]["unused"] == {
        "overlap": 32000,
        "not_speech": 32000,
        "pause": 4800,
    }


def flags_of(*clips_windows, speakers=None):
    clips = [
        LabelledClip(id="", start=0, end=1, rate=1, source="", group="", speaker=speaker)
        for speaker in speakers or [None] * len(clips_windows)
    ]
    results = [
        Quality(background=np.mean(windows, axis=0)[0], windows=tuple(Window(*w) for w in windows))
        for windows in clips_windows
    ]
    return [" ".join(clip.flags) for clip in apply_marks(clips, results, finds_passages=True)]


CLEAN, MUSIC = (4.0, 45), (2.5, 22)
LOUD = "background loud_background"


def test_a_clip_waits_if_any_part_of_it_lies_over_music():
    assert flags_of([CLEAN] * 5, [MUSIC], [CLEAN, CLEAN, MUSIC]) == ["", LOUD, LOUD]


def test_a_low_mark_over_a_silent_floor_is_no_background():
    assert flags_of([CLEAN] * 5, [(2.1, 45)]) == ["", ""]


def test_a_recording_or_a_speaker_that_is_noisy_throughout_is_flagged_and_kept():
    assert flags_of([MUSIC] * 5, [(1.2, 12)]) == ["background"] * 2
    assert flags_of([CLEAN] * 5, [MUSIC], speakers=["host", "caller"]) == ["", "background"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"voices": {"keep": "main", "detect": False}}, "Remove one of them"),
        ({"voices": {"keep": ["all", "voice_1"]}}, "stand alone"),
        ({"voices": {"detect": True}, "channels": "split"}, "does not go with"),
        ({"filters": {"where": "scores.voice_match > 0.5"}}, "needs voices.detect: true"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(run, settings, message):
    with pytest.raises(audionorm.ConfigError, match=message):
        run(**settings)


def test_a_model_is_a_file_or_the_one_in_a_folder(tmp_path):
    (tmp_path / "a.onnx").touch()
    (tmp_path / "config.yaml").touch()
    assert (
        onnx_file(str(tmp_path)) == onnx_file(str(tmp_path / "a.onnx")) == str(tmp_path / "a.onnx")
    )
    (tmp_path / "b.onnx").touch()
    with pytest.raises(ValueError, match="a folder with one"):
        onnx_file(str(tmp_path))
