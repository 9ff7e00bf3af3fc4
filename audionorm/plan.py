"""Everything that a run knows from names and text files alone. Making a plan changes nothing."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from audionorm import files
from audionorm.config.schema import parse_shard
from audionorm.errors import ConfigError
from audionorm.findings import Finding, warning
from audionorm.formatting import some
from audionorm.ids import raw_bytes, shard_of
from audionorm.metadata.attach import Metadata
from audionorm.metadata.clip_matcher import ClipMatcher, shared_prefixes
from audionorm.metadata.formats import read_list
from audionorm.metadata.match import PathMatcher
from audionorm.metadata.speakers import SPEAKERS, SpeakerNames, read_speaker_ids
from audionorm.metadata.transcripts import Transcripts
from audionorm.profiles.base import is_template
from audionorm.settings import Settings
from audionorm.sources.discover import DiscoverOptions, InputFiles, discover
from audionorm.sources.folder import glob_test
from audionorm.sources.pairs import pair_up
from audionorm.store.export_record import ExportRecord
from audionorm.store.history import History, Root, own_prefix
from audionorm.store.index import Table
from audionorm.store.output import Output
from audionorm.text_files import read_names
from audionorm.types import AudioRef, Segment, Source


@dataclass(kw_only=True)
class Plan:
    """A run's output, input files and sources. A shard's plan holds only its own sources."""

    output: Output
    roots: tuple[Root, ...]
    history: History
    shard: tuple[int, int] | None
    inputs: InputFiles = field(init=False)
    metadata: Metadata = field(init=False)
    sources: Table[Source] = field(default_factory=lambda: Table(Source))
    drops: ClipMatcher = field(default_factory=ClipMatcher)
    assigned: Table[str] = field(default_factory=lambda: Table(str))
    """The splits that `split.assign` gives each source, by its path. The first counts."""

    findings: list[Finding] = field(default_factory=list)

    def is_mine(self, name: str) -> bool:
        return self.shard is None or shard_of(name, self.shard[1]) == self.shard[0]

    def inputs_digest(self) -> str:
        """A hash that changes when a file joins or leaves the input."""
        digest = hashlib.sha256()
        for at, file in enumerate(self.inputs.audio):
            digest.update(raw_bytes(f"\0{file.name}" if at else file.name))
        return digest.hexdigest()

    def tell_apart(self, earlier_names: Iterable[str]) -> None:
        """Find the sources, present or past, whose ids start alike, if any row names a clip."""
        matchers = [self.metadata.transcripts.clip_rows, self.drops]
        if any(matcher.rows for matcher in matchers):
            present = (file.name for file in chain(self.inputs.audio, self.inputs.excluded))
            shared = shared_prefixes(chain(present, earlier_names))
            for matcher in matchers:
                matcher.shared_prefixes = shared

    def has_gone(self, name: str) -> bool:
        """Whether an input file is not in this run, and not on disk either."""
        roots = [root for root in self.roots if name.startswith(root.prefix)]
        paths = (os.path.join(root.home, name.removeprefix(root.prefix)) for root in roots)
        return name not in self.inputs.audio and not any(map(os.path.exists, paths))


def make_plan(
    settings: Settings, output: Output, roots: tuple[Root, ...], history: History
) -> Plan:
    """Find the sources. Raises ConfigError for everything that can be known in advance."""
    config, profile = settings.config, settings.profile
    shard = parse_shard(config.shard) if config.shard else None
    plan = Plan(output=output, roots=roots, history=history, shard=shard)
    options = DiscoverOptions(
        roots=roots, output=config.output, input_list=config.input_list, include=config.include,
        exclude=config.exclude, encoding=config.text.encoding,
    )  # fmt: skip
    plan.inputs = discover(options, bool if config.pairs else plan.is_mine)
    recordings, partners = plan.inputs, Table(Source)
    if config.pairs:  # Texts belong to the first role of each whole set.
        recordings = InputFiles(skipped=plan.inputs.skipped, excluded=plan.inputs.excluded)
        for members, fault in pair_up(plan.inputs.audio, list(config.pairs), config.pair_key):
            if fault:
                lone = Source(files=members, drop_reason="pair_mismatch", message=fault.message)
                plan.sources.add(lone.name, lone)
                plan.findings.append(fault)
            else:
                recordings.audio.add(members[0].name, members[0])
                partners.add(members[0].name, Source(files=members))
    lists = sorted(files.names_in(plan.output.path("filelists")), key=len)
    typed = [
        plan.output.path(f"filelists/{at}") for at in lists if is_template(at, profile.template)
    ]
    homes = [root.path for root in roots if _has_own_lists(root.path, output)]
    # A first input keeps its bare names when a second is added. Its folder still names its speaker.
    bare = [own_prefix(root)[:-1] for root in roots if len(roots) > 1 and not root.prefix]
    plan.metadata = Metadata(
        transcripts=Transcripts(config.text, recordings, homes, typed),
        speakers=SpeakerNames(
            config.speaker,
            profile.speaker_names(),
            has_roles=bool(config.pairs),
            top_folder=next(iter(bare), None),
        ),
        text=config.text,
        cues=config.cues,
        chunk_mode=profile.chunk_mode,
    )
    for file in recordings.audio:
        if plan.is_mine(file.name):
            pair = partners.last(file.name)
            source = plan.metadata.attach(pair.files if pair else (file,))
            plan.sources.add(file.name, source, 1 + len(source.segments) // 2)
    plan.findings += plan.metadata.transcripts.findings
    if config.speaker.by == "folder" and not config.pairs:
        plan.findings += _inputs_as_speakers(roots, recordings.audio)
    if config.drop_list:
        _read_drop_list(config.drop_list, config.text.encoding, plan.drops)
    if not shard:
        for split, entries in config.split.assign.items():
            for entry in entries:
                _assign(plan, split, entry, settings)
    read_speaker_ids(plan.output.path(SPEAKERS))  # So that a broken one is refused before any work.
    return plan


def _inputs_as_speakers(roots: tuple[Root, ...], audio: Iterable[AudioRef]) -> Iterator[Finding]:
    """A warning for each input that counts as one speaker, though its audio is in several folders."""
    for root in (root for root in roots if root.prefix):
        below = (
            at.name.removeprefix(root.prefix) for at in audio if at.name.startswith(root.prefix)
        )
        folders = {name.partition("/")[0] for name in below if "/" in name}
        if len(folders) > 1:
            message = (
                f"With several inputs, all of this one is the speaker {root.prefix[:-1]}, though it "
                f"has the folders {some(sorted(folders))}."
            )
            fix = (
                "If those are speakers, set speaker.by: auto and speaker.pattern: '([^/]+)/[^/]+$'."
            )
            yield warning("speaker_id", root.path, message, fix)


def _has_own_lists(root: str, output: Output) -> bool:
    """Whether an input is a folder whose metadata.csv, if any, was not exported from this output."""
    record = ExportRecord(root)
    exported = record.is_from(output.root) and "metadata.csv" in dict(record.files)
    return os.path.isdir(root) and not exported


def _read_drop_list(path: str, encoding: str, drops: ClipMatcher) -> None:
    for number, line in read_names(path, encoding):
        name = line.replace("\t", "|").replace(";", "|").partition("|")[0].strip(' ",')
        if not name.startswith("#"):
            drops.add(Segment(audio=name, file=path, line=number))


def _assign(plan: Plan, split: str, entry: str, settings: Settings) -> None:
    before = len(plan.assigned)
    for path in _assigned_paths(plan, entry, settings):
        plan.assigned.add(path, split)
    if len(plan.assigned) == before:
        raise ConfigError(
            f"split.assign.{split} holds {entry!r}, which matches no source. Give a glob on names "
            f"such as {next(iter(plan.sources)).name!r}, or the path of a list."
        )


def _assigned_paths(plan: Plan, entry: str, settings: Settings) -> Iterator[str]:
    """The sources that an entry of `split.assign` names: by a glob, or in a list of any kind."""
    text = settings.config.text
    if not (os.path.isabs(entry) and os.path.isfile(entry)):
        matches = glob_test([entry])
        for source in plan.sources:
            if matches(source.name) or (
                settings.config.pairs and matches(source.name.partition("/")[2])
            ):
                yield source.path
        return
    try:
        names = [row.audio for row in read_list(entry, text.encoding) if isinstance(row, Segment)]
    except ConfigError:
        names = [name for _, name in read_names(entry, text.encoding)]
    matcher = PathMatcher((source.path for source in plan.sources), text.key)
    for name in names:
        yield from matcher.find(name, entry)[0]
