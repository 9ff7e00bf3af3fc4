"""Everything that a run knows from names and text files alone. Making a plan changes nothing."""

import dataclasses
import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from audionorm.core.config.conditions import EXTRA
from audionorm.core.config.schema import parse_shard
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.formatting import some
from audionorm.core.ids import raw_bytes, shard_of
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Root, Segment, Source, SubtitleTracks
from audionorm.dataset.list_edits import ListEdits, clip_lists, key_of, open_own_list
from audionorm.inputs import (
    InputFiles,
    InputFileSystem,
    folder_prefix,
    pair_up,
    require_audio,
    require_inputs,
)
from audionorm.metadata import (
    SPEAKERS,
    ClipMatcher,
    MergedSpeakers,
    Metadata,
    NamedSplits,
    Scope,
    Shared,
    SpeakerNames,
    append_corrections,
    assigned_paths,
    list_holdout,
    list_inputs,
    read_corrections,
    read_speaker_ids,
    report_leftovers,
    shared_prefixes,
)
from audionorm.store import CORRECTIONS, History, Output
from audionorm.targets import SAMPLE_TEXTS, Profile, Settings, recorded_settings

ReadTracks = Callable[[Sequence[AudioRef], int | str], Mapping[str, SubtitleTracks]]
"""Reads the subtitles inside some videos, given the audio track. Workers do that."""


@dataclass(kw_only=True)
class Plan:
    """A run's output, input files and sources. A shard's plan holds only its own sources."""

    fs: InputFileSystem
    output: Output
    roots: tuple[Root, ...]
    history: History
    shard: tuple[int, int] | None
    edits: ListEdits
    inputs: InputFiles = field(default_factory=InputFiles)
    shared: Shared = field(default_factory=Shared)
    metadata: dict[int, Metadata] = field(default_factory=dict)
    """By the position of an input."""

    holdout: Table[AudioRef] = field(default_factory=lambda: Table(AudioRef))
    sources: Table[Source] = field(default_factory=lambda: Table(Source))
    drops: ClipMatcher = field(default_factory=ClipMatcher)
    new_corrections: list[Segment] = field(default_factory=list)
    assigned: Table[str] = field(default_factory=lambda: Table(str))
    """The splits that `split.assign` gives each source, by its path. The first counts."""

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
        matchers = [self.shared.clip_rows, self.shared.corrections, self.drops]
        if any(matcher.rows for matcher in matchers):
            present = (file.name for file in chain(self.inputs.audio, self.inputs.excluded))
            shared = shared_prefixes(chain(present, earlier_names))
            for matcher in matchers:
                matcher.shared_prefixes = shared

    def has_gone(self, name: str) -> bool:
        """Whether an input file is not in this run, and not in the input either."""
        roots = [root for root in self.roots if name.startswith(root.prefix)]
        paths = (
            os.path.join(self.fs.home(root.path), name.removeprefix(root.prefix)) for root in roots
        )
        return name not in self.inputs.audio and not any(map(self.fs.exists, paths))

    def save_edits(self, scratch: Callable[[], str]) -> None:
        """Add the edits of our lists to corrections.jsonl. The output must be locked."""
        if self.new_corrections:
            append_corrections(self.output.path(CORRECTIONS), self.new_corrections, scratch())
        self.edits.remember(scratch)


def make_plan(
    fs: InputFileSystem,
    settings: Settings,
    output: Output,
    roots: tuple[Root, ...],
    history: History,
    read_tracks: ReadTracks,
) -> Plan:
    """Find the sources. Raises ConfigError for everything that can be known in advance."""
    config = settings.config
    shard = parse_shard(config.shard) if config.shard else None
    require_inputs(fs, roots, output.root)
    edits = ListEdits(output, _profile_of_lists(output, settings))
    plan = Plan(fs=fs, output=output, roots=roots, history=history, shard=shard, edits=edits)
    scopes = _scopes(fs, settings, roots, plan.inputs)
    list_inputs(scopes, output.root, bool if config.pairs else plan.is_mine)
    require_audio(plan.inputs, roots, config.input_list)
    plan.holdout, partners = list_holdout(fs, config), Table(Source)
    if config.pairs:
        scopes[0].files = _pair(plan, settings, partners)
    plan.shared.folder_splits = NamedSplits(
        {file.name.rpartition("/")[0] for file in plan.inputs.audio}
    )
    for scope in scopes:
        metadata = _read_metadata(plan, scope, settings.of_input(min(scope.roots)))
        plan.metadata |= dict.fromkeys(scope.roots, metadata)
    _read_rows_for_clips(plan, settings)
    speakers = MergedSpeakers(() if config.pairs else roots)
    for scope in scopes:
        _add_sources(plan, plan.metadata[min(scope.roots)], partners, speakers, read_tracks)
    if settings.profile.needs_text:
        _check_languages(plan, settings)
    if not shard:
        plan.shared.findings += speakers.findings()
        _check_whole_input(plan, settings, [plan.metadata[min(scope.roots)] for scope in scopes])
    read_speaker_ids(output.path(SPEAKERS))  # So that a broken one is refused before any work.
    return plan


