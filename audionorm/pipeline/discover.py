"""Find the input files."""

import fnmatch
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from audionorm.config.schema import Config
from audionorm.decode.signature import EXTENSIONS, has_signature
from audionorm.errors import ConfigError
from audionorm.names import folded, split_extension
from audionorm.phrases import some
from audionorm.store.files import is_above
from audionorm.store.output import EXPORT_RECORD, PRIVATE
from audionorm.text.encoding import read_names
from audionorm.work.job import InputFile

_NEVER_AUDIO = frozenset({".txt", ".lab", ".json", ".jpg", ".png", ".srt", ".textgrid", ".pt"})


@dataclass
class Inventory:
    """The input, sorted by name."""

    audio: list[InputFile] = field(default_factory=list)
    skipped: list[InputFile] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    """The paths of audio that the globs left out."""


def glob_test(globs: Iterable[str]) -> Callable[[str], bool]:
    """Whether a relative path, or a folder above it, matches. `*` also crosses folders."""
    forms = set()
    for glob in map(folded, globs):
        glob = glob.removeprefix("./").rstrip("/")
        for form in (glob, glob.replace("**/", "")):
            forms |= {form, f"{form}/*", *([] if "/" in form else [f"*/{form}", f"*/{form}/*"])}
    pattern = re.compile("|".join(map(fnmatch.translate, forms)) or "(?!)")
    return lambda relative: pattern.match(folded(relative)) is not None


def roots_of(config: Config) -> list[tuple[str, str]]:
    """Each input, and what goes in front of its files' names."""
    if config.profile == "paired":
        if len(config.pairs) < 2 or config.input:
            raise ConfigError(
                "The paired profile takes `pairs` in place of `input`, with two roles or more and "
                "the mixture first: pairs: {noisy: DIR, clean: DIR}."
            )
        return [(path, f"{role}/") for role, path in config.pairs.items()]
    if not config.input:
        raise ConfigError("No input is given. Pass -i FOLDER, or set `input` in a config file.")
    if isinstance(config.input, str):
        return [(config.input, "")]
    return [(path, f"{os.path.basename(home_of(path))}/".lstrip("/")) for path in config.input]


def home_of(root: str) -> str:
    """The folder that an input's relative paths start at."""
    return root if os.path.isdir(root) else os.path.dirname(root)


def _file(name: str, path: str) -> tuple[InputFile, int]:
    """A file and its mode. One that cannot be looked at is still listed, so that it fails by name."""
    try:
        status = os.stat(path)
    except OSError:
        return InputFile(name, path, 0, 0), 0
    return InputFile(name, path, status.st_size, status.st_mtime_ns), status.st_mode


def is_audio(file: InputFile, mode: int = stat.S_IFREG) -> bool:
    """Whether a file has the extension or the signature of audio or video."""
    marked = "/" + file.name
    if marked.rpartition("/")[2].startswith("._") or "/__MACOSX/" in marked:
        return False
    extension = split_extension(file.name)[1].lower()
    if extension in EXTENSIONS:
        return True
    return stat.S_ISREG(mode) and extension not in _NEVER_AUDIO and has_signature(file.path)


def search(root: str, output: str | None = None) -> Iterator[tuple[InputFile, bool]]:
    """Each file under `root`, and whether it is audio.

    Links are followed, after the real folders, and no folder is entered twice. Outputs and
    exports of audionorm are passed over, and so are links into `output`.
    """
    if not os.path.isdir(root):
        file, mode = _file(os.path.basename(root), root)
        yield file, is_audio(file, mode)
        return
    real, linked, seen = [("", root)], list[tuple[str, str]](), set()
    while real or linked:
        prefix, folder = real.pop() if real else linked.pop(0)
        try:
            identity = os.path.realpath(folder)
            with os.scandir(folder) as listing:
                names = sorted(entry.name for entry in listing)
        except OSError:
            yield InputFile(prefix.rstrip("/") or ".", folder, 0, 0), True
            continue
        ours = PRIVATE in names or (prefix and EXPORT_RECORD in names)
        if identity in seen or ours or (output and is_above(os.path.realpath(output), identity)):
            continue
        seen.add(identity)
        for name in names:
            file, mode = _file(prefix + name, f"{folder}{os.sep}{name}")
            if not stat.S_ISDIR(mode):
                yield file, is_audio(file, mode)
            elif not os.path.islink(file.path):
                real.append((f"{file.name}/", file.path))
            elif not is_above(os.path.realpath(file.path), identity):
                linked.append((f"{file.name}/", file.path))


