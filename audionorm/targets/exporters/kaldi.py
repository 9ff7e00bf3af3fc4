"""Kaldi's data folders."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from audionorm.core.findings import warning
from audionorm.core.formatting import one_field
from audionorm.core.ids import hashed_name
from audionorm.core.rows import ClipRow
from audionorm.metadata import source_as_speaker
from audionorm.targets.exporters.parts import Export, File, Rows, plain_text, text_file, wav_files

_RESERVED_WORDS = frozenset(("<s>", "</s>", "#0"))


def _speaker(row: ClipRow) -> str:
    """A speaker id of word characters. These sort after the `-` that follows, so s1 and s10 work."""
    name = row.speaker or source_as_speaker(row.id)
    return name if name.replace("_", "").isalnum() else hashed_name(name)


def _utterance(row: ClipRow) -> str:
    return f"{_speaker(row)}-{row.id}"


def _word(label: str) -> str:
    return "_".join(label.split())


def leave_out_reserved_words(export: Export) -> None:
    reasons = {}
    for row in export.rows:
        if words := _RESERVED_WORDS.intersection(plain_text(row).split()):
            message = f"Its text holds {min(words)}, which Kaldi keeps for itself. It was left out."
            path = export.output.path(row.path)
            export.findings.append(
                warning("symbols", path, message, "Remove it with text.replace.")
            )
            reasons[row.id] = "symbols"
    export.leave_out(reasons)


def _folder(export: Export, rows: Rows, prefix: str) -> Iterator[File]:
    """The files of one data folder. `rows` are sorted by utterance, as Kaldi demands of every file."""
    wavs = export.absolute("wavs/")
    files: dict[str, Iterable[str]] = {
        "wav.scp": (f"{_utterance(row)} {wavs}{row.id}.wav" for row in rows),
        "utt2spk": (f"{_utterance(row)} {_speaker(row)}" for row in rows),
    }
    if all(row.text for row in rows):
        files["text"] = (" ".join([_utterance(row), *plain_text(row).split()]) for row in rows)
    if all(row.labels for row in rows):
        files["utt2label"] = (" ".join([_utterance(row), *map(_word, row.labels)]) for row in rows)
    if all(row.caption for row in rows):
        files["utt2caption"] = (f"{_utterance(row)} {one_field(row.caption or '')}" for row in rows)
    if all(row.language for row in rows):
        files["utt2lang"] = (f"{_utterance(row)} {row.language}" for row in rows)
    renamed = {
        _speaker(row): one_field(row.speaker)
        for row in rows
        if row.speaker and row.speaker != _speaker(row)
    }
    if renamed:
        files["spk2name"] = sorted(f"{speaker} {name}" for speaker, name in renamed.items())
    files["spk2utt"] = (
        " ".join([speaker, *map(_utterance, spoken)]) for speaker, spoken in groupby(rows, _speaker)
    )
    return (text_file(prefix + name, lines) for name, lines in files.items())


def kaldi(export: Export) -> Iterator[File]:
    """One data folder or, if clips are held out, one for each split."""
    export.require_plain("Kaldi", sample_formats=("int16",))
    splits = export.rows.sorted_by(_utterance).by_split()
    holds_out = list(splits) != ["train"]
    folder = export.absolute(next(iter(splits))) if holds_out else export.folder
    options = (
        ["--no-feats"] if any(row.text for row in export.rows) else ["--no-feats", "--no-text"]
    )
    export.then_run("In a Kaldi recipe, run:", "utils/validate_data_dir.sh", *options, folder)
    yield from wav_files(export.rows, "wavs")
    for split, rows in splits.items():
        yield from _folder(export, rows, f"{split}/" if holds_out else "")
