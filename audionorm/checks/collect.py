"""Turn the paths of an audit into entries."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from audionorm.checks.entries import Collection, Entry
from audionorm.checks.vits_lists import collect_vits_list, split_named
from audionorm.errors import ConfigError
from audionorm.names import safe_name
from audionorm.pipeline.discover import Inventory, glob_test, is_audio, search
from audionorm.pipeline.on_disk import REPATH, check_surroundings, moved_from
from audionorm.pipeline.transcripts import Transcripts
from audionorm.profiles.facts import Line
from audionorm.profiles.settings import Settings
from audionorm.records import SPLITS, Finding, error, hardened
from audionorm.store.manifest import ManifestRows, missing_clip
from audionorm.store.output import Output
from audionorm.text.lists import read_list
from audionorm.text.matching import AUDIO_FOLDERS
from audionorm.work.job import InputFile

TABLES = (".csv", ".tsv", ".jsonl")
"""Lists that VITS does not read, and that are therefore read leniently."""


def is_list(path: str) -> bool:
    """Whether a path is a file, and no audio."""
    return os.path.isfile(path) and not is_audio(InputFile(os.path.basename(path), path, 0, 0))


def collect(paths: Sequence[str], settings: Settings) -> Collection:
    """Folders, audio files and lists. In the paired profile each path is a role's folder."""
    found, config = Collection(), settings.config
    if config.profile == "paired":
        if len(paths) < 2 or not all(map(os.path.isdir, paths)):
            raise ConfigError(
                "With the paired profile, give each role's folder, the mixture first."
            )
        names = [safe_name(os.path.basename(path)) for path in paths]
        plain = len(set(names)) == len(names) and all(
            name.isascii() and name[0].isalnum() for name in names
        )
        found.roles = names if plain else [f"role{at}" for at in range(1, len(paths) + 1)]
    for at, path in enumerate(paths):
        if not is_list(path):
            found.folders.append(path)
            _collect_folder(path, f"{found.roles[at]}/" if found.roles else "", settings, found)
            continue
        found.lists.append(path)
        if config.profile == "vits" and not path.lower().endswith(TABLES):
            collect_vits_list(path, config, found)
            found.findings += settings.profile.check_list(path.removesuffix(".cleaned"))
        else:
            _collect_table(path, settings, found)
    return found


def _collect_folder(root: str, role: str, settings: Settings, found: Collection) -> None:
    config, inventory = settings.config, Inventory()
    included, excluded = glob_test(config.include or ["*"]), glob_test(config.exclude)
    for file, audio in sorted(search(root)):
        if included(file.name) and not excluded(file.name):
            (inventory.audio if audio else inventory.skipped).append(file)
        elif audio:
            inventory.excluded.append(file.path)
    if settings.profile.loads_every_entry and os.path.isdir(root):
        inventory.audio = [file for file in inventory.audio if "/" not in file.name]
        audio_paths = {file.path for file in inventory.audio}.union(inventory.excluded)
        message = (
            "It is not audio, and the trainer loads every entry of the folder, often crashing "
            "only after an epoch."
        )
        for name in sorted(os.listdir(root)):
            if (path := os.path.join(root, name)) not in audio_paths:
                found.findings.append(
                    error("not_audio", path, message, "Move it out of the folder.")
                )
    transcripts = Transcripts(config, inventory, [root])
    for file in inventory.audio:
        row = transcripts.row_of(file)
        line = Line(file.path, None, row.text, config.text.cleaned) if row and row.text else None
        found.entries.append(
            Entry(file.path, file.size, role + file.name, "train", row and row.speaker, line)
        )
    found.findings += transcripts.findings if not role else ()


def _collect_table(path: str, settings: Settings, found: Collection) -> None:
    text, home = settings.config.text, os.path.dirname(path)
    folders = (home, *(os.path.join(home, name) for name in AUDIO_FOLDERS), os.getcwd())
    for row in read_list(path, text.encoding, text.columns):
        if isinstance(row, Finding):
            found.findings.append(hardened(row))
            continue
        places = (
            os.path.join(folder, row.path + end) for end in ("", ".wav") for folder in folders
        )
        if audio := next(map(os.path.abspath, filter(os.path.isfile, places)), None):
            line = Line(path, row.line, row.text, text.cleaned) if row.text else None
            found.entries.append(
                Entry(audio, os.path.getsize(audio), audio, split_named(path), row.speaker, line)
            )
        else:
            found.findings.append(
                error(
                    "missing",
                    path,
                    f"No audio matches {row.path}.",
                    "Mend the path, or remove the row.",
                    row.line,
                )
            )


def collect_output(
    output: Output, settings: Settings, description: Mapping[str, Any]
) -> Collection:
    """One of our own outputs, by way of the lists that its trainer reads, if it has any."""
    found, rows, config = Collection(), ManifestRows(output), settings.config
    if unfinished := output.incomplete():
        found.findings.append(unfinished)
    if was := moved_from(output, description):
        message = f"The output was moved, and its lists still hold paths under {was}."
        found.findings.append(error("missing", output.path("filelists"), message, REPATH))
    lists = [
        path for split in SPLITS if os.path.isfile(path := output.path(f"filelists/{split}.txt"))
    ]
    if config.profile == "vits" and lists:
        prefix = was or description.get("settings", {}).get("path_prefix") or output.root
        seen = f"{prefix}".rstrip("/\\") + "/"

        def locate(path: str) -> str:
            """The folder may have moved, or be written as the trainer's machine will see it."""
            return output.path(path.removeprefix(seen)) if path.startswith(seen) else path

        for path in lists:
            collect_vits_list(path, config, found, locate)
    else:
        for row in rows:
            for at, _ in row.files():
                path, name = output.path(at), at.partition("/")[2]
                if os.path.isfile(path):
                    line = Line(path, None, row.text, False) if row.text else None
                    found.entries.append(
                        Entry(path, os.path.getsize(path), name, row.split, row.speaker, line)
                    )
                else:
                    found.findings.append(missing_clip(path))
        found.roles = list(config.pairs)
    found.findings += [*check_surroundings(output, settings.profile, rows), *rows.findings]
    return found
