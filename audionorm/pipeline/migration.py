"""Read what release 1 left in an output: its journal rows, and its shards' settings.

Its rows were arrays, under a hash of all the settings that shaped audio. To translate that hash,
it is worked out again for the current settings and for those in dataset.json. A row that matches
neither keeps its hash, so its clips are known as ours, and are made anew.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from audionorm.audio import Recipe
from audionorm.core.config.convert import flatten
from audionorm.core.errors import ConfigError
from audionorm.core.records import AudioInfo, Clip, ClipFile, Failure, SourceResult
from audionorm.store import DatasetInfo, Output
from audionorm.targets import (
    Settings,
    all_setting_types,
    load_settings,
    recorded_settings,
)

_AUDIO_SETTINGS = ("track", "downmix", "trim", "loudness", "decoder")
_HASHED_CHUNK_OPTIONS = (
    "length",
    "overlap",
    "tail",
    "shortest",
    "longest",
    "multiple_of",
    "margin",
    "pause",
)
_HASHED_LEVEL_OPTIONS = ("lufs", "peak_db", "scope", "max_gain_db")
_FINGERPRINT_DIGITS = 24


class _Clip(msgspec.Struct, array_like=True):
    id: str
    paths: list[str]
    sha256s: list[str]
    sizes: list[int]
    start: int
    end: int
    pad: int
    gain_db: float
    peak_db: float
    rms_db: float
    flags: tuple[str, ...]
    cue: int | None


class _File(msgspec.Struct, array_like=True):
    reason: str | None
    message: str | None
    codec: str | None
    decoder: str | None
    downmix: str | None
    rate: int | None
    channels: int | None
    frames: int | None
    samples: int | None
    flags: tuple[str, ...]


class _Row(msgspec.Struct):
    key: str
    recipe: str
    stamp: str
    resampler: str
    files: list[_File]
    unused: dict[str, int]
    fingerprint: str | None
    clips: list[_Clip]
    partners: tuple[str, ...]


class RowUpgrader:
    """A function from one of release 1's journal lines to today's result. It raises ValueError."""

    def __init__(self, settings: Settings, output: Output) -> None:
        self._settings = settings
        self._output = output

    def __call__(self, line: bytes) -> SourceResult:
        row = msgspec.json.decode(line, type=_Row)
        result = SourceResult(
            source=row.key,
            partners=row.partners,
            version=row.stamp,
            recipe=self._recipe_id(row.recipe),
            resampler=row.resampler,
        )
        for role, file in enumerate(row.files):
            if file.reason:
                failure = Failure(reason=file.reason, message=file.message or "", role=role)
                return replace(result, failure=failure)
        infos = tuple(_info(row, role) for role in range(len(row.files)))
        return replace(result, infos=infos, clips=tuple(map(_clip, row.clips)), unused=row.unused)

    def _recipe_id(self, old_id: str) -> str:
        """Today's id for `DIGEST:MODE`. The mode `cues` was followed by a hash of the cues' times."""
        old_digest, _, mode = old_id.partition(":")
        recipe = self._recipes_by_old_digest.get(old_digest)
        if recipe is None:
            return old_id
        if mode.startswith("cues"):
            return recipe.digest("cues") + mode.removeprefix("cues")
        return recipe.digest(mode)

    @cached_property
    def _recipes_by_old_digest(self) -> dict[str, Recipe]:
        candidates = [self._settings]
        with suppress(ConfigError):
            candidates.append(recorded_settings(self._output.info(), also=_AUDIO_SETTINGS))
        recipes = {}
        for settings in candidates:
            chunk = replace(settings.recipe.chunk, at_sentences=False)
            for resampler in ("soxr", "torchaudio"):
                recipe = replace(settings.recipe, resampler=resampler, chunk=chunk)
                recipes[_old_digest(recipe, list(settings.config.pairs))] = recipe
        return recipes


def _old_digest(recipe: Recipe, roles: list[str]) -> str:
    values = [
        recipe.output.sample_rate,
        recipe.output.container,
        recipe.decode.track,
        recipe.downmix,
        [getattr(recipe.chunk, name) for name in _HASHED_CHUNK_OPTIONS],
        recipe.chunk.trim,
        {name: getattr(recipe.level, name) for name in _HASHED_LEVEL_OPTIONS},
        recipe.level.min_peak_db,
        recipe.decode.decoder,
        recipe.resampler,
        roles,
    ]
    return hashlib.sha256(msgspec.json.encode([1, values])).hexdigest()[:16]


def _info(row: _Row, role: int) -> AudioInfo:
    file = row.files[role]
    if not (file.codec and file.rate and file.channels and file.frames and row.fingerprint):
        raise ValueError("the row is incomplete")
    return AudioInfo(
        codec=file.codec,
        decoder=file.decoder,
        sample_rate=file.rate,
        channels=file.channels,
        num_frames=file.frames,
        exact=True,
        flags=file.flags,
        damage=file.message,
        downmix=file.downmix,
        fingerprint=row.fingerprint[_FINGERPRINT_DIGITS * role :][:_FINGERPRINT_DIGITS],
    )


def _clip(old: _Clip) -> Clip:
    files = zip(old.paths, old.sha256s, old.sizes, strict=True)
    return Clip(
        id=old.id,
        start=old.start,
        end=old.end,
        pad=old.pad,
        files=tuple(ClipFile(path=path, sha256=sha256, size=size) for path, sha256, size in files),
        gain_db=old.gain_db,
        peak_db=old.peak_db,
        rms_db=old.rms_db,
        flags=old.flags,
        segment=old.cue,
    )


def shard_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A shard's settings. Release 1 wrapped an entry such as `pairs.noisy` in a mapping."""
    plain = dict(settings)
    for key, value in settings.items():
        if isinstance(value, dict) and len(value) == 1 and key.endswith(f".{next(iter(value))}"):
            (plain[key],) = value.values()
    return plain


def asked_settings(info: DatasetInfo) -> dict[str, Any]:
    """What the user had set. Release 1 recorded only all settings, so those that are not defaults count."""
    if info.asked is not None:
        return info.asked
    profile = info.settings["profile"]
    types = all_setting_types(profile)
    recorded = flatten(info.settings, types)
    defaults = flatten(load_settings({"profile": profile}).describe(), types)
    changed = {key: value for key, value in recorded.items() if value != defaults.get(key)}
    return changed | {"profile": profile, "prune": False, "shard": None, "scheduler": None}
