"""The clips that a trainer needs under other names, as links in a folder beside the lists."""

import os
from collections.abc import Iterator

from audionorm.audio import has_audio_extension
from audionorm.core import files
from audionorm.core.findings import Finding, error
from audionorm.core.ids import named_clip_key, split_extension
from audionorm.core.index import Table
from audionorm.store import LISTS, REMAKE, Output, Store
from audionorm.targets.target import Target
from audionorm.targets.trainers import TARGETS
from audionorm.targets.traits import NamedClips


def write_links(store: Store, links: NamedClips) -> None:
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
    for name, target in _audio_files(output):
        if name not in wanted and named_clip_key(name.replace("_", "-")):
            store.begin_change()
            files.remove(output.path(name))
            if target.caches.clip_suffix:
                files.remove(output.path(split_extension(name)[0] + target.caches.clip_suffix))
            files.remove_empty_parents(output.root, name)


def check_links(output: Output, links: NamedClips) -> Iterator[Finding]:
    """The errors for links that are missing or altered, and for other files among them."""
    wanted = Table(bool)
    for name, row in links:
        wanted.add(f"{LISTS}/{name}", True)
        link = output.path(f"{LISTS}/{name}")
        if not _holds_clip(link, output.path(row.path), row.sha256):
            yield error("missing", link, "The trainer needs this clip here.", REMAKE)
    if wanted:
        message = "It is not in the manifest, and the trainer would train on it."
        for name, _ in _audio_files(output):
            if name not in wanted and not os.path.basename(name).startswith("."):
                yield error("stray_file", output.path(name), message, "Move or delete it.")


def _holds_clip(link: str, clip: str, sha256: str) -> bool:
    """Only a copy has to be read, which a file system without links has in a link's place."""
    try:
        return os.path.samefile(link, clip) or files.sha256_of(link) == sha256
    except (FileNotFoundError, NotADirectoryError):
        return False


def _audio_files(output: Output) -> Iterator[tuple[str, Target]]:
    """The audio in each target's folder of links. The output may have had another profile."""
    owners = {target.links.folder: target for target in TARGETS.values() if target.links}
    for top, target in owners.items():
        for folder, _, names in os.walk(output.path(f"{LISTS}/{top}")):
            below = os.path.relpath(folder, output.root).replace(os.sep, "/")
            yield from ((f"{below}/{name}", target) for name in filter(has_audio_extension, names))
