"""Turn the input files into sources, each with its texts, labels and way of cutting."""

from collections.abc import Iterable, Sequence

from audionorm.core.config.conditions import EXTRA, parse_condition
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.formatting import some
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Segment, Source
from audionorm.inputs import InputFiles, InputGroup, folder_prefix
from audionorm.metadata.clip_rows import read_drop_list
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.pairs import Pairs, join_roles
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.source_builder import SourceBuilder
from audionorm.metadata.source_filter import SourceFilter
from audionorm.metadata.speakers import MergedSpeakers, SpeakerNames
from audionorm.metadata.splits import NamedSplits, assign_splits


def attach_metadata(
    files: InputFiles,
    config: Config,
    targets: Sequence[TargetOptions],
    corrections: Iterable[Segment | Finding] = (),
) -> tuple[Table[Source], InputMetadata]:
    """The sources of a run or of its shard, by name, and what else the text files say.

    `targets` has one entry for each input, and `corrections` are the rows of corrections.jsonl.
    Raises ConfigError for a list or a setting that cannot be used.
    """
    metadata = InputMetadata()
    sources = Table(Source)
    folder_splits = _folder_splits(files.audio)
    pairs = join_roles(files, config) if config.pairs else Pairs(first_files=files)
    metadata.findings += pairs.findings
    for source in pairs.unmatched:
        sources.add(source.name, source)

    # Every list is read before any source is made, since a row may name a clip of another input.
    builders = []
    for group in files.groups:
        target = targets[min(group.roots)]
        speakers = _speaker_names(files, group, target)
        metadata.speakers |= dict.fromkeys(group.roots, speakers)
        shares_lists = bool(config.text.file) and group.config.text.file == config.text.file
        group_files = GroupFiles(pairs.first_files, group, shares_lists=shares_lists)
        builders.append(SourceBuilder(group_files, target, speakers, folder_splits, metadata))

    for row in corrections:
        if isinstance(row, Finding):
            metadata.findings.append(row)
        else:
            metadata.corrections.add(row)
    if config.drop_list:
        for row in read_drop_list(files.fs, config.drop_list, config.text.encoding):
            metadata.drops.add(row)

    merged_speakers = MergedSpeakers(() if config.pairs else files.roots)
    for builder in builders:
        source_filter = SourceFilter(
            builder.files.config,
            builder.speakers,
            metadata.has_clip_rows,
            any_typed_text=metadata.any_typed_text,
        )
        builder.read_subtitle_tracks()
        for file in builder.files.audio_in_shard():
            source = source_filter.apply(builder.build(pairs.files_of(file)))
            sources.add(source.name, source)
            merged_speakers.add(source, builder.speakers)
            metadata.any_aligned |= source.aligns
        if builder.expects_text():
            metadata.inputs_with_texts.update(builder.files.roots)

    if files.shard is None:  # These need every source, so they wait for the merge of the shards.
        metadata.findings += merged_speakers.findings()
        _require_filtered_columns(builders)
        metadata.assigned_splits = assign_splits(files, config, sources, metadata.inventory)
        for builder in builders:
            builder.report_unused_files()
    if not any(target.learns_voices for target in targets):
        _allow_several_voices(metadata)
    return sources, metadata


def read_metadata(
    files: InputFiles, audio: Sequence[AudioRef], *, needs_labels: bool
) -> tuple[Table[Source], InputMetadata]:
    """What the text files of one path say about some of its audio, for an audit.

    All times are taken and nothing is filtered, so no trainer's needs come into it.
    """
    (group,) = files.groups
    metadata = InputMetadata()
    builder = SourceBuilder(
        GroupFiles(files, group),
        TargetOptions(
            chunk_mode=lambda *, timed, text: timed or "none",
            needs_text=True,
            needs_labels=needs_labels,
        ),
        SpeakerNames(group.config.speaker),
        _folder_splits(audio),
        metadata,
        require_language_choice=False,
    )
    sources = Table(Source)
    for file in audio:
        source = builder.build((file,))
        sources.add(source.name, source)
    builder.report_unused_files()
    _allow_several_voices(metadata)
    return sources, metadata


def _allow_several_voices(metadata: InputMetadata) -> None:
    findings = metadata.findings
    findings[:] = [finding for finding in findings if finding.code != "several_voices"]


def _folder_splits(audio: Iterable[AudioRef]) -> NamedSplits:
    return NamedSplits({file.name.rpartition("/")[0] for file in audio})


def _speaker_names(files: InputFiles, group: InputGroup, target: TargetOptions) -> SpeakerNames:
    config = group.config
    prefix, top_folder = "", None
    if "input" in (config.origins.get("speaker.by"), config.origins.get("speaker.pattern")):
        # An input's own rule is about the paths under that input.
        (root,) = group.roots.values()
        prefix = root.prefix
        top_folder = folder_prefix(files.fs, root.path).removesuffix("/")
    elif len(files.roots) > 1:
        # A first input keeps its bare names when a second is added. Its folder names its speaker.
        bare_roots = [root for root in group.roots.values() if not root.prefix]
        if bare_roots:
            top_folder = folder_prefix(files.fs, bare_roots[0].path).removesuffix("/")
    return SpeakerNames(
        config.speaker,
        target.speaker_names,
        has_roles=bool(config.pairs),
        prefix=prefix,
        top_folder=top_folder,
        input_name=group.name,
        has_several_recordings=len(files.audio) > 1,
    )


def _require_filtered_columns(builders: Sequence[SourceBuilder]) -> None:
    """Refuse a condition of `filters.where` on a column that no source has."""
    columns = sorted({EXTRA + name for builder in builders for name in builder.extra_columns})
    for builder in builders:
        for condition in map(parse_condition, builder.files.config.filters.where):
            if not condition.field.startswith(EXTRA) or condition.field in columns:
                continue
            known = f"They have {some(columns, 12)}" if columns else "They have no other columns"
            raise ConfigError(
                f"filters.where names {condition.field}, which the input's lists lack. {known}."
            )
