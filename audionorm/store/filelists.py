"""The files under filelists/. They are output: every run writes them, after taking in any edits."""

import hashlib
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from audionorm.core import files
from audionorm.core.findings import Finding, error
from audionorm.core.ids import clip_name, split_extension
from audionorm.store.manifest import ManifestRows
from audionorm.store.migration import plain_list_name
from audionorm.store.output import BACKUPS, CORRECTIONS, LISTS, Output

_APPLY = "Run the same `audionorm normalize` command, which applies your edits."
_EARLIER = "earlier_lists"
_VERSIONS_KEPT = 10
_NOT_LISTS = (".json", ".wav", ".flac")


class Filelists:
    """The hashes of the lists as audionorm wrote them. A list with another hash was edited.

    Lists are named by their paths in the output, such as `filelists/train.txt`.
    """

    def __init__(self, output: Output) -> None:
        self._output = output
        self._path = output.private("lists.json")
        try:
            with open(self._path, "rb") as file:
                self.hashes = msgspec.json.decode(file.read(), type=dict[str, list[str]])
        except (OSError, ValueError, RecursionError):  # dataset.json holds a copy.
            info = output.info()
            self.hashes = info.lists if info else {}
        self._written = defaultdict[str, set[str]](set)
        for name, hashes in self.hashes.items():
            self._written[plain_list_name(name)].update(hashes)

    def names(self) -> list[str]:
        """The files that the trainer reads."""
        return sorted(filter(files.is_inside, set(map(plain_list_name, self.hashes))))

    def recorded(self) -> list[str]:
        """The files that we have written, or whose edits we have taken in."""
        names = (f"{LISTS}/{name}" for name in files.names_in(self._output.private("edits")))
        copies = [name for name in names if os.path.isfile(self.copy_path(name))]
        return sorted(filter(files.is_inside, {*self.hashes, *self.names(), *copies}))

    def is_current(self, name: str) -> bool:
        """Whether a list is known to have been written from the present manifest."""
        return len(self.hashes.get(name, ())) == 1

    def is_edited(self, name: str) -> bool:
        """Whether a file is there, and is not as we wrote it."""
        digest = files.sha256_of(self._output.path(name))
        return digest is not None and digest not in self._written.get(plain_list_name(name), ())

    def is_pending(self, name: str) -> bool:
        """Whether a list has edits that are not in corrections.jsonl yet."""
        if not self.is_edited(name):
            return False
        return files.sha256_of(self._output.path(name)) != files.sha256_of(self.copy_path(name))

    def copy_path(self, name: str) -> str:
        """Where an edited list is kept as it was taken in, until a run writes it again."""
        return self._output.private(f"edits/{name.removeprefix(f'{LISTS}/')}")

    def mark_taken_in(self, name: str, content: bytes, scratch: str) -> None:
        """Record that the edits in this content of a list are in corrections.jsonl."""
        files.write_whole(self.copy_path(name), content, scratch)

    def back_up(self, name: str, scratch: str) -> str:
        """Keep the user's version of a file for good. Returns the backup's path."""
        content = files.read_if_there(self._output.path(name)) or b""
        stem, extension = split_extension(name.removeprefix(f"{LISTS}/"))
        digest = hashlib.sha256(content).hexdigest()[:8]
        path = self._output.path(f"{BACKUPS}/{stem}-{digest}{extension}")
        files.write_whole(path, content, scratch)
        files.sync_folder(os.path.dirname(path))
        return path

    def earlier_versions(self, name: str) -> list[str]:
        """The paths of what a list was before the last runs changed it, newest first."""
        runs = files.names_in(self._output.private(_EARLIER))
        paths = (self._output.private(f"{_EARLIER}/{run}/{name}") for run in reversed(runs))
        return list(filter(os.path.isfile, paths))

    def _keep_versions(self, names: Sequence[str]) -> None:
        """Move lists aside. An editor may still hold them, and save them over the new ones."""
        runs = list(filter(str.isdecimal, files.names_in(self._output.private(_EARLIER))))
        number = int(runs[-1]) + 1 if runs else 0
        for name in names:
            kept = self._output.private(f"{_EARLIER}/{number:08d}/{name}")
            files.move(self._output.path(name), kept)
        for run in runs[: 1 - _VERSIONS_KEPT]:
            shutil.rmtree(self._output.private(f"{_EARLIER}/{run}"), ignore_errors=True)

    def differ(self, digests: Mapping[str, str]) -> bool:
        """Whether the recorded lists are other than these."""
        return self.hashes != {name: [digest] for name, digest in digests.items()}

    def make_way(self, digests: Mapping[str, str], replaced: Iterable[str], scratch: str) -> None:
        """Delete those of the `replaced` files that differ from the new ones, and record the new.

        This comes before the manifest changes, so that a list that is there always matches it.
        """
        outdated = [
            name
            for name in replaced
            if files.sha256_of(self._output.path(name)) not in (None, digests.get(name))
        ]
        if lists := [name for name in outdated if not name.endswith(_NOT_LISTS)]:
            self._keep_versions(lists)
        for name in outdated:
            files.remove(self._output.path(name))
            files.remove_empty_parents(self._output.root, name)
        if self.differ(digests) or (digests and not os.path.exists(self._path)):
            self.hashes = {name: [digest] for name, digest in digests.items()}
            files.write_whole(self._path, msgspec.json.encode(self.hashes), scratch)
        if os.path.exists(self._output.private("edits")):
            shutil.rmtree(self._output.private("edits"))


def unapplied_edits(output: Output) -> Iterator[Finding]:
    """The errors for edits and corrections that are not in the manifest."""
    lists = Filelists(output)
    for name in lists.recorded():
        if name.endswith(".json") or not lists.is_pending(name):  # A config names no clip.
            continue
        has_baseline = name in lists.hashes or os.path.exists(lists.copy_path(name))
        if has_baseline or _has_other_texts(output, name):
            message = "No run has applied your edits of this list."
            yield error("edited_list", output.path(name), message, _APPLY)
    if info := output.info():
        yield from unapplied_corrections(output, info.corrections)


def _has_other_texts(output: Output, name: str) -> bool:
    """Whether a list of `path|...|text`, whose earlier content is not known, has a text that the
    manifest lacks."""
    texts = {row.id: row.text for row in ManifestRows(output)}
    content = (files.read_if_there(output.path(name)) or b"").decode("utf-8-sig", "replace")
    for line in content.splitlines():
        path, *cells = line.strip().split("|")
        if cells and cells[-1] and cells[-1] != texts.get(clip_name(path) or ""):
            return True
    return False


def unapplied_corrections(output: Output, applied_sha256: str | None) -> Iterator[Finding]:
    """The error for a corrections.jsonl that is not the one that a run applied."""
    if files.sha256_of(output.path(CORRECTIONS)) != applied_sha256:
        message = "It has changed since the last run read it."
        yield error("edited_list", output.path(CORRECTIONS), message, _APPLY)