def _profile_of_lists(output: Output, settings: Settings) -> Profile:
    """The profile that wrote an output's lists. Another would misread their edits."""
    info = output.info()
    if info and info.profile not in (None, settings.config.profile):
        with suppress(ConfigError):  # This run replaces a damaged dataset.json.
            return recorded_settings(info).profile
    return settings.profile


def _check_languages(plan: Plan, settings: Settings) -> None:
    """Rows that will be transcribed or aligned have their language detected, so they need none."""
    languages, texts = Counter[str | None](), list[str]()
    for source in plan.sources:
        will_be_heard = plan.metadata[source.input].config.speech.transcribe
        for row in () if source.drop_reason else source.segments or (source.whole,):
            if row.language or not (source.aligns or (will_be_heard and not row.text)):
                languages[row.language] += 1
            if row.text and len(texts) < SAMPLE_TEXTS:
                texts.append(row.text[:1000])
    settings.profile.check_languages(languages, texts)


def _scopes(
    fs: InputFileSystem, settings: Settings, roots: Sequence[Root], files: InputFiles
) -> list[Scope]:
    """One for the inputs that have no settings of their own, and one for each of the others."""
    plain = {at: root for at, root in enumerate(roots) if at not in settings.inputs}
    scopes = [Scope(fs=fs, config=settings.config, roots=plain, files=files)] if plain else []
    for at, own in settings.inputs.items():
        scopes.append(
            Scope(fs=fs, config=own.config, roots={at: roots[at]}, files=files, name=own.name)
        )
    for scope in scopes:
        scope.shares_lists = (
            bool(scope.config.text.file) and scope.config.text.file == settings.config.text.file
        )
    return scopes


def _pair(plan: Plan, settings: Settings, partners: Table[Source]) -> InputFiles:
    """Join the roles. Returns the files with only the first of each whole set, which has the text."""
    recordings, config = dataclasses.replace(plan.inputs, audio=Table(AudioRef)), settings.config
    globs, paths = [root.pattern for root in plan.roots], Table(int)
    for file in plan.inputs.audio if any(globs) else ():
        if (other := paths.last(file.path)) is not None:
            roles = " and ".join(list(config.pairs)[at] for at in (other, file.input))
            raise ConfigError(f"{file.path} matches the roles {roles}. Narrow their globs.")
        paths.add(file.path, file.input)
    for members, fault in pair_up(plan.inputs.audio, list(config.pairs), config.pair_key, globs):
        if fault:
            lone = Source(files=members, drop_reason="pair_mismatch", message=fault.message)
            plan.sources.add(lone.name, lone)
            plan.shared.findings.append(fault)
        else:
            recordings.audio.add(members[0].name, members[0])
            partners.add(members[0].name, Source(files=members))
    return recordings


def _read_metadata(plan: Plan, scope: Scope, settings: Settings) -> Metadata:
    config, profile, root = settings.config, settings.profile, scope.roots[min(scope.roots)]
    # A first input keeps its bare names when a second is added. Its folder still names its speaker.
    bare = (
        folder_prefix(plan.fs, at.path)[:-1]
        for at in scope.roots.values()
        if len(plan.roots) > 1 and not at.prefix
    )
    names = partial(
        SpeakerNames,
        config.speaker,
        profile.speaker_names(),
        has_roles=bool(config.pairs),
        input_name=scope.name,
    )
    if "input" in (
        config.origins.get("speaker.by"),
        config.origins.get("speaker.pattern"),
    ):  # These are about paths under the input.
        speakers = names(prefix=root.prefix, top_folder=folder_prefix(plan.fs, root.path)[:-1])
    else:
        speakers = names(top_folder=next(bare, None))
    inputs = [root.path for root in plan.roots]
    return Metadata(
        scope, plan.shared, speakers, profile.chunk_mode, inputs, takes_subtitles=profile.needs_text
    )


