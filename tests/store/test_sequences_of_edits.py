"""Random sequences of corrections, and of changes that move their audio to other clips.

Clips are judged by their samples. Only the public interface is used, so any release can be tried.
"""

import json
import os
import random
import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

import audionorm
from tests.kit import full, json_lines, lines, manifest
from tests.words import record, words_in

CUTS = [
    {"mode": "none"},
    {"mode": "fixed", "seconds": 1},
    {"mode": "silence", "min_seconds": 0.5, "max_seconds": 1.2},
    {"mode": "silence", "min_seconds": 0.5, "max_seconds": 2.2, "pause_seconds": 1},
]
CHANNELS = [{}, {"downmix": 0}, {"downmix": 1}, {"channels": "split"}]
OTHER_SETTINGS = {
    "sample_rate": [16000, 22050],
    "loudness": [{"peak_db": -3}, {"peak_db": -6}],
    "trim": [True, False],
    "duplicates": ["drop", "keep"],
}


@dataclass
class Typed:
    text: str
    words: frozenset
    cuts: tuple


class User:
    """Each public method is one thing that a user does between runs."""

    def __init__(self, raw, out, seed):
        self._raw, self._out, self._random = raw, out, random.Random(seed)
        self._words, self._numbers = count(), count()
        self._chunk, self._channels, self._settings = CUTS[0], CHANNELS[0], {}
        self._typed, self._dropped, self._held_out = [], set(), set()
        self._unapplied = set()  # The ids of the clips that were edited since the last run.
        self._shown_cuts = None
        for length, channels in [(1, 1)] * 4 + [(3, 1), (3, 1), (3, 2), (2, 2)]:
            self._record(self._new_path(), length, channels)
        self.run()

    def _new_path(self):
        return self._raw / f"take{next(self._numbers)}.wav"

    def _record(self, path, length, channels):
        record(path, *([next(self._words) for _ in range(length)] for _ in range(channels)))
        path.with_suffix(".txt").write_text(" ".join(["one word", "and then", "another"][:length]))

    def _files(self, number):
        return self._random.sample(sorted(self._raw.glob("*.wav")), number)

    def _new_text(self, path):
        text = f"typed number {next(self._numbers)}"
        self._typed.append(Typed(text, words_in(path), self._shown_cuts))
        self._unapplied.add(Path(path).stem)
        return text

    def _unedited(self, paths):
        return [path for path in paths if Path(path).stem not in self._unapplied]

    def _add_row(self, path, **changes):
        with open(self._out / "corrections.jsonl", "a") as file:
            print(json.dumps({"clip": Path(path).stem, **changes}), file=file)

    def _clip(self):
        paths = self._unedited(str(self._out / row["path"]) for row in manifest(self._out))
        return self._random.choice(paths)

    # Changes to the input.

    def add_a_file(self):
        self._record(self._new_path(), self._random.choice([1, 3]), self._random.choice([1, 2]))

    def replace_a_file(self):
        (path,) = self._files(1)
        self._record(path, len(path.with_suffix(".txt").read_text().split()) // 2 or 1, 1)

    def swap_two_files(self):
        one, other = self._files(2)
        for suffix in (".wav", ".txt"):
            first, second = one.with_suffix(suffix), other.with_suffix(suffix)
            data = first.read_bytes()
            first.write_bytes(second.read_bytes())
            second.write_bytes(data)

    def rename_a_file(self):
        (path,), new = self._files(1), self._new_path()
        for suffix in (".wav", ".txt"):
            path.with_suffix(suffix).rename(new.with_suffix(suffix))

    def copy_a_file(self):
        (path,), new = self._files(1), self._raw / f"copy{next(self._numbers)}.wav"
        for suffix in (".wav", ".txt"):
            shutil.copy(path.with_suffix(suffix), new.with_suffix(suffix))

    # Changes to the settings.

    def change_the_cuts(self):
        self._chunk = self._random.choice(CUTS)

    def change_the_channels(self):
        self._channels = self._random.choice(CHANNELS)

    def change_another_setting(self):
        key = self._random.choice(sorted(OTHER_SETTINGS))
        self._settings[key] = self._random.choice(OTHER_SETTINGS[key])

    # Changes to the output.

    def correct_a_text(self):
        path = self._clip()
        self._add_row(path, text=self._new_text(path))

    def drop_a_clip(self):
        path = self._clip()
        if len(self._dropped) < 4:
            self._add_row(path, drop=True)
            self._dropped |= words_in(path)
            self._unapplied.add(Path(path).stem)

    def edit_a_list(self):
        paths = [path for path in sorted(self._out.glob("filelists/*.txt")) if lines(path)]
        path = self._random.choice(paths)
        rows = dict(line.split("|") for line in lines(path))
        if clips := self._unedited(rows):
            clip = self._random.choice(clips)
            if path.name == "train.txt" and len(rows) > 2 and self._random.random() < 0.3:
                del rows[clip]
                self._dropped |= words_in(clip)
                self._unapplied.add(Path(clip).stem)
            else:
                rows[clip] = self._new_text(clip)
            path.write_text("".join(f"{clip}|{text}\n" for clip, text in rows.items()))

    def lose_the_private_folder(self):
        self.run()
        shutil.rmtree(self._out / ".audionorm")

    def export(self):
        folder = Path(f"export{next(self._numbers)}")
        result = audionorm.export(self._out, "nemo", folder)
        if self._unapplied:
            assert result.exit_code == 1, "a set with unapplied edits was exported"
        for path in folder.glob("*.jsonl"):
            rows = [(row["audio_filepath"], row["text"]) for row in json_lines(path)]
            self._check_list(rows, is_for_training=path.stem == "train")

    # Runs, and what must hold after them.

    def run(self):
        settings = {"profile": "vits", "input": self._raw, "output": self._out, "workers": 1}
        settings |= {"chunk": self._chunk, "split": {"val": 2}, "report": False}
        settings |= self._channels | self._settings
        if self._random.random() < 0.2:
            for shard in ("0/2", "1/2"):
                audionorm.normalize(shard=shard, **settings)
            result = audionorm.merge(self._out, prune=True)
        else:
            result = audionorm.normalize(prune=True, **settings)
        is_shifted = self._chunk["mode"] == "fixed" and self._settings.get("trim", False)
        self._shown_cuts = (self._chunk, self._channels, is_shifted)
        self._unapplied = set()

        for name in ("val", "train"):
            path = self._out / f"filelists/{name}.txt"
            rows = [line.split("|") for line in lines(path)] if path.exists() else []
            self._check_list(rows, is_for_training=name == "train")
        self._check_manifest(result)

    def _check_list(self, rows, *, is_for_training):
        for path, text in rows:
            words = words_in(path)
            if is_for_training:
                assert not words & self._held_out, f"{path} was held out, and is trained on"
            else:
                self._held_out |= words
            if typed := [typed for typed in self._typed if typed.words & words]:
                assert text == typed[-1].text, f"{path} is listed without the text typed for it"

    def _check_manifest(self, result):
        clips = [(words_in(self._out / row["path"]), row["text"]) for row in manifest(self._out)]
        by_text = {typed.text: typed for typed in self._typed}
        for words, text in clips:
            assert not words & self._dropped, "audio that was dropped is back"
            assert text not in by_text or by_text[text].words == words, f"{text} is on other audio"

        rows = json_lines(self._out / "corrections.jsonl") if self._typed else []
        reported = " ".join(finding.message for finding in result.findings)
        for index, typed in enumerate(self._typed):
            (clip,) = {row["clip"] for row in rows if row.get("text") == typed.text}
            is_retyped = any(later.words & typed.words for later in self._typed[index + 1 :])
            if is_retyped or typed.words & self._dropped:
                continue
            texts = {text for words, text in clips if words == typed.words}
            if texts and typed.cuts == self._shown_cuts:
                assert texts == {typed.text}, f"{typed.text} has not followed its audio"
            assert typed.text in texts or clip in reported, f"{typed.text} is lost"


STEPS = [name for name in vars(User) if not name.startswith("_") and name != "run"]
STEPS += ["correct_a_text", "edit_a_list", "change_the_cuts", "change_another_setting"]
SEEDS = range(1, int(os.environ.get("AUDIONORM_TEST_SEQUENCES", "6")))


@pytest.mark.parametrize(("seed", "rounds"), [(0, 1), *(full(seed, 2) for seed in SEEDS)])
def test_typed_text_stays_on_its_audio_and_held_out_audio_stays_out(seed, rounds, raw, out):
    user, choices = User(raw, out, seed), random.Random(seed)
    for step in choices.sample(STEPS * rounds, rounds * len(STEPS)):
        print(step)
        getattr(user, step)()
        if step == "lose_the_private_folder" or choices.random() < 0.5:
            user.run()
    user.run()
