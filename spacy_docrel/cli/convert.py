"""`docrel convert`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc

from ..annotation import get_entities, get_relations, has_relations, set_relations
from ..errors import DocRelError
from ..formats import FORMATS, STANDARD_STREAM, ReadReport, input_name, read_docs, write_docs
from ..jobs.models import blank_pipeline
from . import options
from .terminal import counted, note, note_reading, printable, progress

_WRITABLE = ", ".join(name for name, known in FORMATS.items() if known.write)


def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, or - for stdin.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A file, or - for stdout.")],
    from_format: options.InputFormat = None,
    to_format: Annotated[
        str | None, typer.Option("--to", help=f"{_WRITABLE}. By default the suffix decides.")
    ] = None,
    lang: options.Lang = "en",
    skip_invalid: options.SkipInvalid = False,
    incomplete: Annotated[
        bool, typer.Option("--incomplete", help="Mark the documents as listing only some facts.")
    ] = False,
) -> None:
    """Convert a corpus to another format, such as .spacy for training."""
    report, counts = ReadReport(), Counter[str]()

    def tally(docs: Iterable[Doc]) -> Iterator[Doc]:
        for doc in docs:
            entities = get_entities(doc)
            if incomplete and has_relations(doc):
                set_relations(doc, get_relations(doc), entities=entities, complete=False)
            counts.update(
                documents=1,
                entities=len(entities),
                mentions=sum(len(entity.offsets) for entity in entities),
                relations=len(get_relations(doc)),
                unlabelled=int(not has_relations(doc)),
            )
            yield doc
        note_reading(report)
        if not counts:
            raise DocRelError(f"{input_name(source)} holds no documents that can be converted.")

    docs = read_docs(
        source, blank_pipeline(lang), format=from_format, skip_invalid=skip_invalid, report=report
    )
    write_docs(tally(progress(docs, "Converting")), output, format=to_format)
    if counts["unlabelled"]:
        note(
            f"Relations were never annotated in {counted(counts['unlabelled'], 'document')}. "
            "Training and scoring need a list of them, empty where none hold."
        )
    summary = (
        f"Wrote {counted(counts['documents'], 'document')}, "
        f"{counted(counts['entities'], 'entity', 'entities')}, "
        f"{counted(counts['mentions'], 'mention')} and "
        f"{counted(counts['relations'], 'relation')} to {output}"
    )
    typer.echo(printable(summary), err=output == STANDARD_STREAM)