def _read_rows_for_clips(plan: Plan, settings: Settings) -> None:
    """Read the forms for texts, the corrections with the edits that will join them, and the drop list."""
    config, shared, recorded = settings.config, plan.shared, set()
    for name, split in clip_lists(plan.output, settings.profile).items():
        if split is None and (path := plan.output.path(name)) not in config.text.file:
            _read_form(path, config.text.encoding, shared)
    for row in read_corrections(plan.output.path(CORRECTIONS), config.text.encoding):
        if isinstance(row, Finding):
            shared.findings.append(row)
        else:
            shared.corrections.add(row)
            recorded.add(key_of(row))
    plan.new_corrections = list(plan.edits.corrections(recorded))
    for row in plan.new_corrections:
        shared.corrections.add(row)
    for number, line in (
        plan.fs.read_names(config.drop_list, config.text.encoding) if config.drop_list else ()
    ):
        name = line.replace("\t", "|").replace(";", "|").partition("|")[0].strip(' ",')
        if not name.startswith("#"):
            plan.drops.add(Segment(audio=name, file=str(config.drop_list), line=number))


def _read_form(path: str, encoding: str, shared: Shared) -> None:
    try:
        for row in open_own_list(path, encoding):
            if isinstance(row, Finding):
                shared.findings.append(row)
            elif row.text:
                shared.clip_rows.add(row)
    except ConfigError as cause:
        shared.inventory.unusable(path, cause)


def _add_sources(
    plan: Plan,
    metadata: Metadata,
    partners: Table[Source],
    speakers: MergedSpeakers,
    read_tracks: ReadTracks,
) -> None:
    scope = metadata.scope
    mine = partial(filter, lambda file: plan.is_mine(file.name))
    if videos := [
        file for file in mine(scope.own(scope.files.audio)) if metadata.texts.wants_tracks(file)
    ]:
        metadata.texts.beside.tracks = read_tracks(videos, scope.config.track)
    for file in mine(scope.own(scope.files.audio)):
        pair = partners.last(file.name)
        source = metadata.attach(pair.files if pair else (file,))
        plan.sources.add(file.name, source, 1 + len(source.segments) // 2)
        speakers.add(source, metadata.speakers)


def _check_whole_input(plan: Plan, settings: Settings, scopes: Sequence[Metadata]) -> None:
    """The steps that need every source, and so are left to the merge of shards."""
    columns = sorted({EXTRA + name for metadata in scopes for name in metadata.columns})
    for metadata in scopes:
        for condition in metadata.conditions:
            if condition.field.startswith(EXTRA) and condition.field not in columns:
                known = (
                    f"They have {some(columns, 12)}" if columns else "They have no other columns"
                )
                raise ConfigError(
                    f"filters.where names {condition.field}, which the input's lists lack. {known}."
                )
    # An input's own entries come first, and are about that input alone.
    for at, own in [*settings.inputs.items(), (None, settings)]:
        assign = own.config.split.assign
        for split, entries in (
            assign.items() if at is None or assign != settings.config.split.assign else ()
        ):
            for entry in entries:
                files = [source.files[0] for source in plan.sources if at in (None, source.input)]
                prefix = "" if at is None else plan.roots[at].prefix
                for path in assigned_paths(plan.fs, split, entry, files, own.config, prefix):
                    plan.assigned.add(path, split)
                plan.shared.inventory.pass_over(entry)
    for metadata in scopes:
        for path in filter(None, (metadata.config.input_list, metadata.config.drop_list)):
            plan.shared.inventory.pass_over(path)
        report_leftovers(
            metadata.scope, metadata.reader, plan.shared.inventory, partial(_lacks_text, plan)
        )


def _lacks_text(plan: Plan, name: str) -> bool:
    source = plan.sources.last(name)
    is_wanted = source is not None and source.drop_reason in (None, "no_text", "no_cue")
    return source is not None and is_wanted and not (source.segments or source.whole.text)
