"""LJSpeech's layout, and the two that derive from it."""

from collections.abc import Iterator

from audionorm.exporters.parts import Export, File, plain_text, text_file, wav_files
from audionorm.formatting import one_field


def ljspeech(export: Export) -> Iterator[File]:
    """LJSpeech's layout: unquoted, and with the text twice, since Coqui needs three columns."""
    rows = export.transcribed()
    yield from wav_files(rows, "wavs")
    yield text_file(
        "metadata.csv", (f"{row.id}|{plain_text(row)}|{plain_text(row)}" for row in rows)
    )


def piper(export: Export) -> Iterator[File]:
    """Piper's layout. It reads its list as CSV, so a field with quotes is quoted."""

    def quoted(field: str) -> str:
        return '"' + field.replace('"', '""') + '"' if '"' in field else field

    rows = export.transcribed()
    several = len({row.speaker for row in rows}) > 1
    fields = (
        [row.id, *([one_field(row.speaker or "unknown")] if several else []), plain_text(row)]
        for row in rows
    )
    yield from wav_files(rows, "wav")
    yield text_file("metadata.csv", ("|".join(map(quoted, row)) for row in fields))


def hifigan(export: Export) -> Iterator[File]:
    """HiFi-GAN's layout. It reads only the first field, and adds `.wav` to it."""
    splits = export.by_split()
    yield from wav_files(export.rows, "wavs")
    for split, name in (("train", "training"), ("val", "validation"), ("test", "test")):
        if split in splits or split != "test":
            yield text_file(
                f"{name}.txt", [f"{row.id}|{plain_text(row)}" for row in splits.get(split, ())]
            )
