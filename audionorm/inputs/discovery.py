"""List the input files of a run, by searching its folders or by reading `input_list`."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from audionorm.audio import EXTENSIONS, has_audio_extension
from audionorm.core import input_paths
from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.formatting import some
from audionorm.core.ids import split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Record, Root
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.folder import glob_test, is_audio, names_under, search_input
from audionorm.inputs.role_globs import wildcards_of


class DiscoverOptions(Record, frozen=True, kw_only=True):
    roots: Mapping[int, Root]
    """By their position among the run's inputs."""

    output: str | None = None
    input_list: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    encoding: str = "utf-8"
    archives: bool | str = "auto"


@dataclass
class InputFiles:
    """The files of the input, by name."""

    audio: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    skipped: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    excluded: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    """The audio that the globs or `input_list` left out."""

    hidden: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    """The other files that `include` or `input_list` left out. They may hold metadata."""

    with_audio: set[int] = field(default_factory=set)
    """The inputs that hold any audio."""

    def add(self, found: Iterable[tuple[int, AudioRef, bool]], options: DiscoverOptions) -> None:
        """Sort files, each with the position of its input and whether it is audio."""
        included, excluded = glob_test(options.include), glob_test(options.exclude)
        names_can_clash = bool(options.input_list or self.audio) or len(options.roots) > 1
        for at, file, audio in found:
            root, relative = options.roots[at], file.name
            if root.pattern and wildcards_of(root.pattern, relative) is None:
                continue
            file = replace(file, name=root.prefix + relative, origin=root.origin, input=at)
            is_excluded = bool(options.exclude) and excluded(relative)
            if audio:
                self.with_audio.add(at)
            may_hide_more = file.fault and input_paths.is_archive(relative)
            if is_excluded or (options.include and not (included(relative) or may_hide_more)):
                if audio or not is_excluded or relative == "metadata.csv":
                    (self.excluded if audio else self.hidden).add(file.name, file)
                continue
            known = names_can_clash and (self.audio.last(file.name) or self.skipped.last(file.name))
            if not known:
                (self.audio if audio else self.skipped).add(file.name, file)
            elif known.path != file.path:
                raise ConfigError(
                    f"{known.path} and {file.path} would both be called {file.name}. Give each input a "
                    "name, as in {path: FOLDER, name: calls}, or give their common parent as the input."
                )


def list_files(
    fs: InputFileSystem,
    options: DiscoverOptions,
    inputs: InputFiles,
    mine: Callable[[str], bool] = bool,
) -> None:
    """Add the files of some inputs. Of `input_list`, only those that are `mine` are looked at."""
    roots, output = options.roots.items(), options.output
    excluded = glob_test(options.exclude)
    if not options.input_list:
        search = partial(
            search_input, fs, output=output, archives=options.archives, is_excluded=excluded
        )
        inputs.add(((at, *each) for at, root in roots for each in search(root.path)), options)
        return
    inputs.add(_listed(fs, options.input_list, options, mine), options)
    for at, root in roots:  # Rows for the rest are not missing, and its lists count.
        for name, path in names_under(fs, root.path, output):
            file = AudioRef(name=root.prefix + name, path=path, input=at)
            if file.name in inputs.audio or file.name in inputs.skipped:
                continue
            if has_audio_extension(name):
                inputs.excluded.add(file.name, file)
            elif not excluded(name):
                inputs.hidden.add(file.name, file)


def _listed(
    fs: InputFileSystem, path: str, options: DiscoverOptions, mine: Callable[[str], bool]
) -> Iterator[tuple[int, AudioRef, bool]]:
    """(input, file, is audio) for each line of `input_list`, or each file of a folder that it names."""
    homes = [(fs.home(root.path), at) for at, root in options.roots.items()]
    for number, line in fs.read_names(path, options.encoding):
        slashed = line
        if "\\" in line and not os.path.lexists(os.path.join(homes[0][0], line)):
            slashed = line.replace("\\", "/")
        places = []
        for home, at in homes:
            whole = input_paths.normpath(
                os.path.join(home, slashed.removeprefix(options.roots[at].prefix))
            )
            if is_above(home, whole):
                places.append((at, os.path.relpath(whole, home).replace(os.sep, "/"), whole))
        if not places:
            raise ConfigError(
                f"{path}, line {number}: {line!r} does not lie under the input. Give paths "
                "relative to it."
            )
        if len(places) > 1:
            places = [place for place in places if fs.exists(place[2])] or places[:1]
        for at, name, whole in places:
            file, mode = AudioRef(name=name, path=whole), 0
            if (
                mine(options.roots[at].prefix + name)
                or split_extension(name)[1].lower() not in EXTENSIONS
            ):
                file, mode = fs.stat(whole, name)
            if not (stat.S_ISDIR(mode) or (mode and input_paths.is_archive(name))):
                # A line that names nothing fails as audio does, by name.
                yield at, file, not mode or is_audio(file, mode)
                continue
            for inner, audio in search_input(fs, whole, options.output, options.archives):
                below = inner.path.removeprefix(whole).replace(os.sep, "/")
                yield at, replace(inner, name=(name + below).removeprefix("./")), audio


_CHECK_THE_PATH = "Check the path, and that its disk is mounted"


def require_inputs(fs: InputFileSystem, roots: Iterable[Root], output: str) -> None:
    """Refuse an input that would endanger the clips."""
    for root in roots:
        if not (os.path.exists(root.path) or fs.isfile(root.path) or fs.isdir(root.path)):
            remedy = "Check the URL" if input_paths.is_url(root.path) else _CHECK_THE_PATH
            raise ConfigError(f"The input {root.path} does not exist. {remedy}.")
        if is_above(os.path.realpath(output), input_paths.realpath(root.path)):
            raise ConfigError(
                f"The input {root.path} lies inside the output {output}. Give another output."
            )


def require_audio(inputs: InputFiles, roots: Iterable[Root], input_list: str | None) -> None:
    if inputs.audio:
        return
    remedy = _CHECK_THE_PATH
    if input_list and not inputs.with_audio:
        remedy = f"Only the files that {input_list} names were looked for: check its lines"
    elif inputs.excluded:
        remedy = "`include` and `exclude` leave out all of it: they match the path under the input"
    elif inputs.skipped:
        held = some([file.name for file in inputs.skipped], 3)
        remedy = (
            f"It holds {held}: join the parts of a split archive, check the setting `archives`, "
        )
        remedy += "and check the paths in any lists"
    raise ConfigError(f"The input {some([root.path for root in roots])} holds no audio. {remedy}.")
