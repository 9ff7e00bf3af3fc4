"""Recognize the input folders that an output already knows, by their paths or by their audio.

A known folder keeps its prefix, so its clips keep their ids, and its origin, so its results hold.
"""

import heapq
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from audionorm.audio import DecodeOptions, fingerprint_file
from audionorm.core.ids import hash64, name_of_key
from audionorm.core.input_paths import is_url, realpath
from audionorm.core.progress import Meter
from audionorm.core.records import AudioInfo, AudioRef, Record, Root
from audionorm.dataset import clip_lists
from audionorm.inputs import InputFileSystem, folder_prefix, map_files
from audionorm.pipeline.migration import Release1Rows
from audionorm.store import CORRECTIONS, Filelists, History, Journal, Output
from audionorm.targets import Settings
from audionorm.workers import make_executor

_SAMPLES = 5
_SHORT_SECONDS = 600


class _Sample(Record, frozen=True, kw_only=True):
    """A file of a known input, and what it held."""

    file: AudioRef
    info: AudioInfo
    is_timed: bool

    @property
    def size(self) -> int:
        return self.file.size

    @property
    def files(self) -> tuple[AudioRef]:
        return (self.file,)

    def with_files(self, files: tuple[AudioRef, ...]) -> "_Sample":
        return replace(self, file=files[0])


def recognize_inputs(
    fs: InputFileSystem, given: Sequence[Root], history: History, output: Output, settings: Settings
) -> tuple[tuple[Root, ...], History]:
    """The roots of this run, with their prefixes and origins, and the history with them in it."""
    unclaimed, matches = list(history.inputs), dict[Root, Root]()
    has_roles = settings.profile.takes_pairs

    def holds_same_audio(root: Root, known: Root) -> bool:
        return _holds_same_audio(fs, root, known, output, settings.of_input(given.index(root)))

    for is_same in (_has_same_path, holds_same_audio):
        for root in (root for root in given if root not in matches and fs.exists(root.path)):
            possible = (
                known for known in unclaimed if known.prefix == root.prefix or not has_roles
            )
            if known := next((known for known in possible if is_same(root, known)), None):
                matches[root] = known
                unclaimed.remove(known)
    # An input may have been renamed, and its old path given to a new folder.
    for root in (root for root in given if root not in matches and not has_roles):
        for holder, claimed in matches.items():
            if holds_same_audio(root, claimed) and not holds_same_audio(holder, claimed):
                matches[root] = matches.pop(holder)
                break
    # Of two known inputs that each had no prefix, the one that was used last keeps that.
    bare = next((at for at in history.inputs if not at.prefix and at in matches.values()), None)
    roots = []
    for root in given:
        known = matches.get(root)
        if known and (known.prefix or known == bare):
            roots.append(replace(root, prefix=known.prefix, origin=known.origin))
        else:
            roots.append(_newcomer(fs, root, history, output, settings) if history.inputs else root)
    resolved = [replace(root, path=realpath(root.path)) for root in roots]
    return tuple(roots), replace(history, inputs=(*resolved, *unclaimed))


def _has_same_path(root: Root, known: Root) -> bool:
    paths = realpath(root.path), realpath(known.path)
    return os.path.normcase(paths[0]) == os.path.normcase(paths[1])


def _base(fs: InputFileSystem, root: Root) -> str:
    """Inputs with one base give a file the same name, as `raw` does and `raw/ann` in a list."""
    folder = (
        root.path if is_url(root.path) else realpath(fs.home(root.path))
    )  # An old URL is not visited.
    home = os.path.join(folder, "").replace(os.sep, "/")
    return (
        home.removesuffix(root.prefix) if home.endswith(f"/{root.prefix}") else home + root.prefix
    )


def _newcomer(
    fs: InputFileSystem, root: Root, history: History, output: Output, settings: Settings
) -> Root:
    if sharing := [known for known in history.inputs if _base(fs, known) == _base(fs, root)]:
        return replace(root, origin=sharing[0].origin)
    origin = f"{hash64(realpath(root.path)):016x}"
    edited = map(Filelists(output).is_edited, clip_lists(output, settings.profile))
    typed = any(edited) or os.path.exists(output.path(CORRECTIONS))
    taken = {known.prefix for known in history.inputs}
    if root.prefix in taken and (typed or settings.config.drop_list) and not settings.config.pairs:
        # Under the same names, its clips would get the rows that were meant for the other's.
        prefix = folder_prefix(fs, root.path)
        prefix = f"{prefix[:-1]}-{origin[:4]}/" if prefix in taken else prefix
        return replace(root, prefix=prefix, origin=origin)
    return replace(root, origin=origin)


def _holds_same_audio(
    fs: InputFileSystem, root: Root, known: Root, output: Output, settings: Settings
) -> bool:
    """Whether most of a few files that `known` had are under `root` too, with the same samples."""
    config = settings.config
    journal = Journal(output, "", Release1Rows(settings, output), bool, durable=False)
    with closing(journal):
        present = (
            at for at in _samples(journal, known, fs.home(root.path)) if fs.isfile(at.file.path)
        )
        chosen = heapq.nsmallest(
            _SAMPLES,
            present,
            key=lambda at: (at.info.seconds > _SHORT_SECONDS, hash64(at.file.name)),
        )
    samples = [replace(at, file=fs.file_at(at.file.path, at.file.name)) for at in chosen]
    if not samples:
        return False
    info = output.info()
    recorded = info.settings.get("sample_rate") if info else None
    rates = {config.sample_rate, recorded if isinstance(recorded, int) else config.sample_rate}
    function = partial(_is_unchanged, options=settings.recipe.decode, rates=rates)
    with make_executor(
        config.workers, config.timeout_seconds, [at.size for at in samples]
    ) as workers:
        batches = map_files(fs, workers, function, samples, Meter(0, None))
        answers = [answer for batch in batches for _, answer in batch]
    return answers.count(True) > answers.count(False)


def _samples(journal: Journal, known: Root, home: str) -> Iterator[_Sample]:
    for _, results in journal.index.groups():
        for result in reversed(results):
            origins = result.origin.split("+") if result.origin else [""] * len(result.infos)
            names = map(name_of_key, (result.source, *result.partners))
            found = [
                (name, info)
                for name, info, origin in zip(names, result.infos, origins, strict=False)
                if origin == known.origin and name.startswith(known.prefix) and not info.damage
            ]
            if found and result.clips:
                name, info = found[0]
                file = AudioRef(name=name, path=os.path.join(home, name.removeprefix(known.prefix)))
                yield _Sample(file=file, info=info, is_timed=result.clips[0].segment is not None)
                break


def _is_unchanged(sample: _Sample, options: DecodeOptions, rates: set[int]) -> bool | None:
    """Runs in a worker. Returns None for a file that cannot be read."""
    decoder = "ffmpeg" if sample.info.decoder == "ffmpeg" else "auto"
    readings = [replace(options, timeline=at, decoder=decoder) for at in {False, sample.is_timed}]
    mix = str(sample.info.downmix)
    rates = rates | {sample.info.sample_rate}  # For `sample_rate: keep`.
    hashes = [fingerprint_file(sample.file, how, mix, rate) for how in readings for rate in rates]
    if None in hashes:
        return None
    return any(
        found["fingerprint"] == sample.info.fingerprint
        and (sample.info.checksum in (None, found["checksum"]) or "split" in sample.info.flags)
        for found in filter(None, hashes)
    )
