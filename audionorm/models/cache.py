"""The results that models have given, by model, options and input."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic

import msgspec

from audionorm.audio import decoder_id
from audionorm.core import files
from audionorm.core.extras import installed_version
from audionorm.core.index import Table
from audionorm.core.record import Record, changed_fields
from audionorm.core.records import AudioRef
from audionorm.models.cache_files import read_rows
from audionorm.models.file_hash import FileHasher, hash_file, input_to_hash
from audionorm.models.migration import Release2Results
from audionorm.models.model import Model, ModelInput, ReadOptions, Result
from audionorm.models.weights import hub_commit, weight_files
from audionorm.store import Output

_HASHER = FileHasher()


class _Row(Record, Generic[Result], frozen=True):
    key: str
    result: Result
    version: str | None = None
    """The version of the weights that gave it."""

    @property
    def weight(self) -> float:
        return self.result.weight


@lru_cache(maxsize=64)
def _describe(model: Model[Any], read_options: ReadOptions) -> str:
    """Options at their defaults are left out, so a new option keeps the cache valid."""
    return repr((model.revision, changed_fields(model), changed_fields(read_options)))


class ResultCache:
    """Results by model and input. With an `output`, they are kept there for later runs.

    A result counts if the model's weights are those that gave it, or are not on this machine.
    Each model has a folder of JSONL files, which is read on first use. Each run appends to a file of
    its own, so shards never share one.
    """

    def __init__(self, output: Output | None = None) -> None:
        self.has_kept_its_audio: Callable[[AudioRef], bool] = lambda file: False
        """Whether an input file is proven to hold what it held before files had stamps."""

        self._folder = output.private("models") if output else None
        self._migrated = Release2Results(output) if output else None
        self._file_name = f"{time.time_ns():x}-{files.unique()}.jsonl"
        self._tables: dict[str, Table[Any]] = {}
        self._unsaved = defaultdict[str, list[_Row[Any]]](list)
        self._versions: dict[Model[Any], str | None] = {}

    def needs_hash(self, model_input: ModelInput) -> bool:
        """Whether an input is a whole file whose bytes must be hashed before it has a key."""
        return self._content_id(model_input) is None

    def key(self, model: Model[Any], model_input: ModelInput) -> str:
        """A hash of everything that decides a result, but for the model's name and weights."""
        known = model_input.segmentation and changed_fields(model_input.segmentation)
        parts = (
            _describe(model, model_input.read_options),
            self._content_id(model_input) or input_to_hash(model_input.file).content_id,
            model_input.span_ms,
            model_input.language,
            model_input.text,
            known,
            model_input.pauses_ms,
            model_input.cues,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def get(self, model: Model[Result], model_input: ModelInput) -> Result | None:
        rows: list[_Row[Result]] = self._table(model).get(self.key(model, model_input))
        version = self._version(model)
        for row in reversed(rows):
            if version in (None, row.version):
                return row.result
        if not self._migrated:
            return None
        result: Result | None = self._migrated.get(
            model, model_input, version, self.has_kept_its_audio
        )
        return result

    def add(self, model: Model[Result], results: Sequence[tuple[ModelInput, Result]]) -> None:
        # A model that was not on this machine has been downloaded by now.
        self._hold(model, results, self._version(model) or self._find_version(model))
        self.save()

    def save(self) -> None:
        """Write what is new into the output. Looking results up never does."""
        while self._folder and self._unsaved:
            name, rows = self._unsaved.popitem()
            os.makedirs(os.path.join(self._folder, name), exist_ok=True)
            with open(os.path.join(self._folder, name, self._file_name), "ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(rows))
        if self._migrated:
            self._migrated.save()

    def _hold(
        self,
        model: Model[Result],
        results: Sequence[tuple[ModelInput, Result]],
        version: str | None,
    ) -> None:
        for model_input, result in results:
            row = _Row(self.key(model, model_input), result, version)
            self._table(model).add(row.key, row)
            if self._folder:
                self._unsaved[model.name].append(row)

    def _content_id(self, model_input: ModelInput) -> str | None:
        file = model_input.file
        if model_input.content_id:
            return model_input.content_id
        if not self._folder:
            return file.path
        if not file.stamp:
            return f"{decoder_id(None)} {file.name or file.path} {file.version}"
        file_hash = self.get(_HASHER, input_to_hash(file))
        return f"{decoder_id(None)} {file_hash.sha256}" if file_hash else None

    def _version(self, model: Model[Any]) -> str | None:
        """The version at the model's first use, so that one run sees one set of results."""
        if model not in self._versions:
            self._versions[model] = self._find_version(model) if self._folder else None
        return self._versions[model]

    def _find_version(self, model: Model[Any]) -> str | None:
        if not (self._folder and model.is_neural):
            return None
        if model.weights_package:
            return installed_version(model.weights_package)
        if weights := weight_files(model.checkpoint):
            hashes = [(os.path.basename(file.path), self._hash_now(file)) for file in weights]
            return hashlib.sha256(ascii(hashes).encode()).hexdigest()[:16]
        return hub_commit(model.checkpoint) if model.checkpoint else None

    def _hash_now(self, file: AudioRef) -> str | None:
        model_input = input_to_hash(file)
        file_hash = self.get(_HASHER, model_input)
        if file_hash is None and (file_hash := hash_file(file)):
            self._hold(_HASHER, [(model_input, file_hash)], None)
        return file_hash.sha256 if file_hash else None

    def _table(self, model: Model[Any]) -> Table[Any]:
        if model.name not in self._tables:
            row_type = _Row[model.result_type]  # type: ignore[name-defined]
            table = self._tables[model.name] = Table(row_type)
            if self._folder:
                for row in read_rows(os.path.join(self._folder, model.name), row_type):
                    table.add(row.key, row)
        return self._tables[model.name]
