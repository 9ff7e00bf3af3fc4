"""List the input files of a run, by searching its folders or by reading `input_list`."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.audio.signature import EXTENSIONS
from audionorm.errors import ConfigError
from audionorm.files import is_above
from audionorm.formatting import some
from audionorm.ids import split_extension
from audionorm.sources.folder import glob_test, is_audio, look_at, search
from audionorm.store.history import Root
from audionorm.store.index import Table
from audionorm.store.output import PRIVATE
from audionorm.text_files import read_names
from audionorm.types import AudioRef, Record


class DiscoverOptions(Record, frozen=True, kw_only=True):
    roots: tuple[Root, ...]
    output: str | None = None
    input_list: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    encoding: str = "utf-8"


@dataclass
class InputFiles:
    """The files of the input, by name."""

    audio: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    skipped: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    excluded: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    """The audio that the globs left out."""


def list_files(options: DiscoverOptions, mine: Callable[[str], bool] = bool) -> InputFiles:
    """Sort the files into audio and the rest. Of `input_list`, only those `mine` are looked at."""
    found = ((root, *each) for root in options.roots for each in search(root.path, options.output))
    if options.input_list:
        found = (each for each in _listed(options.input_list, options, mine))
    included, excluded, inputs = (
        glob_test(options.include),
        glob_test(options.exclude),
        InputFiles(),
    )
    names_can_clash = bool(options.input_list) or len(options.roots) > 1
    for root, file, audio in found:
        relative, file = file.name, replace(file, name=root.prefix + file.name, origin=root.origin)
        if (options.include and not included(relative)) or (options.exclude and excluded(relative)):
            if audio:
                inputs.excluded.add(file.name, file)
            continue
        known = names_can_clash and (inputs.audio.last(file.name) or inputs.skipped.last(file.name))
        if not known:
            (inputs.audio if audio else inputs.skipped).add(file.name, file)
        elif known.path != file.path:
            raise ConfigError(
                f"{known.path} and {file.path} would both be called {file.name}. Give their "
                "common parent as the input, and choose folders with `include`."
            )
    return inputs


def _listed(
    path: str, options: DiscoverOptions, mine: Callable[[str], bool]
) -> Iterator[tuple[Root, AudioRef, bool]]:
    """(root, file, is audio) for each line of `input_list`, or each file of a folder that it names."""
    homes = [(root.home, root) for root in options.roots]
    for number, line in read_names(path, options.encoding):
        slashed = line
        if "\\" in line and not os.path.lexists(os.path.join(homes[0][0], line)):
            slashed = line.replace("\\", "/")
        places = []
        for home, root in homes:
            whole = os.path.normpath(os.path.join(home, slashed.removeprefix(root.prefix)))
            if is_above(home, whole):
                places.append((root, os.path.relpath(whole, home).replace(os.sep, "/"), whole))
        if not places:
            raise ConfigError(
                f"{path}, line {number}: {line!r} does not lie under the input. Give paths "
                "relative to it."
            )
        if len(places) > 1:
            places = [place for place in places if os.path.lexists(place[2])] or places[:1]
        for root, name, whole in places:
            file, mode = AudioRef(name=name, path=whole), 0
            if mine(root.prefix + name) or split_extension(name)[1].lower() not in EXTENSIONS:
                file, mode = look_at(name, whole)
            if not stat.S_ISDIR(mode):  # A line that names nothing fails as audio does, by name.
                yield root, file, not mode or is_audio(file, mode)
                continue
            for inner, audio in search(whole, options.output):
                yield root, replace(inner, name=f"{name}/{inner.name}".removeprefix("./")), audio


def discover(options: DiscoverOptions, mine: Callable[[str], bool]) -> InputFiles:
    """The files of a run. Raises ConfigError for an input that would endanger the clips."""
    roots, output = [root.path for root in options.roots], options.output
    remedy = "Check the path, and that its disk is mounted"
    for root in roots:
        if not os.path.exists(root):
            raise ConfigError(f"The input {root} does not exist. {remedy}.")
        if output and is_above(os.path.realpath(output), os.path.realpath(root)):
            raise ConfigError(
                f"The input {root} lies inside the output {output}. Give another output."
            )
    inputs = list_files(options, mine)
    if inputs.audio:
        return inputs
    if inputs.excluded:
        remedy = "`include` and `exclude` leave out all of it: they match the path under the input"
    elif options.input_list:
        remedy = f"Only the files that {options.input_list} names were looked for: check its lines"
    elif os.path.isdir(os.path.join(roots[0], PRIVATE)):
        remedy = "It is an output of audionorm: give its clips folder"
    elif inputs.skipped:
        remedy = f"It holds {some([file.name for file in inputs.skipped], 3)}: unpack any archives"
    raise ConfigError(f"The input {some(roots)} holds no audio. {remedy}.")
