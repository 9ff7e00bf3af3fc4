"""Lay out a folder, and read what its files say of its audio. Nothing is decoded."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from audionorm.core.config.schema import Config
from audionorm.core.records import Source
from audionorm.inputs import InputFileSystem, discover_path
from audionorm.metadata import InputMetadata, TargetOptions, attach_metadata, read_manifests


class Described(NamedTuple):
    sources: dict[str, Source]
    metadata: InputMetadata

    def wholes(self, field):
        return [getattr(source.whole, field) for source in self.sources.values()]

    def errors(self):
        findings = [*self.metadata.inventory.findings(), *self.metadata.findings]
        return [finding for finding in findings if finding.severity == "error"]

    def error_files(self):
        return [Path(finding.path).name for finding in self.errors()]

    def end_of(self, name):
        outcome = self.metadata.inventory.outcome(str(Path("set", name).absolute()))
        return outcome and outcome.reason


def lay_out(files):
    for name, content in files.items():
        path = Path("set", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def describe(files, folder="", *, needs_text=False, **settings):
    """`files` go under set/, and `folder` there is the input."""
    lay_out(files)
    config = msgspec.convert({"profile": "generic", **settings}, Config, dec_hook=_as_type)
    target = TargetOptions(
        chunk_mode=lambda *, timed, text: timed or "none",
        needs_text=needs_text,
        needs_labels=config.profile == "classification",
    )
    with InputFileSystem() as fs:
        inputs = discover_path(fs, str(Path("set", folder).absolute()), config, read_manifests)
        sources, metadata = attach_metadata(inputs, config, [target])
        return Described({source.name: source for source in sources}, metadata)


def _as_type(kind, value):
    return kind(value)
