"""Parquet, with a row for each record of our JSONL. It needs the extra `parquet`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from spacy.tokens import Doc

from ..batching import batches
from ..errors import DocRelError, import_extra
from .base import Entry, Format, Reading
from .files import input_name
from .jsonl import to_record
from .schema import DocumentRecord

# A column's type is fixed, so at every level the fields that we do not know go here, as JSON.
_OTHER = "other_fields"
_SPANS = [{"start": "int64", "end": "int64"}]
_LAYOUT = {
    "id": "string",
    "text": "string",
    "sentences": _SPANS,
    "entities": [{"text": "string", "label": "string", "kb_id": "string", "mentions": _SPANS}],
    "relations": [
        {"head": "int64", "tail": "int64", "label": "string", "score": "double", "evidence": _SPANS}
    ],
    "all_relations_listed": "bool",
    "unscored_pairs": "int64",
}
_ROWS_READ, _GROUP_CHARACTERS = 256, 2_000_000


def require_pyarrow() -> Any:
    import_extra("pyarrow.parquet", "parquet", "Parquet")
    return import_extra("pyarrow", "parquet", "Parquet")


def read(reading: Reading) -> Iterator[Entry]:
    pyarrow = require_pyarrow()
    try:
        parts = pyarrow.parquet.ParquetFile(reading.stream).iter_batches(_ROWS_READ)
        for number, row in enumerate((row for part in parts for row in part.to_pylist()), 1):
            with reading.record(place := f"row {number}"):
                # Columns of dates or decimals become text.
                plain = json.loads(json.dumps(row, default=_as_text), object_hook=_unfolded)
                yield place, DocumentRecord.model_validate(plain)
    except (pyarrow.ArrowException, OSError) as error:
        raise DocRelError(
            f"{input_name(reading.path)} is not a whole Parquet file, or is a pipe: {error}"
        ) from error


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    write_records((to_record(doc, extension) for doc in docs), stream)


def write_records(records: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    pyarrow = require_pyarrow()

    def arrow_type(layout: Any) -> Any:
        if isinstance(layout, dict):
            fields = {**layout, _OTHER: "string"}.items()
            return pyarrow.struct([(name, arrow_type(inner)) for name, inner in fields])
        if isinstance(layout, list):
            return pyarrow.list_(arrow_type(layout[0]))
        return pyarrow.type_for_alias(layout)

    schema = pyarrow.schema(arrow_type(_LAYOUT))
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        for group in batches(records, lambda record: 100 + len(record["text"]), _GROUP_CHARACTERS):
            rows = [_folded(record, _LAYOUT) for record in group]
            writer.write_table(pyarrow.Table.from_pylist(rows, schema))


def _folded(value: Any, layout: Any) -> Any:
    if isinstance(layout, list):
        return [_folded(item, layout[0]) for item in value]
    if not isinstance(layout, dict):
        return value
    known = {name: _folded(value[name], layout[name]) for name in layout.keys() & value.keys()}
    other = {name: inner for name, inner in value.items() if name not in layout}
    return {**known, _OTHER: json.dumps(other) if other else None}


def _unfolded(fields: dict[str, Any]) -> dict[str, Any]:
    other = fields.pop(_OTHER, None)
    try:
        return fields | json.loads(other or "{}")
    except (ValueError, TypeError) as error:
        raise DocRelError(f"{_OTHER} must hold a JSON object, not {other!r:.60}.") from error


def _as_text(value: Any) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        raise DocRelError("A column holds bytes that are not UTF-8 text. Drop it.") from error


FORMAT = Format("parquet", (".parquet",), read, write, lambda head: head.startswith(b"PAR1\x15"))
