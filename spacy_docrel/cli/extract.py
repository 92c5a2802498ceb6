"""`docrel extract`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc

from ..annotation import get_doc_id, get_relations, set_relations
from ..errors import DocRelError
from ..formats import (
    STANDARD_STREAM,
    ReadReport,
    formats_with_suffix,
    make_doc,
    read_docs,
    write_docs,
)
from . import options
from .pipelines import load_model
from .terminal import counted, note, note_reading, print_table, progress


def extract(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[INPUT]...", help="Text files, corpora, folders, or - for stdin."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="A text to read in place of files.")] = None,
    model: options.Model = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A JSONL or .spacy file to write.")
    ] = None,
    threshold: options.Threshold = None,
    precision: options.Precision = None,
    from_format: options.InputFormat = None,
    skip_invalid: options.SkipInvalid = False,
    component: options.Component = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Find the relations in texts: a table on a terminal, JSONL otherwise."""
    if (inputs and text is not None) or (not inputs and text is None and sys.stdin.isatty()):
        raise DocRelError('Give either files to read or --text "…".')
    paths = [] if text is not None else list(_files(inputs or [STANDARD_STREAM], output))
    loaded = load_model(model, component, gpu_id, threshold=threshold, precision=precision)
    report, extension = ReadReport(), loaded.component.extension
    files = (
        read_docs(
            path,
            loaded.nlp,
            format=from_format,
            default_format="text",
            mentions=loaded.component.mentions,
            skip_invalid=skip_invalid,
            report=report,
        )
        for path in paths
    )
    docs = chain.from_iterable(files) if text is None else [make_doc(loaded.nlp, text)]
    results = progress(loaded.pipe(map(_without_relations, docs)), "Extracting")
    if output is None and sys.stdout.isatty():
        _print_tables(results, extension)
    else:
        output = output or STANDARD_STREAM
        is_docbin = any(known.name == "spacy" for known in formats_with_suffix(output))
        write_docs(results, output, format="spacy" if is_docbin else "jsonl", extension=extension)
    note_reading(report)


def _files(inputs: Iterable[Path], output: Path | None) -> Iterator[Path]:
    for path in inputs:
        if path != STANDARD_STREAM and not path.exists():
            raise DocRelError(f"There is no file or folder {path}. For a text, use --text.")
        if not path.is_dir():
            yield path
            continue
        found = [
            file
            for file in sorted(path.rglob("*"))
            if formats_with_suffix(file)
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not (output and file.resolve() == output.resolve())
        ]
        if not found:
            raise DocRelError(f"The folder {path} has no file with the suffix of a known format.")
        yield from found


def _without_relations(doc: Doc) -> Doc:
    """A corpus's own facts must not pass for predictions, whatever name those are kept under."""
    set_relations(doc, None)
    return doc


def _print_tables(docs: Iterable[Doc], extension: str) -> None:
    without_relations = 0
    for doc in docs:
        rows = [
            (relation.head.text, relation.label, relation.tail.text, f"{relation.score:.2f}")
            for relation in get_relations(doc, extension)
        ]
        without_relations += not rows
        if rows:
            headers = ("head", "relation", "tail", "score")
            print_table(headers, rows, text_columns=3, title=get_doc_id(doc) or "")
    if without_relations:
        note(f"Found no relations in {counted(without_relations, 'document')}.")
