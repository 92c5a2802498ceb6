"""`docrel convert`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc, DocBin

from ..annotation import get_entities, get_relations, has_relations, set_relations
from ..errors import DocRelError
from ..formats import (
    STANDARD_STREAM,
    WRITABLE,
    ReadReport,
    format_to_write,
    input_name,
    read_docs,
    write_docs,
)
from ..jobs.models import blank_pipeline
from . import options
from .splitting import hold_out
from .terminal import counted, note, note_reading, printable, progress


def convert(
    source: options.Corpus,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file, a folder, or - for stdout.")
    ],
    from_format: options.InputFormat = None,
    to_format: Annotated[
        str | None,
        typer.Option("--to", help=f"{', '.join(WRITABLE)}. By default the suffix decides."),
    ] = None,
    lang: options.Lang = "en",
    skip_invalid: options.SkipInvalid = False,
    incomplete: Annotated[
        bool, typer.Option("--incomplete", help="Mark the documents as listing only some facts.")
    ] = False,
    dev: Annotated[
        Path | None, typer.Option(help="Hold out some documents, and write them here.")
    ] = None,
    dev_share: Annotated[float, typer.Option(help="The share of documents for --dev.")] = 0.2,
    seed: Annotated[int, typer.Option(help="Chooses the documents for --dev.")] = 0,
) -> None:
    """Convert a corpus to another format, such as .spacy for training, or to a graph."""
    if dev is not None:
        format_to_write(dev, to_format)
        if not 0 < dev_share < 1 or dev.resolve() == output.resolve():
            raise DocRelError(
                "--dev must differ from --output, and --dev-share lie between 0 and 1."
            )
    nlp, report, held = blank_pipeline(lang), ReadReport(), DocBin(store_user_data=True)

    def documents() -> Iterator[Doc]:
        docs = read_docs(source, nlp, format=from_format, skip_invalid=skip_invalid, report=report)
        doc = None
        for doc in progress(docs, "Converting"):
            if incomplete and has_relations(doc):
                set_relations(doc, get_relations(doc), entities=get_entities(doc), complete=False)
            yield doc
        note_reading(report)
        if doc is None:
            raise DocRelError(f"{input_name(source)} holds no documents that can be converted.")

    _write(hold_out(documents(), held, dev_share, seed) if dev else documents(), output, to_format)
    if dev:
        _write(held.get_docs(nlp.vocab), dev, to_format)


def _write(docs: Iterable[Doc], output: Path, format: str | None) -> None:
    counts = Counter[str]()

    def tally(doc: Doc) -> Doc:
        entities, relations = get_entities(doc), get_relations(doc)
        counts.update(
            documents=1,
            entities=len(entities),
            mentions=sum(len(entity.offsets) for entity in entities),
            relations=len(relations),
            repeats=len(relations)
            - len({(fact.head, fact.label, fact.tail) for fact in relations}),
            unlabelled=int(not has_relations(doc)),
        )
        return doc

    write_docs(map(tally, docs), output, format=format)
    if counts["unlabelled"]:
        note(
            f"Relations were never annotated in {counted(counts['unlabelled'], 'document')}. "
            "Training and scoring need a list of them, empty where none hold."
        )
    if counts["repeats"]:
        note(f"Relations that repeat a fact, which counts once: {counts['repeats']:,}.")
    summary = (
        f"Wrote {counted(counts['documents'], 'document')}, "
        f"{counted(counts['entities'], 'entity', 'entities')}, "
        f"{counted(counts['mentions'], 'mention')} and "
        f"{counted(counts['relations'], 'relation')} to {output}"
    )
    typer.echo(printable(summary), err=output == STANDARD_STREAM)
