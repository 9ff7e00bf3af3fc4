"""The results that models have given, by model, options and input."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Generic

import msgspec

from audionorm.core import files
from audionorm.core.index import Table
from audionorm.core.records import Record, changed_fields
from audionorm.models.cache_files import read_rows
from audionorm.models.migration import Release2Results
from audionorm.models.model import Model, ModelInput, ReadOptions, Result
from audionorm.store import Output


class _Row(Record, Generic[Result], frozen=True):
    key: str
    result: Result


def cache_key(model: Model[Any], model_input: ModelInput) -> str:
    """A hash of everything that decides a result, but for the model's name."""
    known = model_input.segmentation and changed_fields(model_input.segmentation)
    parts = (
        _describe(model, model_input.read_options),
        model_input.content_id,
        model_input.span_ms,
        model_input.language,
        model_input.text,
        known,
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@lru_cache(maxsize=64)
def _describe(model: Model[Any], read_options: ReadOptions) -> str:
    """Options at their defaults are left out, so a new option keeps the cache valid."""
    return repr((model.revision, changed_fields(model), changed_fields(read_options)))


class ResultCache:
    """Results by model and input. With an `output`, they are kept there for later runs.

    Each model has a folder of JSONL files, which is read on first use. Each run appends to a file of
    its own, so shards never share one.
    """

    def __init__(self, output: Output | None = None) -> None:
        self._folder = output.private("models") if output else None
        self._migrated = Release2Results(output) if output else None
        self._file_name = f"{files.unique()}.jsonl"
        self._tables: dict[str, Table[Any]] = {}

    def get(self, model: Model[Result], model_input: ModelInput) -> Result | None:
        result: Result | None = self._table(model).last(cache_key(model, model_input))
        if result is None and self._migrated:
            result = self._migrated.get(model, model_input)
        return result

    def add(self, model: Model[Result], results: Sequence[tuple[ModelInput, Result]]) -> None:
        table = self._table(model)
        rows = [_Row(cache_key(model, model_input), result) for model_input, result in results]
        for row in rows:
            table.add(row.key, row.result)
        if self._folder and rows:
            folder = os.path.join(self._folder, model.name)
            os.makedirs(folder, exist_ok=True)
            with open(os.path.join(folder, self._file_name), "ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(rows))

    def _table(self, model: Model[Any]) -> Table[Any]:
        if model.name not in self._tables:
            self._tables[model.name] = self._read(model)
        return self._tables[model.name]

    def _read(self, model: Model[Any]) -> Table[Any]:
        table = Table(model.result_type)
        if self._folder:
            row_type = _Row[model.result_type]  # type: ignore[name-defined]
            for row in read_rows(os.path.join(self._folder, model.name), row_type):
                table.add(row.key, row.result)
        return table
