"""Check the lists in an output as their trainer will read them. The user may have edited them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from audionorm.audio import DecodeOptions, inspect_file
from audionorm.core import files
from audionorm.core.findings import Finding, as_error, error, failure_finding
from audionorm.core.formatting import count
from audionorm.core.ids import as_text
from audionorm.core.index import Table
from audionorm.core.languages import language_code
from audionorm.core.records import Failure, Segment
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.inputs import local_file
from audionorm.store import REMAKE, DatasetInfo, Filelists, Output
from audionorm.targets.profiles.base import Profile, is_template
from audionorm.targets.profiles.stats import DatasetStats

REPATH = "Run `audionorm normalize` with this output, which writes them again without decoding."
_CARRY_OVER = "Rename the .new list over it. Your edits are kept in corrections.jsonl."


def moved_from(output: Output, info: DatasetInfo | None) -> str | None:
    """Where the lists say that the output is, if that is no longer so."""
    was = info.written_at if info and not info.path_prefix else None
    lists = set(files.names_in(output.path("filelists"))) - {"speakers.json", "speakers"}
    if not was or not lists:
        return None
    return None if as_text(os.path.realpath(was)) == as_text(os.path.realpath(output.root)) else was


def check_place(output: Output, info: DatasetInfo | None) -> Iterator[Finding]:
    if was := moved_from(output, info):
        message = f"The output was moved, and its lists still hold paths under {was}."
        yield error("missing", output.path("filelists"), message, REPATH)


def locator(output: Output, prefix: object) -> Callable[[str], str]:
    """A function from a path in a list, which starts with `prefix`, to the path on this machine."""
    seen = f"{prefix or output.root}".replace(os.sep, "/").rstrip("/\\") + "/"

    def locate(path: str) -> str:
        slashed = path.replace(os.sep, "/")
        return output.path(slashed.removeprefix(seen)) if slashed.startswith(seen) else path

    return locate


def check_lists(
    output: Output,
    profile: Profile,
    rows: Iterable[ClipRow],
    stats: DatasetStats,
    locate: Callable[[str], str],
    *,
    always: bool = False,
) -> tuple[list[Finding], DatasetStats]:
    """The errors in the lists, and the counts of what they hold. `stats` are the manifest's.

    Lists that were just written, and not edited since, are read only with `always`.
    """
    findings, edited = [], Filelists(output).names()
    for name in edited:
        needed = not is_template(name.removeprefix("filelists/"), profile.template)
        if needed and not os.path.isfile(output.path(name)):
            findings.append(
                error("missing", output.path(name), "The trainer needs this file.", REMAKE)
            )
    names = {split: f"filelists/{profile.name_of_list(split)}" for split in SPLITS}
    names = {split: name for split, name in names.items() if os.path.isfile(output.path(name))}
    any_edited = any(edited.get(name) for name in names.values())
    if not (any_edited or (always and names)):
        return findings, stats
    clips = Table(ClipRow)
    for clip_row in rows:
        clips.add(_key(output.path(clip_row.path)), clip_row)
    for name, clip_row in profile.linked_clips(rows, stats):
        clips.add(_key(output.path(f"filelists/{name}")), clip_row)
    listed, splits = profile.new_stats(output.root), Table(str)
    listed.speaker_ids = stats.speaker_ids
    for split, name in names.items():
        path = output.path(name)
        contents = profile.read_list(path, locate, stats)
        faults = [finding for finding in contents.findings if finding.code != "missing"]
        if edited.get(name):
            faults += _check_absent(path, contents.absent, profile)
        if edited.get(name) and profile.numbers_speakers:
            faults += _check_speakers(contents.rows, clips, stats.speaker_ids)
        for row in contents.rows:
            clip = clips.last(_key(row.audio))
            num_samples = clip.num_samples if clip else _check_foreign(row.audio, profile, faults)
            faults += _check_text(row, num_samples, profile)
            language = language_code(row.language) or (clip.language if clip else None)
            size = os.path.getsize(row.audio)
            listed.add(split, size, num_samples, row.speaker, row.text, language)
            audio = clip.sha256 if clip else row.audio
            if (other := splits.last(audio)) is None:
                splits.add(audio, other := split)
            if other != split and any(edited.get(names[each]) for each in (other, split)):
                message = f"{row.audio} is in the {other} list too, so scores will look too good."
                faults.append(error("leakage", path, message, "Keep it in one list.", row.line))
        if edited.get(name) and not Filelists(output).is_current(
            name
        ):  # It may be another profile's.
            faults = [replace(f, fix=_CARRY_OVER) if f.code == "bad_row" else f for f in faults]
        findings += [finding for finding in faults if finding.severity == "error"]
    if not any_edited:
        return findings, stats
    if not findings and not listed.splits["train"]:
        message = "The training list has no rows."
        findings.append(error("no_clips", output.path("filelists"), message, _CARRY_OVER))
    elif not findings:
        findings += [
            finding for finding in profile.check_set(listed) if finding.severity == "error"
        ]
    return findings, listed


def _key(path: str) -> str:
    """A path with its name first. Lists are in that order, so a table on disk is read in order."""
    return f"{os.path.basename(path)}\0{path}"


def _check_absent(path: str, rows: Iterable[Segment], profile: Profile) -> Iterator[Finding]:
    """A clip is gone when its edited text made it unusable, and then that is the fault to name."""
    gone = []
    for row in rows:
        faults = [each for each in _check_text(row, None, profile) if each.severity == "error"]
        yield from faults
        gone += [] if faults else [row.audio]
    if gone:
        message = f"This edited list names {count(len(gone), 'missing clip')}, such as {gone[0]}."
        yield error("missing", path, message, _CARRY_OVER)


def _check_speakers(
    rows: Iterable[Segment], clips: Table[ClipRow], ids: Mapping[str, int]
) -> Iterator[Finding]:
    """Find speakers who have another id in all their rows. To change a few rows is the user's right."""
    first_rows, with_own_id = dict[str, Segment](), set[str]()
    for row in rows:
        if (
            row.speaker is not None
            and (clip := clips.last(_key(row.audio)))
            and clip.speaker in ids
        ):
            first_rows.setdefault(name := str(clip.speaker), row)
            if row.speaker == str(ids[name]):
                with_own_id.add(name)
    for name, row in first_rows.items():
        if name not in with_own_id:
            message = f"This list gives {name} the id {row.speaker}, and speakers.json {ids[name]}."
            yield error("speaker_id", row.file, message, _CARRY_OVER, row.line)


def _check_text(row: Segment, num_samples: int | None, profile: Profile) -> Iterator[Finding]:
    if row.text == "":
        message = "The row has no text, so the trainer drops it with no warning."
        yield error("no_text", row.file, message, "Add the text, or remove the row.", row.line)
    elif row.text:
        yield from profile.check_text(row, num_samples)


def _check_foreign(path: str, profile: Profile, findings: list[Finding]) -> int:
    """Check a file that the user has added to a list. Returns its length."""
    file, rate = local_file(path, path), profile.config.sample_rate
    info = inspect_file(file, DecodeOptions(), quick=False)
    if isinstance(info, Failure):
        findings.append(as_error(failure_finding(path, info)))
        return 0
    findings += profile.check_audio(file, info)
    if info.sample_rate != rate and not profile.config.keeps_rate:
        message = f"Its rate is {info.sample_rate} Hz, not {rate}, and an edited list names it."
        findings.append(
            error("sample_rate", path, message, "Add it to the input, not to the list.")
        )
    return info.num_frames
