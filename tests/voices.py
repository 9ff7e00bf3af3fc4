"""Small sets in each trainer's own layout, and readers that take them as the trainers do."""

import csv
import shutil
from pathlib import Path

import pytest

from tests.kit import noise, write

needs_espeak = pytest.mark.skipif(
    not shutil.which("espeak-ng"), reason="espeak-ng is not installed"
)

RATES = {
    "piper": 22050,
    "coqui": 22050,
    "xtts": 22050,
    "gpt-sovits": 32000,
    "f5": 24000,
    "styletts2": 24000,
}
LISTS = {
    "piper": "metadata.csv", "coqui": "train.csv", "xtts": "metadata_train.csv",
    "gpt-sovits": "voice.list", "f5": "metadata.csv", "styletts2": "train_list.txt",
}  # fmt: skip
VAL_LISTS = {"coqui": "val.csv", "xtts": "metadata_eval.csv", "styletts2": "val_list.txt"}
HEADERS = {
    "coqui": "audio_file|text|speaker_name",
    "xtts": "audio_file|text|speaker_name",
    "f5": "audio_file|text",
}
SHAPES = {
    "piper": "{stem}|{speaker}|{text}", "coqui": "wavs/{name}|{text}|{speaker}",
    "xtts": "wavs/{name}|{text}|{speaker}", "gpt-sovits": "{path}|{speaker}|{language}|{text}",
    "f5": "{path}|{text}", "styletts2": "{name}|{text}|{speaker}",
}  # fmt: skip


class Voice:
    """A set that its trainer takes, in the folder `theirs`, until faults are added."""

    def __init__(self, trainer, count=12):
        self.trainer, self.rate, self.folder = trainer, RATES[trainer], Path("theirs").absolute()
        self.list, self.rows, self.made = self.folder / LISTS[trainer], [], 0
        self.lines = [HEADERS[trainer]] if trainer in HEADERS else []
        self.lists = [self.list]
        if trainer in VAL_LISTS:
            self.lists.append(self.folder / VAL_LISTS[trainer])
            rows = 2 if trainer == "styletts2" else 1
            for _ in range(rows):
                self.add()
            self.lists[1].write_text("\n".join(self.lines) + "\n", "utf-8")
            del self.lines[-rows:]
        for _ in range(count):
            self.add()

    def add(
        self, name=None, *, text=None, frames=None, rate=None, channels=None, is_kept=True, **fields
    ):
        """Add a file and its row. Returns the row's line."""
        self.made += 1
        rate, is_ipa = rate or self.rate, self.trainer == "styletts2"
        path = self.folder / "wavs" / (name or f"take{self.made}.wav")
        write(path, noise(frames or 3 * rate, self.made, channels=channels), rate)
        words = "ðɪs ɪz ðə lˈaɪn ʌv ɐ vˈɔɪs" if is_ipa else "This is the line of a voice"
        text = f"{words}, {'o' * self.made}." if text is None else text
        speaker = (("0", "3") if is_ipa else ("Ann Lee", "bob"))[self.made % 2]
        values = {"speaker": speaker, "language": "EN", "path": path, "name": path.name} | fields
        self.rows += [(None if self.trainer == "f5" else values["speaker"], text)] * is_kept
        return self.add_line(SHAPES[self.trainer].format(stem=path.stem, text=text, **values))

    def add_line(self, line):
        self.lines.append(line)
        self.list.write_text("\n".join(self.lines) + "\n", "utf-8")
        return len(self.lines)


def read_as_trainer(trainer, folder):
    """(path, speaker, text) of each row of the lists in a folder."""
    rows = []
    for path in sorted(Path(folder).glob("[tv][ra][al]*.*")):
        with open(path, encoding="utf-8", newline="") as file:
            if trainer in HEADERS:
                found = csv.DictReader(file, delimiter="|")
                rows += ((row["audio_file"], row.get("speaker_name"), row["text"]) for row in found)
            elif trainer == "piper":
                found = csv.reader(file, delimiter="|")
                rows += ((row[0], row[1] if len(row) == 3 else None, row[-1]) for row in found)
            elif trainer == "styletts2":
                rows += ((a, c, b) for a, b, c in (line.strip().split("|") for line in file))
            else:
                rows += ((a, b, d) for a, b, _, d in (line.strip().split("|") for line in file))
    return rows
