"""Recognize the input folders that an output already knows, by their paths or by their audio.

A known folder keeps its prefix, so its clips keep their ids, and its origin, so its results hold.
"""

import heapq
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from audionorm.audio import DecodeOptions, has_same_hashes, read_again
from audionorm.core.ids import hash64, name_of_key
from audionorm.core.input_paths import is_url, realpath
from audionorm.core.progress import Meter
from audionorm.core.record import Record
from audionorm.core.records import AudioInfo, AudioRef, Root, SourceResult
from audionorm.dataset import clip_lists
from audionorm.inputs import InputFileSystem, folder_prefix, map_files
from audionorm.pipeline.migration import RowUpgrader
from audionorm.store import CORRECTIONS, Filelists, History, Journal, Output, output_rates
from audionorm.targets import Settings
from audionorm.workers import make_executor

_SAMPLE_FILES = 5
_LONG_SECONDS = 600
"""Shorter files are sampled first."""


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
    matches = _match_known_roots(fs, given, history.inputs, output, settings)
    unmatched = list(history.inputs)
    for known in matches.values():
        unmatched.remove(known)
    # Of two known inputs that each had no prefix, the one that was used last keeps that.
    bare = [known for known in history.inputs if not known.prefix and known in matches.values()]
    roots = []
    for root in given:
        match = matches.get(root)
        if match and (match.prefix or match == bare[0]):
            roots.append(replace(root, prefix=match.prefix, origin=match.origin))
        elif history.inputs:
            roots.append(_new_root(fs, root, history, output, settings))
        else:
            roots.append(root)
    resolved = [replace(root, path=realpath(root.path)) for root in roots]
    return tuple(roots), replace(history, inputs=(*resolved, *unmatched))


def _match_known_roots(
    fs: InputFileSystem,
    given: Sequence[Root],
    known_roots: Sequence[Root],
    output: Output,
    settings: Settings,
) -> dict[Root, Root]:
    """For each given root that the output knows, the root that it was."""
    has_roles = settings.target.takes_pairs
    unmatched = list(known_roots)
    matches: dict[Root, Root] = {}

    def holds_same_audio(root: Root, known: Root) -> bool:
        return _holds_same_audio(fs, root, known, output, settings.of_input(given.index(root)))

    for is_same in (_has_same_path, holds_same_audio):
        for root in given:
            if root in matches or not fs.exists(root.path):
                continue
            for known in unmatched:
                if (known.prefix == root.prefix or not has_roles) and is_same(root, known):
                    matches[root] = known
                    unmatched.remove(known)
                    break
    if has_roles:
        return matches
    # An input may have been renamed, and its old path given to a new folder.
    for root in given:
        if root in matches:
            continue
        for other, known in matches.items():
            if holds_same_audio(root, known) and not holds_same_audio(other, known):
                matches[root] = matches.pop(other)
                break
    return matches


def _has_same_path(root: Root, known: Root) -> bool:
    return os.path.normcase(realpath(root.path)) == os.path.normcase(realpath(known.path))


def _new_root(
    fs: InputFileSystem, root: Root, history: History, output: Output, settings: Settings
) -> Root:
    """Give an origin to an input that the output does not know, and a prefix if it needs one."""
    for known in history.inputs:
        if _base_of_names(fs, known) == _base_of_names(fs, root):
            return replace(root, origin=known.origin)
    origin = f"{hash64(realpath(root.path)):016x}"
    taken = {known.prefix for known in history.inputs}
    prefix = root.prefix
    if prefix in taken and not settings.config.pairs and _has_rows_for_clips(output, settings):
        # Under the same names, its clips would get the rows that were meant for the other's.
        prefix = folder_prefix(fs, root.path)
        if prefix in taken:
            prefix = f"{prefix[:-1]}-{origin[:4]}/"
    return replace(root, prefix=prefix, origin=origin)


def _base_of_names(fs: InputFileSystem, root: Root) -> str:
    """Inputs with one base give a file the same name, as `raw` does and `raw/ann` in a list."""
    # The URL of an earlier run is not visited.
    folder = root.path if is_url(root.path) else realpath(fs.home(root.path))
    folder = os.path.join(folder, "").replace(os.sep, "/")
    if folder.endswith(f"/{root.prefix}"):
        return folder.removesuffix(root.prefix)
    return folder + root.prefix


def _has_rows_for_clips(output: Output, settings: Settings) -> bool:
    """Whether the user has corrected or dropped any clip, or edited a list."""
    if settings.config.drop_list or os.path.exists(output.path(CORRECTIONS)):
        return True
    return any(map(Filelists(output).is_edited, clip_lists(output, settings.target)))


def _holds_same_audio(
    fs: InputFileSystem, root: Root, known: Root, output: Output, settings: Settings
) -> bool:
    """Whether most of a few files that `known` had are under `root` too, with the same samples."""
    samples = _choose_samples(fs, root, known, output, settings)
    if not samples:
        return False
    rates = output_rates(output, settings.recipe.output.sample_rate)
    check = partial(_is_unchanged, options=settings.recipe.decode, rates=rates)
    config = settings.config
    sizes = [sample.size for sample in samples]
    with make_executor(config.workers, config.timeout_seconds, sizes) as executor:
        batches = map_files(fs, executor, check, samples, Meter(0, None))
        answers = [answer for batch in batches for _, answer in batch]
    return answers.count(True) > answers.count(False)


def _choose_samples(
    fs: InputFileSystem, root: Root, known: Root, output: Output, settings: Settings
) -> list[_Sample]:
    """A few of the files that `known` had, and that lie under `root` by the same names."""
    journal = Journal(output, None, RowUpgrader(settings, output), bool, durable=False)
    with closing(journal):
        candidates = _all_samples(journal, known, fs.home(root.path))
        samples = heapq.nsmallest(
            _SAMPLE_FILES,
            (sample for sample in candidates if fs.isfile(sample.file.path)),
            key=lambda sample: (sample.info.seconds > _LONG_SECONDS, hash64(sample.file.name)),
        )
    return [
        replace(sample, file=fs.file_at(sample.file.path, sample.file.name)) for sample in samples
    ]


def _all_samples(journal: Journal, known: Root, folder: str) -> Iterator[_Sample]:
    """For each source, its latest result from `known`, as if that input lay in `folder`."""
    for _, results in journal.index.groups():
        for result in reversed(results):
            if sample := _sample_of(result, known, folder):
                yield sample
                break


def _sample_of(result: SourceResult, known: Root, folder: str) -> _Sample | None:
    """The first undamaged file of a result that came from `known`, if the result has clips."""
    if not result.clips:
        return None
    origins = result.origin.split("+") if result.origin else [""] * len(result.infos)
    names = map(name_of_key, (result.source, *result.partners))
    for name, info, origin in zip(names, result.infos, origins, strict=False):
        if origin == known.origin and name.startswith(known.prefix) and not info.damage:
            file = AudioRef(name=name, path=os.path.join(folder, name.removeprefix(known.prefix)))
            return _Sample(file=file, info=info, is_timed=result.clips[0].segment is not None)
    return None


def _is_unchanged(sample: _Sample, options: DecodeOptions, rates: Sequence[int]) -> bool | None:
    """Runs in a worker. Returns None for a file that cannot be read."""
    info = read_again(sample.file, sample.info, replace(options, timeline=sample.is_timed), rates)
    return has_same_hashes(sample.info, info) if info else None
