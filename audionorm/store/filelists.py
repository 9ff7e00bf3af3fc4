"""Tell the lists that audionorm wrote from those that the user has edited since."""

import os
from collections.abc import Callable, Mapping

import msgspec

from audionorm.core import files
from audionorm.store.output import Output

EDITED = "edited"
"""In place of a hash: the list is the user's, and holds just what we would write."""


class Filelists:
    """The hashes of the lists as audionorm wrote them. A list with another hash is the user's."""

    def __init__(self, output: Output, scratch: str | None = None) -> None:
        self._output, self._scratch = output, scratch
        self._path = output.private("lists.json")
        try:
            with open(self._path, "rb") as file:
                self._hashes = msgspec.json.decode(file.read(), type=dict[str, list[str]])
        except (OSError, ValueError, RecursionError):  # dataset.json holds a copy.
            info = output.info()
            self._hashes = info.lists if info else {}

    @property
    def hashes(self) -> Mapping[str, list[str]]:
        return self._hashes

    def is_users(self, name: str, digest: str = "") -> bool:
        """Whether a list is not as we wrote it, under its name or as a `.new` that was renamed."""
        found, plain = files.sha256_of(self._output.path(name)), name.replace(".new", "")
        ours = (
            each
            for at, own in self._hashes.items()
            if at.replace(".new", "") == plain
            for each in own
        )
        return found not in (None, digest, *ours)

    def is_current(self, name: str) -> bool:
        """Whether the last run wrote this list itself, and not one beside it."""
        return self._hashes.get(name, [EDITED]) != [EDITED]

    def copy_path(self, name: str) -> str:
        return self._output.private(f"edits/{name.rpartition('/')[2]}")

    def last_seen(self, name: str) -> bytes | None:
        """What an edited list held when a run last took in its edits."""
        return files.read_if_there(self.copy_path(name))

    def keep_copies(self, contents: Mapping[str, bytes], scratch: Callable[[], str]) -> None:
        """Keep these copies of edited lists. An older one stays while its list is still edited."""
        for name, data in contents.items():
            if data != self.last_seen(name):
                files.write_whole(self.copy_path(name), data, scratch())
        for name in files.names_in(self._output.private("edits")):
            if f"filelists/{name}" not in contents and not self.is_users(f"filelists/{name}"):
                files.remove(self.copy_path(name))

    def abandoned(self) -> list[str]:
        """The edited lists that runs no longer write, as after a change of profile."""
        copied = (f"filelists/{name}" for name in files.names_in(self._output.private("edits")))
        written = {name.replace(".new", "") for name in self._hashes}
        return sorted(
            at for at in copied if at.replace(".new", "") not in written and self.is_users(at)
        )

    def names(self) -> dict[str, bool]:
        """The lists that the trainer reads, and whether the user has edited each."""
        plain = {name.replace(".new", "") for name in self._hashes}
        return {name: self.is_users(name) for name in sorted(plain) if files.is_inside(name)}

    def free_name(self, name: str, digest: str, beside: Callable[[str], str]) -> str:
        """`name` or, if the user has edited that file, a name `beside` it with `.new` in it."""
        while self.is_users(name, digest):
            name = beside(name)
        return name

    def differ(self, digests: Mapping[str, str]) -> bool:
        """Whether the recorded lists are other than these."""
        return self._hashes != {name: [digest] for name, digest in digests.items()}

    def announce(self, digests: Mapping[str, str]) -> None:
        """Claim the new contents before they are moved in, and keep the claim on the old."""
        known = self._hashes
        self._save(known | {name: [*known.get(name, ()), new] for name, new in digests.items()})

    def keep_only(self, digests: Mapping[str, str]) -> None:
        """Delete our lists that are no longer wanted, and forget earlier contents."""
        for name in self._hashes.keys() - digests.keys():
            if files.is_inside(name) and not self.is_users(name):
                files.remove(self._output.path(name))
                files.remove_empty_parents(self._output.root, name)
        self._save({name: [digest] for name, digest in digests.items()})

    def _save(self, hashes: dict[str, list[str]]) -> None:
        if hashes != self._hashes or (hashes and not os.path.exists(self._path)):
            files.write_whole(self._path, msgspec.json.encode(hashes), self._scratch)
            self._hashes = hashes