def _listed(
    config: Config, roots: list[tuple[str, str]], mine: Callable[[str], bool]
) -> Iterator[tuple[str, InputFile, bool]]:
    """(prefix, file, is audio) for each line of `input_list`. Other shards' files are not looked at."""
    assert config.input_list is not None
    homes = [(home_of(root), prefix) for root, prefix in roots]
    for number, line in read_names(config.input_list, config.text.encoding):
        slashed = (
            line
            if "\\" not in line or os.path.lexists(os.path.join(homes[0][0], line))
            else line.replace("\\", "/")
        )
        places = [
            (prefix, os.path.relpath(path, home).replace(os.sep, "/"), path)
            for home, prefix in homes
            if is_above(
                home, path := os.path.normpath(os.path.join(home, slashed.removeprefix(prefix)))
            )
        ]
        if not places:
            raise ConfigError(
                f"{config.input_list}, line {number}: {line!r} does not lie under the input. "
                "Give paths relative to it."
            )
        if len(places) > 1:
            places = [place for place in places if os.path.lexists(place[2])] or places[:1]
        for prefix, name, path in places:
            if mine(prefix + name) or split_extension(name)[1].lower() not in EXTENSIONS:
                file, mode = _file(name, path)
                yield prefix, file, is_audio(file, mode)
            else:
                yield prefix, InputFile(name, path, 0, 0), is_audio(InputFile(name, path, 0, 0))


def discover(config: Config, mine: Callable[[str], bool] = lambda _: True) -> Inventory:
    """The files of a run. Raises ConfigError for an input that would endanger the clips."""
    roots = roots_of(config)
    for root, _ in roots:
        _check_root(root, config.output)
    searched = ((prefix, *found) for root, prefix in roots for found in search(root, config.output))
    included, excluded = glob_test(config.include), glob_test(config.exclude)
    inventory, paths = Inventory(), dict[str, str]()
    for prefix, file, audio in _listed(config, roots, mine) if config.input_list else searched:
        if (config.include and not included(file.name)) or (config.exclude and excluded(file.name)):
            inventory.excluded += [file.path] if audio else []
            continue
        file = file._replace(name=prefix + file.name) if prefix else file
        if file.name not in paths:
            (inventory.audio if audio else inventory.skipped).append(file)
        if paths.setdefault(file.name, file.path) != file.path:
            raise ConfigError(
                f"{paths[file.name]} and {file.path} would both be called {file.name}. Give their "
                "common parent as the input, and choose folders with `include`."
            )
    if not inventory.audio:
        raise ConfigError(_no_audio(inventory, [root for root, _ in roots]))
    inventory.audio.sort()
    inventory.skipped.sort()
    return inventory


def _check_root(root: str, output: str | None) -> None:
    if not os.path.exists(root):
        raise ConfigError(
            f"The input {root} does not exist. Check the path, and that its disk is mounted."
        )
    if output and is_above(os.path.realpath(output), os.path.realpath(root)):
        raise ConfigError(f"The input {root} lies inside the output {output}. Give another output.")


def _no_audio(inventory: Inventory, roots: list[str]) -> str:
    if inventory.excluded:
        remedy = "`include` and `exclude` leave out all of it: they match the path under the input"
    elif os.path.isdir(os.path.join(roots[0], PRIVATE)):
        remedy = "It is an output of audionorm: give its clips folder"
    elif inventory.skipped:
        remedy = (
            f"It holds {some([file.name for file in inventory.skipped], 3)}: unpack any archives"
        )
    else:
        remedy = "Check the path, and that its disk is mounted"
    return f"The input {some(roots)} holds no audio. {remedy}."
