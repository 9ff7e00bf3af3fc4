"""Find the input files of a run: in its folders, by `input_list`, or by the lists that are its input."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from audionorm.audio import has_audio_extension
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.formatting import some
from audionorm.core.index import Table
from audionorm.core.input_paths import glob_test, is_url, realpath
from audionorm.core.records import AudioRef, Root
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.folder import names_under, search_input
from audionorm.inputs.input_files import InputFiles, InputGroup
from audionorm.inputs.input_list import read_input_list
from audionorm.inputs.role_globs import wildcards_of

ReadManifests = Callable[
    [InputFileSystem, Root, Config, Sequence[AudioRef]], tuple[Sequence[str], Iterable[AudioRef]]
]
"""Given an input that holds no audio, and its files, returns its lists and the audio that they name."""

_CHECK_THE_PATH = "Check the path, and that its disk is mounted"


def discover(
    fs: InputFileSystem,
    groups: Sequence[InputGroup],
    read_manifests: ReadManifests,
    *,
    output: str,
    shard: tuple[int, int] | None = None,
) -> InputFiles:
    """The files of a run. Raises ConfigError if an input is absent, or if there is no audio."""
    files = InputFiles(fs=fs, groups=groups, shard=shard)
    for root in files.roots:
        _require_input(fs, root.path, output)
    finder = _FileFinder(files, output)
    finder.find(read_manifests)
    if not files.audio:
        paths = some([root.path for root in files.roots])
        raise ConfigError(f"The input {paths} holds no audio. {finder.remedy_for_no_audio()}.")
    return files


def discover_path(
    fs: InputFileSystem,
    path: str,
    config: Config,
    read_manifests: ReadManifests,
    *,
    output: str | None = None,
) -> InputFiles:
    """The files of one folder, archive or list, which need not hold any audio."""
    files = InputFiles(fs=fs, groups=[InputGroup(config=config, roots={0: Root(path=path)})])
    _FileFinder(files, output).find(read_manifests)
    return files


def _require_input(fs: InputFileSystem, path: str, output: str) -> None:
    """Refuse an input that would endanger the clips."""
    if not (os.path.exists(path) or fs.isfile(path) or fs.isdir(path)):
        remedy = "Check the URL" if is_url(path) else _CHECK_THE_PATH
        raise ConfigError(f"The input {path} does not exist. {remedy}.")
    if is_above(os.path.realpath(output), realpath(path)):
        raise ConfigError(f"The input {path} lies inside the output {output}. Give another output.")


class _FileFinder:
    """Fills the tables of `files`."""

    def __init__(self, files: InputFiles, output: str | None) -> None:
        self._files = files
        self._fs = files.fs
        self._output = output
        self._inputs_with_audio: set[int] = set()

    def find(self, read_manifests: ReadManifests) -> None:
        for group in self._files.groups:
            if group.config.input_list:
                self._add_by_input_list(group, group.config.input_list)
            else:
                self._add(group, self._search(group))
        for group in self._files.groups:
            for position in group.roots:
                if position not in self._inputs_with_audio and not group.config.input_list:
                    self._add(group, self._named_by_manifests(group, position, read_manifests))

    def remedy_for_no_audio(self) -> str:
        files = self._files
        input_lists = [group.config.input_list for group in files.groups if group.config.input_list]
        if input_lists and not self._inputs_with_audio:
            return f"Only the files that {input_lists[0]} names were looked for: check its lines"
        if files.excluded:
            return (
                "`include` and `exclude` leave out all of it: they match the path under the input"
            )
        if files.skipped:
            return (
                f"It holds {some([file.name for file in files.skipped], 3)}: check the setting "
                "`archives`, and the paths in any lists"
            )
        return _CHECK_THE_PATH

    def _search(self, group: InputGroup) -> Iterator[tuple[int, AudioRef, bool]]:
        archives = group.config.archives
        is_excluded = glob_test(group.config.exclude)
        for position, root in group.roots.items():
            for file, is_audio in search_input(
                self._fs, root.path, self._output, archives, is_excluded
            ):
                yield position, file, is_audio

    def _add_by_input_list(self, group: InputGroup, list_path: str) -> None:
        files = self._files
        # A pair belongs to the shard of its first file, so every shard looks at all roles.
        is_needed: Callable[[str], bool] = bool if group.config.pairs else files.is_in_shard
        self._add(group, read_input_list(self._fs, list_path, group, self._output, is_needed))
        # The rest is noted by name: its lists are still read, and rows for it are not missing.
        is_excluded = glob_test(group.config.exclude)
        for position, root in group.roots.items():
            for name, path in names_under(self._fs, root.path, self._output):
                file = AudioRef(name=root.prefix + name, path=path, input=position)
                if file.name in files.audio or file.name in files.skipped:
                    continue
                if has_audio_extension(name):
                    files.excluded.add(file.name, file)
                elif not is_excluded(name):
                    files.hidden.add(file.name, file)

    @cached_property
    def _audio_paths(self) -> Table[bool]:
        paths = Table(bool)
        for file in self._files.audio:
            paths.add(file.path, True)
        return paths

    def _named_by_manifests(
        self, group: InputGroup, position: int, read_manifests: ReadManifests
    ) -> Iterator[tuple[int, AudioRef, bool]]:
        """The audio that the lists of an input name, without the files of other inputs."""
        known_paths = self._audio_paths
        contents = [file for file in self._files.other_files() if file.input == position]
        manifests, audio = read_manifests(self._fs, group.roots[position], group.config, contents)
        self._files.manifests[position] = manifests
        for file in audio:
            if file.path not in known_paths:
                known_paths.add(file.path, True)
                yield position, file, True

    def _add(self, group: InputGroup, candidates: Iterable[tuple[int, AudioRef, bool]]) -> None:
        """Sort files into the tables. Each comes with its input's position, and whether it is audio."""
        config, files = group.config, self._files
        is_included = glob_test(config.include)
        is_excluded = glob_test(config.exclude)
        names_can_clash = bool(config.input_list or files.audio) or len(group.roots) > 1
        for position, file, is_audio in candidates:
            root = group.roots[position]
            relative = file.name
            if root.pattern and wildcards_of(root.pattern, relative) is None:
                continue
            file = replace(file, name=root.prefix + relative, origin=root.origin, input=position)
            if is_audio:
                self._inputs_with_audio.add(position)
            left_out = files.excluded if is_audio else files.hidden
            # The unread part of a damaged archive may hold files that `include` asks for.
            is_damaged_archive = file.fault and is_audio and not has_audio_extension(relative)
            if config.exclude and is_excluded(relative):
                if is_audio or relative == "metadata.csv":
                    left_out.add(file.name, file)
            elif config.include and not (is_included(relative) or is_damaged_archive):
                left_out.add(file.name, file)
            elif not (names_can_clash and self._is_known(file)):
                table = files.audio if is_audio else files.skipped
                table.add(file.name, file)

    def _is_known(self, file: AudioRef) -> bool:
        """Whether a file has been added already. Raises ConfigError if another file has its name."""
        known = self._files.audio.last(file.name) or self._files.skipped.last(file.name)
        if known and known.path != file.path:
            raise ConfigError(
                f"{known.path} and {file.path} would both be called {file.name}. Give each input a "
                "name, as in {path: FOLDER, name: calls}, or give their common parent as the input."
            )
        return known is not None
