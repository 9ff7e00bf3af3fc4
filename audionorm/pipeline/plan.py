"""The start of a run: find its files, and attach their metadata."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from audionorm.core.config.schema import Config, parse_shard
from audionorm.core.index import Table
from audionorm.core.records import Root, Source
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.dataset import Plan, find_edits, is_clip_list
from audionorm.inputs import InputFileSystem, InputGroup, discover
from audionorm.metadata import (
    ListFile,
    TargetOptions,
    UserScores,
    attach_metadata,
    list_holdout,
    read_corrections,
    read_manifests,
    read_scores,
)
from audionorm.store import CORRECTIONS, History, Output
from audionorm.targets import SAMPLE_TEXTS, Settings, Target, chunk_mode, with_windows

_SAMPLE_LETTERS = 1000


def make_plan(
    fs: InputFileSystem,
    settings: Settings,
    output: Output,
    roots: Sequence[Root],
    history: History,
) -> Plan:
    """Find the sources. Changes nothing, and raises ConfigError for all that is known in advance."""
    config = settings.config
    shard = parse_shard(config.shard) if config.shard else None
    groups = _input_groups(settings, roots, output)
    targets = [_target_options(settings.of_input(index).target) for index in range(len(roots))]

    files = discover(fs, groups, read_manifests, output=output.root, shard=shard)
    holdout = list_holdout(fs, config)
    edits = find_edits(output, settings.target)
    corrections = read_corrections(output.path(CORRECTIONS), config.text.encoding)
    sources, metadata = attach_metadata(
        files, _without_own_lists(settings, output), targets, [*corrections, *edits.corrections]
    )

    if settings.target.needs_text:
        _check_languages(sources, settings)
        sources = _with_windows(sources, settings)
    read_speaker_ids(output.path(SPEAKERS))  # So that a broken one is refused before any work.
    return Plan(
        output=output,
        history=history,
        files=files,
        sources=sources,
        metadata=metadata,
        holdout=holdout,
        edits=edits,
        scores=_user_scores(fs, config),
    )


def _user_scores(fs: InputFileSystem, config: Config) -> UserScores:
    if config.scores.file is None:
        return UserScores()
    return read_scores(ListFile(path=config.scores.file, fs=fs, encoding=config.text.encoding))


def _input_groups(settings: Settings, roots: Sequence[Root], output: Output) -> list[InputGroup]:
    """One group of the inputs that have no settings of their own, and one of each other input."""
    groups = []
    plain_roots = {index: root for index, root in enumerate(roots) if index not in settings.inputs}
    if plain_roots:
        config = _without_own_lists(settings, output)
        groups.append(InputGroup(config=config, roots=plain_roots))
    for index, entry in settings.inputs.items():
        config = _without_own_lists(entry, output)
        groups.append(InputGroup(config=config, roots={index: roots[index]}, name=entry.name))
    return groups


def _without_own_lists(settings: Settings, output: Output) -> Config:
    """A list of the output is no `text.file`: each run writes it again, after taking in its edits."""
    config = settings.config
    root = os.path.join(os.path.realpath(output.root), "")
    others = []
    for path in config.text.file:
        name = os.path.realpath(path).removeprefix(root).replace(os.sep, "/")
        if not is_clip_list(name, settings.target):
            others.append(path)
    return replace(config, text=replace(config.text, file=tuple(others)))


def _target_options(target: Target) -> TargetOptions:
    return TargetOptions(
        chunk_mode=partial(chunk_mode, target),
        needs_text=target.needs_text,
        needs_labels=target.needs_labels,
        takes_captions=target.takes_captions,
        learns_voices=target.learns_voices,
        speaker_names=target.speaker_names(),
    )


def _with_windows(sources: Table[Source], settings: Settings) -> Table[Source]:
    if not settings.target.packs_windows:
        return sources
    marked = Table(Source)
    for name, group in sources.groups():
        for source in group:
            marked.add(name, with_windows(settings.of_input(source.input).target, source))
    return marked


def _check_languages(sources: Table[Source], settings: Settings) -> None:
    """Rows that will be transcribed or aligned have their language detected, so they need none."""
    languages = Counter[str | None]()
    texts: list[str] = []
    for source in sources:
        if source.drop_reason:
            continue
        transcribes = settings.of_input(source.input).config.speech.transcribe
        for row in source.segments or [source.whole]:
            will_be_detected = source.aligns or (transcribes and not row.text)
            if row.language or not will_be_detected:
                languages[row.language] += 1
            if row.text and len(texts) < SAMPLE_TEXTS:
                texts.append(row.text[:_SAMPLE_LETTERS])
    settings.target.check_languages(languages, texts)
