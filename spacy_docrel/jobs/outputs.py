"""From the results of batches to one file."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import DocBin

from ..formats import formats_with_suffix, open_output, parquet
from .work import Result


def output_format(path: Path) -> str:
    names = {known.name for known in formats_with_suffix(path)} & {"spacy", "parquet"}
    if "parquet" in names:
        # Now, and not after hours of work.
        parquet.require_pyarrow()
    return names.pop() if names else "jsonl"


def records(results: Iterable[Result]) -> Iterator[dict[str, Any]]:
    return (json.loads(line) for result in results for line in result.content.splitlines())


def write_results(results: Iterable[Result], path: Path, format: str) -> None:
    """The results are in spaCy's format if the file is, and otherwise JSONL."""
    with open_output(path) as stream:
        if format == "parquet":
            parquet.write_records(records(results), stream)
        elif format == "spacy":
            merged = DocBin(store_user_data=True)
            for result in results:
                merged.merge(DocBin(store_user_data=True).from_bytes(result.content))
            stream.write(merged.to_bytes())
        else:
            for result in results:
                stream.write(result.content)
                stream.flush()
