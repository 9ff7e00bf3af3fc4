"""Kaldi's data folders."""

from collections.abc import Iterator
from itertools import groupby

from audionorm.exporters.parts import Export, File, plain_text, text_file, wav_files
from audionorm.formatting import one_field
from audionorm.ids import hashed_name
from audionorm.metadata.lists.kaldi import stand_in_speaker
from audionorm.rows import ClipRow


def _speaker(row: ClipRow) -> str:
    """A speaker id of word characters. These sort after the `-` that follows, so s1 and s10 work."""
    name = row.speaker or stand_in_speaker(row.id)
    return name if name.replace("_", "").isalnum() else hashed_name(name)


def _folder(export: Export, rows: list[ClipRow], at: str) -> Iterator[File]:
    utterances = sorted(
        (f"{_speaker(row)}-{row.id}", _speaker(row), row.id, plain_text(row)) for row in rows
    )
    yield text_file(
        f"{at}wav.scp",
        [f"{name} {export.absolute(f'wavs/{clip}.wav')}" for name, _, clip, _ in utterances],
    )
    yield text_file(f"{at}utt2spk", (f"{name} {speaker}" for name, speaker, _, _ in utterances))
    yield text_file(
        f"{at}text",
        (f"{name} {' '.join(text.split())}".rstrip() for name, _, _, text in utterances),
    )
    if all(row.language for row in rows):
        yield text_file(
            f"{at}utt2lang", sorted(f"{_speaker(row)}-{row.id} {row.language}" for row in rows)
        )
    if names := {
        _speaker(row): one_field(row.speaker)
        for row in rows
        if row.speaker and row.speaker != _speaker(row)
    }:
        yield text_file(f"{at}spk2name", sorted(f"{key} {name}" for key, name in names.items()))
    speakers = groupby(utterances, key=lambda utterance: utterance[1])
    yield text_file(
        f"{at}spk2utt",
        (" ".join([speaker, *(each[0] for each in own)]) for speaker, own in speakers),
    )


def kaldi(export: Export) -> Iterator[File]:
    """All clips at the top, and a folder for each split if there are several."""
    export.require_plain("Kaldi", int16=True)
    export.then_run(
        "In a Kaldi recipe, run:", "utils/validate_data_dir.sh", "--no-feats", export.folder
    )
    yield from wav_files(export.rows, "wavs")
    yield from _folder(export, export.rows, "")
    splits = export.by_split()
    if len(splits) > 1:
        for split, rows in splits.items():
            yield from _folder(export, rows, f"{split}/")
