"""Random sequences of what people do to an input and an output between runs."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import audionorm
from tests.imitations import append
from tests.kit import full, lines, manifest, noise, stored_clips, write

PICK = st.integers(0, 50)
SETTINGS = {
    "layout": ["speaker", "hashed", "flat"],
    "loudness": [{"peak_db": -3}, {"peak_db": -6}],
    "speaker": [{"by": "folder"}, {"by": "none"}],
    "split": [{"val": 2}, {"seed": 1}],
    "text": [{"required": True}, {"required": False}],
    "exclude": [["ann"], ["*1.wav"], []],
    "duplicates": ["drop", "keep"],
}
STATE = [
    "dataset.json",
    "manifest.jsonl",
    "sources.jsonl",
    ".audionorm/*.json",
    ".audionorm/journal/*",
]


def one_of(items, pick):
    return sorted(items)[pick % len(items)] if items else None


class Sequences(RuleBasedStateMachine):
    """Each step makes one change, and most then run `normalize`, never with `prune`."""

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir="."), "work").absolute()
        self.raw, self.out = self.home / "raw", self.home / "out"
        self.more_inputs, self.settings, self.made = [], {}, 0
        self.readable = {}  # The bytes of each source that is in the input, and whole.
        self.away = {}  # The bytes of those that are not.
        self.clips = {}  # The hashes of each source's clips, when it was last in the manifest.
        self.typed = {}  # By source.
        self.is_state_whole = True
        self.has_leak = False

    def add(self, has_text):
        self.made += 1
        name = f"{['ann', 'bob'][self.made % 2]}/u{self.made}.wav"
        path = write(self.raw / name, noise(12000, self.made), 22050)
        if has_text:
            path.with_suffix(".txt").write_text(f"take {self.made}")
        self.readable[name] = path.read_bytes()

    @initialize()
    def begin(self):
        for has_text in (True, True, True, True, False, False):
            self.add(has_text)
        assert self.normalize() == 0

    def normalize(self, run=True):
        if not run:
            return None
        inputs = [self.raw, *self.more_inputs] if self.more_inputs else self.raw
        try:
            code = audionorm.normalize(
                profile="vits",
                input=inputs,
                output=self.out,
                workers=1,
                report=False,
                **self.settings,
            ).exit_code
        except audionorm.ConfigError as refusal:
            assert self.is_expected(str(refusal)), refusal  # noqa: PT017
            code = 2
        if code in (0, 3):
            self.check_published(code)
        stored = stored_clips(self.out)
        for name, hashes in self.clips.items():
            assert hashes <= stored or name in self.readable, f"a clip of {name} is lost"
        paths = [*self.out.glob("filelists/*.txt"), *self.out.glob("corrections.jsonl")]
        saved = "".join(path.read_text() for path in paths)
        assert [text for text in self.typed.values() if text not in saved] == []
        return code

    def is_expected(self, refusal):
        """Whether the steps so far give a run cause to refuse."""
        if "can no longer be found in the input" in refusal:
            return any(name in refusal for name in self.away)
        if "No audio" in refusal:
            return not self.readable
        return self.has_leak and "Keep it in one list" in refusal

    def check_published(self, code):
        self.is_state_whole = True
        for row in manifest(self.out):
            self.clips[row["source"]] = {row["sha256"]}
            assert row["text"] == self.typed.get(row["source"], row["text"])
            assert row["source"] in self.typed or "typed" not in (row["text"] or "")
        if code == 0:
            lists = [self.out / "filelists" / name for name in ("train.txt", "val.txt")]
            audit = audionorm.audit(*lists, workers=1)
            assert audit.exit_code == 0, audit.findings

    @rule(has_text=st.booleans())
    def add_a_source(self, has_text):
        self.add(has_text)
        self.normalize()

    @rule(pick=PICK, how=st.sampled_from(["remove", "empty", "cut", "unplug"]), run=st.booleans())
    def lose_a_source(self, pick, how, run):
        if name := one_of(self.readable, pick):
            path, self.away[name] = self.raw / name, self.readable.pop(name)
            if how == "remove":
                path.unlink()
                path.with_suffix(".txt").unlink(missing_ok=True)
            elif how == "unplug":
                path.unlink()
                path.symlink_to("/no/such/disk")
            else:
                os.truncate(path, 9000 if how == "cut" else 0)
            self.normalize(run)

    @rule()
    def bring_the_sources_back(self):
        for name, data in self.away.items():
            (self.raw / name).unlink(missing_ok=True)
            (self.raw / name).write_bytes(data)
        self.readable, self.away = self.readable | self.away, {}
        self.normalize()

    @rule(run=st.booleans())
    def move_the_input(self, run):
        if len(self.readable) > 2:  # It is known by the audio that is left.
            self.raw = self.raw.rename(f"{self.raw}-moved")
            self.normalize(run)

    @rule()
    def add_an_input(self):
        self.made += 1
        self.more_inputs.append(self.home / f"more{self.made}")
        path = write(self.more_inputs[-1] / "ann/u2.wav", noise(12000, self.made), 22050)
        path.with_suffix(".txt").write_text("one more")
        self.normalize()

    @rule(pick=PICK, run=st.booleans())
    def type_a_text(self, pick, run):
        template = self.out / "filelists/untranscribed.txt"
        if not (template.exists() and self.is_state_whole):
            return
        source_of = {f"{self.out}/{row['path']}|": row["source"] for row in manifest(self.out)}
        if line := one_of([line for line in lines(template) if line in source_of], pick):
            text = self.typed.setdefault(source_of[line], f"typed {len(self.typed)}.")
            template.write_text(template.read_text().replace(f"{line}\n", f"{line}{text}\n"))
            self.normalize(run)

    @rule(pick=PICK, run=st.booleans())
    def mend_a_cut(self, pick, run):
        if self.is_state_whole and (rows := manifest(self.out)):
            row = rows[pick % len(rows)]
            cuts = [{"start": row["start_sample"] / row["sample_rate"] + 0.005, "end": 0.54}]
            append(self.out / "corrections.jsonl", json.dumps({"clip": row["id"], "cuts": cuts}))
            self.normalize(run)

    @rule(edit=st.sampled_from(["respell", "leak", "blank line", "cut short", "delete"]))
    def edit_a_list(self, edit):
        train, val = self.out / "filelists/train.txt", self.out / "filelists/val.txt"
        if not (train.exists() and val.exists() and lines(train) and self.is_state_whole):
            return
        text = train.read_text()
        edits = {
            "respell": text.replace("|take", "|Take", 1),
            "leak": text + val.read_text(),
            "blank line": f"{text}\n",
            "cut short": text.partition("\n")[0] + "\n",
        }
        train.write_text(edits[edit]) if edit in edits else train.unlink()
        self.has_leak = edit == "leak" and bool(lines(val))
        code = self.normalize()
        if self.has_leak:
            assert code == 2
            train.write_text(text)
            self.has_leak = False

    @rule(
        name=st.sampled_from(STATE),
        how=st.sampled_from(["cut", "flip", "delete"]),
        pick=PICK,
        run=st.booleans(),
    )
    def damage_our_state(self, name, how, pick, run):
        """One record at a time: the journals and the manifest stand in for each other."""
        path = one_of(list(self.out.glob(name)), pick)
        if path and self.is_state_whole:
            data, self.is_state_whole = bytearray(path.read_bytes()), False
            place = pick * len(data) // 51
            data[place:] = bytes([data[place] ^ 4]) + data[place + 1 :] if how == "flip" else b""
            path.unlink() if how == "delete" else path.write_bytes(data)
            self.normalize(run)

    @rule(key=st.sampled_from(sorted(SETTINGS)), pick=PICK)
    def change_a_setting(self, key, pick):
        self.settings[key] = SETTINGS[key][pick % len(SETTINGS[key])]
        excluded = self.settings.get("exclude", [])
        self.check_excluded(excluded, self.normalize())

    def check_excluded(self, globs, code):
        stored = stored_clips(self.out)
        for name, hashes in self.clips.items():
            if any(name.startswith(glob) or name.endswith(glob[1:]) for glob in globs):
                assert hashes <= stored, f"exit {code}, and a clip of the excluded {name} is lost"

    def teardown(self):
        shutil.rmtree(self.home.parent)


@pytest.mark.parametrize("count", [1, full(int(os.environ.get("AUDIONORM_TEST_SEQUENCES", "12")))])
def test_no_sequence_of_changes_loses_a_clip_or_a_typed_text(count):
    options = settings(
        max_examples=count,
        stateful_step_count=15,
        phases=[Phase.generate],  # Shrinking takes minutes.
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Sequences, settings=options)
