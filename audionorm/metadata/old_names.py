"""The names that the audit and the dataset still use. They go as those callers change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from audionorm.core.config.conditions import parse_condition
from audionorm.core.config.schema import Config
from audionorm.core.records import AudioRef, Root, Source
from audionorm.inputs import InputFiles, InputFileSystem, discover_path
from audionorm.metadata import leftovers
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.manifests import read_manifests
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.source_builder import SourceBuilder
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.splits import NamedSplits


@dataclass(kw_only=True)
class Scope:
    fs: InputFileSystem
    config: Config
    roots: Mapping[int, Root]
    files: InputFiles

    @property
    def stand_ins(self) -> dict[int, Sequence[str]]:
        return self.files.manifests


@dataclass(kw_only=True)
class Shared(InputMetadata):
    folder_splits: NamedSplits = field(default_factory=lambda: NamedSplits(()))


def list_inputs(scopes: Sequence[Scope], output: None) -> None:
    for scope in scopes:
        scope.files = discover_path(scope.fs, scope.roots[0].path, scope.config, read_manifests)


def report_leftovers(scope: Scope, reader: Any, inventory: Any, lacks_text: Any) -> None:
    leftovers.report_leftovers(reader.builder.files, reader.builder.lists, inventory, lacks_text)


class Metadata:
    def __init__(
        self, scope: Scope, shared: Shared, speakers: SpeakerNames, mode: Any, *_: Any, **__: Any
    ) -> None:
        builder = SourceBuilder(
            GroupFiles(scope.files, scope.files.groups[0]),
            TargetOptions(chunk_mode=mode, needs_text=True),
            speakers,
            shared.folder_splits,
            shared,
            require_language_choice=False,
        )
        self.reader = SimpleNamespace(builder=builder, formats=shared.list_formats)
        self.texts = SimpleNamespace(beside=SimpleNamespace())
        self._builder = builder
        self._describe(scope.config, speakers, shared)

    def _describe(self, config: Config, speakers: SpeakerNames, metadata: InputMetadata) -> None:
        self.config = config
        self.speakers = speakers
        self.conditions = [parse_condition(text) for text in config.filters.where]
        self.aligned = metadata.any_aligned
        self.lacks_text = metadata.lacks_text
        self.has_clip_rows = metadata.has_clip_rows

    def attach(self, files: tuple[AudioRef, ...]) -> Source:
        return self._builder.build(files)


class IndexedMetadata(InputMetadata):
    def __init__(self, metadata: InputMetadata, files: InputFiles) -> None:
        super().__init__(**vars(metadata))
        views: dict[int, Metadata] = {}
        for group in files.groups:
            view = Metadata.__new__(Metadata)
            view._describe(group.config, metadata.speakers[min(group.roots)], metadata)
            views |= dict.fromkeys(group.roots, view)
        self._views: dict[int, Metadata] = views
        self.values = self._views.values
        self.items = self._views.items

    def __getitem__(self, position: int) -> Metadata:
        return self._views[position]

    def __iter__(self) -> Iterator[int]:
        return iter(self._views)
