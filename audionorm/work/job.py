"""What a worker is told."""

import hashlib
import os
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from audionorm.config.schema import Loudness
from audionorm.cut.spans import Rules
from audionorm.names import as_text, hash64, raw_bytes

_RECIPE_VERSION = 1
"""Raise this when a correction changes the audio that the same settings give."""


class Recipe(NamedTuple):
    """The settings that shape audio. A change to any of them makes clips anew."""

    rate: int
    format: str
    track: int | str
    downmix: int | str
    rules: Rules
    trim: bool
    loudness: Loudness
    min_peak_db: float | None
    decoder: str
    resampler: str
    roles: tuple[str, ...]

    def digest(self) -> str:
        """A short hash of the recipe."""
        return hashlib.sha256(msgspec.json.encode([_RECIPE_VERSION, self])).hexdigest()[:16]


class Job(NamedTuple):
    """A recipe, and how to carry it out."""

    recipe: Recipe
    staging: str
    salvage: bool
    durable: bool


class Share(NamedTuple):
    """A stretch of some work, which runs from 0 to 1."""

    start: float = 0.0
    end: float = 1.0

    def of(self, count: int) -> tuple[int, int]:
        """The first of `count` things that is in this share, and the first that comes after."""
        return round(self.start * count), round(self.end * count)


class InputFile(NamedTuple):
    """A file under the input. `name` is its `source`, before escaping."""

    name: str
    path: str
    size: int
    mtime_ns: int


class Unit(NamedTuple):
    """One source, or the files of one pair, and how to cut it."""

    files: tuple[InputFile, ...]
    mode: str = "none"
    cues: tuple[tuple[int, int], ...] = ()
    """Starts and ends, in samples."""

    @property
    def name(self) -> str:
        """The first file's name."""
        return self.files[0].name

    @property
    def key(self) -> str:
        """Its name in the journals."""
        return source_key(self.files[0].name)

    @property
    def stamp(self) -> str:
        """Changes when a file does, or when another takes a partner's place."""
        first, *partners = self.files
        stamp = f"{first.size}:{first.mtime_ns}"
        for file in partners:
            stamp += f" {file.size}:{file.mtime_ns}:{hash64(_apart(file.path, first.path)):x}"
        return stamp

    def recipe(self, digest: str) -> str:
        """The digest of the run's recipe, with what is particular to this unit."""
        cues = hashlib.sha256(repr(self.cues).encode()).hexdigest()[:16] if self.cues else ""
        return f"{digest}:{self.mode}{cues}"


def _apart(path: str, other: str) -> str:
    """The part of `path` that differs from `other`, which stays the same when both are moved."""
    parts = zip_longest(path.split(os.sep), other.split(os.sep), fillvalue="")
    return "/".join(part for part, others in parts if part != others)


def source_key(name: str) -> str:
    """A name as valid Unicode. One that needs escaping is written in hex, after a slash."""
    return name if as_text(name) is name else "/" + raw_bytes(name).hex()


def name_of_key(key: str) -> str:
    """The inverse of `source_key`."""
    return bytes.fromhex(key[1:]).decode("utf-8", "surrogateescape") if key[0] == "/" else key
