"""What `discover` is given, and what it returns."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from audionorm.core.config.schema import Config
from audionorm.core.ids import raw_bytes, shard_of
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Root
from audionorm.inputs.file_system import InputFileSystem


@dataclass(frozen=True, kw_only=True)
class InputGroup:
    """Inputs that share their settings. An input with settings of its own is a group by itself."""

    config: Config
    roots: Mapping[int, Root]
    """By their position among the run's inputs."""

    name: str | None = None
    """The `name` that the user gave the input."""


def _file_table() -> Table[AudioRef]:
    return Table(AudioRef)


@dataclass(kw_only=True)
class InputFiles:
    """The files of a run's inputs, in four tables by name."""

    fs: InputFileSystem = field(default_factory=InputFileSystem)
    groups: Sequence[InputGroup] = ()
    shard: tuple[int, int] | None = None
    """The index of this run's shard, and the number of shards. The tables hold all shards' files."""

    audio: Table[AudioRef] = field(default_factory=_file_table)
    skipped: Table[AudioRef] = field(default_factory=_file_table)
    """The files that are not audio."""

    excluded: Table[AudioRef] = field(default_factory=_file_table)
    """The audio that `include`, `exclude` or `input_list` left out."""

    hidden: Table[AudioRef] = field(default_factory=_file_table)
    """The other files that `include` or `input_list` left out. They may hold metadata."""

    manifests: dict[int, Sequence[str]] = field(default_factory=dict)
    """For each input that holds no audio itself, the lists that name its audio."""

    @cached_property
    def roots(self) -> tuple[Root, ...]:
        """The roots of all groups, in the order of the inputs."""
        roots = {position: root for group in self.groups for position, root in group.roots.items()}
        return tuple(roots[position] for position in sorted(roots))

    def digest(self) -> str:
        """A hash that changes when a file joins or leaves the audio."""
        digest = hashlib.sha256()
        separator = ""
        for file in self.audio:
            digest.update(raw_bytes(separator + file.name))
            separator = "\0"
        return digest.hexdigest()

    def has_gone(self, name: str) -> bool:
        """Whether a file of an earlier run is not in this run, and not on the disk either."""
        if name in self.audio:
            return False
        for root in self.roots:
            path = os.path.join(self.fs.home(root.path), name.removeprefix(root.prefix))
            if name.startswith(root.prefix) and self.fs.exists(path):
                return False
        return True

    def is_in_shard(self, name: str) -> bool:
        """Whether this run is the one that processes a file."""
        if self.shard is None:
            return True
        index, shards = self.shard
        return shard_of(name, shards) == index

    def all_audio(self) -> Iterator[AudioRef]:
        """The audio, and then the audio that was left out."""
        return chain(self.audio, self.excluded)

    def other_files(self) -> Iterator[AudioRef]:
        """The files that may hold metadata."""
        return chain(self.skipped, self.hidden)
