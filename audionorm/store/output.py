"""The layout of an output folder, and its state."""

import os
import shutil
from contextlib import AbstractContextManager

import msgspec

from audionorm.core import files
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import some
from audionorm.store.info import FORMAT_VERSION, DatasetInfo
from audionorm.store.lock import READING, hold, scope_of

PRIVATE = ".audionorm"
CLIPS = "clips"
HELD = f"{PRIVATE}/held"
"""Clips that a list or filter leaves out. Keeping them spares decoding when that changes."""

MANIFEST = "manifest.jsonl"
SOURCES = "sources.jsonl"
SPLIT_HISTORY = "history/splits.jsonl"
VOICE_HISTORY = "history/voices.json"
DATASET = "dataset.json"
FINDINGS = "findings.jsonl"
REPORT = "report.html"
LISTS = "filelists"
BACKUPS = "backups"
CORRECTIONS = "corrections.jsonl"
_HARMLESS = {
    PRIVATE,
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    "lost+found",
    ".gitkeep",
    ".snakemake_timestamp",
    CORRECTIONS,
    "named_clips.jsonl",
}


def _foreign_names(folder: str) -> list[str]:
    """The names in a folder that lead to a file. Workflow tools make empty folders ahead."""
    names = []
    for name in files.names_in(folder):
        path = os.path.join(folder, name)
        if name in _HARMLESS:
            continue
        if os.path.islink(path) or not os.path.isdir(path) or _foreign_names(path):
            names.append(name)
    return names


class Output:
    """An output folder, which may not exist yet."""

    def __init__(self, root: str) -> None:
        self.root = os.path.abspath(root)
        self._prefix = os.path.join(self.root, "")

    def path(self, relative: str) -> str:
        """The absolute path of something in the folder."""
        return self._prefix + (relative if os.sep == "/" else relative.replace("/", os.sep))

    def private(self, relative: str) -> str:
        """The absolute path of something under .audionorm/."""
        return self.path(f"{PRIVATE}/{relative}")

    def exists(self) -> bool:
        """Whether audionorm has written here. A copy may have lost the hidden folder."""
        if os.path.isdir(self.path(PRIVATE)):
            return True
        return all(os.path.isfile(self.path(name)) for name in (DATASET, MANIFEST, SOURCES))

    def require_existing(self) -> None:
        """Refuse a folder that audionorm did not write."""
        if not self.exists():
            raise ConfigError(
                f"{self.root} is not an output of audionorm. Give the folder that holds "
                "manifest.jsonl, or check any other dataset with `audionorm audit`."
            )

    def require_free_or_ours(self) -> None:
        """Refuse to write among someone else's files, or over a later release's."""
        if os.path.lexists(self.root) and not os.path.isdir(self.root):
            raise ConfigError(
                f"output is {self.root}, which is a file. Give a new or empty folder."
            )
        if not self.exists() and (others := _foreign_names(self.root)):
            raise ConfigError(
                f"output is {self.root}, which holds files that are not audionorm's "
                f"({some(others, 3)}). Give a new or empty folder."
            )
        self.info()  # It refuses a later format.

    def info(self) -> DatasetInfo | None:
        """The content of dataset.json, or None if it is absent or unreadable."""
        try:
            with open(self.path(DATASET), "rb") as file:
                values = msgspec.json.decode(file.read(), type=dict)
            version = values.get("format_version")
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise ConfigError(
                    f"{self.path(DATASET)} has format version {version}, and this audionorm reads "
                    f"version {FORMAT_VERSION}. Upgrade audionorm."
                )
            return msgspec.convert(values, DatasetInfo)
        except (OSError, ValueError, RecursionError):
            return None

    def lock(self, shard: tuple[int, int] | None = None) -> AbstractContextManager[None]:
        """Keep out every other command, but the other shards of the same run."""
        return hold(self.root, self.private("locks"), scope_of(shard))

    def lock_for_reading(self) -> AbstractContextManager[None]:
        """Keep out the commands that would change the output."""
        return hold(self.root, self.private("locks"), READING)

    def unfinished(self) -> list[str]:
        """The runs and shards that changed this output and have not been seen through."""
        return files.names_in(self.private("incomplete"))

    def incomplete(self) -> Finding | None:
        """The finding for an output that is not to be trained on yet."""
        marks = self.unfinished()
        if marks and all(mark.startswith("shard") for mark in marks):
            fix = "Let every shard finish, then run `audionorm merge` on it."
            return error("incomplete", self.root, "Its shards have not been merged.", fix)
        if not marks and os.path.isfile(self.path(DATASET)) and self.info() is None:
            fix = "Run the same `audionorm normalize` command, which writes it again."
            return error("incomplete", self.path(DATASET), "This file is damaged.", fix)
        if marks or self.info() is None or not os.path.isfile(self.path(MANIFEST)):
            fix = "Let the run finish, or run the same `audionorm normalize` command to carry on."
            return error(
                "incomplete", self.root, "The output is incomplete: a run has not finished.", fix
            )
        return None

    def mark_unfinished(self, scope: str) -> None:
        """Mark the output as incomplete. A run does this before its first change."""
        os.makedirs(self.private("incomplete"), exist_ok=True)
        with open(self.private(f"incomplete/{scope}"), "wb"):
            files.sync_folder(self.private("incomplete"))

    def mark_finished(self) -> None:
        """Mark the output as complete. A run does this after its clean-up."""
        for mark in self.unfinished():
            files.remove(self.private(f"incomplete/{mark}"))

    def new_staging(self, shard: tuple[int, int] | None) -> str:
        """A path for the folder in which one run makes its files."""
        return self.private(f"staging/{scope_of(shard)}/{files.unique()}")

    def clear_staging(self, shard: tuple[int, int] | None = None) -> None:
        """Delete what runs staged and did not use: one shard's, or everyone's."""
        scope = scope_of(shard) if shard else ""
        shutil.rmtree(self.private(f"staging/{scope}"), ignore_errors=True)
