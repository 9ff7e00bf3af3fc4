"""List the files of a run's inputs, and read the metadata of each. `normalize` and `audit` share this."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from audionorm.core.config.schema import Config, Text
from audionorm.core.errors import ConfigError
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Root
from audionorm.inputs import DiscoverOptions, InputFiles, InputFileSystem, list_files
from audionorm.metadata.listed_audio import listed_audio, lists_of_input
from audionorm.metadata.scope import Scope


def list_inputs(
    scopes: Sequence[Scope], output: str | None, mine: Callable[[str], bool] = bool
) -> None:
    """Fill in the scopes' files. An input with no audio of its own gets what its lists name."""
    for scope in scopes:
        list_files(scope.fs, _options(scope, output), scope.files, mine)
    paths: Table[bool] | None = None
    for scope in scopes:
        for at, root in scope.roots.items():
            if at in scope.files.with_audio or scope.config.input_list:
                continue
            if paths is None:
                paths = Table(bool)
                for file in scope.files.audio:
                    paths.add(file.path, True)
            own = [file for file in scope.other_files() if file.input == at]
            lists = scope.stand_ins[at] = lists_of_input(scope.fs, root, own, scope.config.corpus)
            named = _new(listed_audio(scope.fs, root, lists, scope.config), paths)
            scope.files.add(((at, file, True) for file in named), _options(scope, output))


def list_holdout(fs: InputFileSystem, config: Config) -> Table[AudioRef]:
    """The audio of `holdout`. Each entry is read as an input is, with all its archives."""
    audio, plain = (
        Table(AudioRef),
        Config(profile=config.profile, archives=True, text=Text(encoding=config.text.encoding)),
    )
    for path in config.holdout:
        scope = Scope(fs=fs, config=plain, roots={0: Root(path=path)}, files=InputFiles())
        if fs.exists(path):
            list_inputs([scope], config.output)
        if not scope.files.audio:
            fault = "holds no audio" if fs.exists(path) else "does not exist"
            raise ConfigError(
                f"holdout names {path}, which {fault}. Give audio, a folder or a list."
            )
        for file in scope.files.audio:
            audio.add(file.path, file)
    return audio


def _options(scope: Scope, output: str | None) -> DiscoverOptions:
    config = scope.config
    return DiscoverOptions(
        roots=scope.roots, output=output, input_list=config.input_list, include=config.include,
        exclude=config.exclude, encoding=config.text.encoding, archives=config.archives,
    )  # fmt: skip


def _new(files: Iterable[AudioRef], paths: Table[bool]) -> Iterator[AudioRef]:
    """Each file once, though the lists of several inputs name it."""
    for file in files:
        if file.path not in paths:
            paths.add(file.path, True)
            yield file
