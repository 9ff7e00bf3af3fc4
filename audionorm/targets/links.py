"""The clips that a trainer needs under other names, as links in a folder beside the lists."""

import os
from collections.abc import Iterator

from audionorm.core import files
from audionorm.core.findings import Finding, error
from audionorm.core.ids import named_clip_key
from audionorm.core.index import Table
from audionorm.store import LISTS, REMAKE, Output, Store
from audionorm.targets.target import Links

_FOLDER = f"{LISTS}/speakers"


def write_links(store: Store, links: Links) -> None:
    """Make the links that are missing, and remove those that are no longer wanted."""
    output, wanted = store.output, Table(bool)
    for name, row in links:
        wanted.add(f"{LISTS}/{name}", True)
        link, clip = output.path(f"{LISTS}/{name}"), output.path(row.path)
        if not _holds_clip(link, clip, row.sha256):
            store.begin_change()
            staged = os.path.join(store.scratch(), files.unique())
            files.link_or_copy(clip, staged)
            files.move(staged, link)
    for name in _names(output):
        if name not in wanted and named_clip_key(name):
            store.begin_change()
            files.remove(output.path(name))
            files.remove_empty_parents(output.root, name)


def check_links(output: Output, links: Links) -> Iterator[Finding]:
    """The errors for links that are missing or altered, and for other files among them."""
    wanted = Table(bool)
    for name, row in links:
        wanted.add(f"{LISTS}/{name}", True)
        link = output.path(f"{LISTS}/{name}")
        if not _holds_clip(link, output.path(row.path), row.sha256):
            yield error("missing", link, "The trainer needs this clip here.", REMAKE)
    if wanted:
        message = "It is not in the manifest, and the trainer would train on it."
        for name in _names(output):
            if name not in wanted and not os.path.basename(name).startswith("."):
                yield error("stray_file", output.path(name), message, "Move or delete it.")


def _holds_clip(link: str, clip: str, sha256: str) -> bool:
    """Only a copy has to be read, which a file system without links has in a link's place."""
    try:
        return os.path.samefile(link, clip) or files.sha256_of(link) == sha256
    except (FileNotFoundError, NotADirectoryError):
        return False


def _names(output: Output) -> Iterator[str]:
    for folder, _, names in os.walk(output.path(_FOLDER)):
        below = os.path.relpath(folder, output.root).replace(os.sep, "/")
        yield from (f"{below}/{name}" for name in names)
