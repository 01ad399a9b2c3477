"""Writes the files in this folder from the definitions in the code: python schemas/generate.py"""

import importlib
import inspect
import json
import pkgutil
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import dataframely as dy
import msgspec
import polars as pl

import votesift
from votesift.report import Summary
from votesift.report.evidence import EVIDENCE_COLUMNS
from votesift.report.rows import ANSWER_COLUMNS, HOST_COLUMNS, WORKUNIT_COLUMNS
from votesift.store import Manifest
from votesift.store.parts import SCHEMAS
from votesift.tables.pairs import Pairs

FOLDER = Path(__file__).parent

Document = dict[str, Any]

_TYPES = {pl.String: "string", pl.Enum: "string", pl.Boolean: "boolean", pl.Datetime: "datetime"}
_SOURCE = dy.UInt32(description="A key of `sources` in the store's manifest.")


def published() -> dict[str, str]:
    """The text of each file, by its path within this folder."""
    pair_ids = {"host_a": dy.String(primary_key=True), "host_b": dy.String(primary_key=True)}
    pair_counts = {name: it for name, it in Pairs.columns().items() if not it.primary_key}
    documents = {
        "outputs/hosts": _table("hosts.csv: every host.", HOST_COLUMNS),
        "outputs/workunits": _table("workunits.csv: results in doubt.", WORKUNIT_COLUMNS),
        "outputs/evidence": _table("evidence.csv: votes against the accused.", EVIDENCE_COLUMNS),
        "outputs/answers": _table("answers.csv: the best answer to each task.", ANSWER_COLUMNS),
        "outputs/pairs": _table("pairs.parquet: each pair that met.", pair_ids | pair_counts),
        "outputs/summary": _json_schema(Summary),
        "store/manifest": _json_schema(Manifest),
    }
    for name, schema in SCHEMAS.items():
        documents[f"store/{name}"] = _table(schema.__doc__, schema.columns() | {"source": _SOURCE})
    for schema in set(_declared_tables()) - set(SCHEMAS.values()):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", schema.__name__).lower()
        documents[f"tables/{name}"] = _table(schema.__doc__, schema.columns())
    return {f"{name}.json": json.dumps(it, indent=2) + "\n" for name, it in documents.items()}


def _declared_tables() -> Iterator[type[dy.Schema]]:
    for found in pkgutil.walk_packages(votesift.__path__, "votesift."):
        if found.name.split(".")[1] in ("tables", "workflow"):
            for _, member in inspect.getmembers(importlib.import_module(found.name)):
                if inspect.isclass(member) and issubclass(member, dy.Schema):
                    yield member


def _json_schema(struct: type[msgspec.Struct]) -> Document:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect} | msgspec.json.schema(struct)


def _table(description: str | None, columns: Mapping[str, dy.Column]) -> Document:
    """A Frictionless Table Schema."""
    return _stated(
        description=inspect.cleandoc(description or ""),
        fields=[_field(name, column) for name, column in columns.items()],
        primaryKey=[name for name, column in columns.items() if column.primary_key] or None,
    )


def _field(name: str, column: dy.Column) -> Document:
    dtype = column.dtype
    return _stated(
        name=name,
        type=_type_name(dtype),
        polarsType="Enum" if isinstance(dtype, pl.Enum) else str(dtype),
        description=column.description,
        constraints=_stated(
            required=not column.nullable,
            minimum=getattr(column, "min", None),
            maximum=getattr(column, "max", None),
            enum=dtype.categories.to_list() if isinstance(dtype, pl.Enum) else None,
        ),
    )


def _type_name(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "number"
    return "array" if dtype.is_nested() else _TYPES[dtype.base_type()]


def _stated(**values: Any) -> Document:
    return {key: value for key, value in values.items() if value is not None}


if __name__ == "__main__":
    texts = published()
    for stale in FOLDER.glob("*/*.json"):
        stale.unlink()
    for path, text in texts.items():
        (FOLDER / path).parent.mkdir(exist_ok=True)
        (FOLDER / path).write_text(text, "utf-8")
