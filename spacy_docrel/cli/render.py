"""`docrel render`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import viewer
from ..annotation import has_relations, read_label_names, set_relations
from ..errors import DocRelError
from ..formats import ReadReport, input_name, open_output, read_docs
from ..jobs.models import blank_pipeline, load_model
from . import options
from .terminal import counted, note, note_reading, progress


def render(
    source: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page, or - for stdout.")],
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="Show this pipeline's facts and its reasoning."),
    ] = None,
    gold: Annotated[Path | None, typer.Option(help="Labelled documents to compare with.")] = None,
    label_names: options.LabelNames = None,
    threshold: options.Threshold = None,
    from_format: options.InputFormat = None,
    lang: options.Lang = "en",
    skip_invalid: options.SkipInvalid = False,
    component: options.Component = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Write one page that shows texts, their facts and their graphs."""
    loaded = load_model(model, component, gpu_id, threshold=threshold) if model else None
    if threshold is not None and loaded is None:
        raise DocRelError("--threshold needs --model. The page has a slider for the scores.")
    nlp, report = loaded.nlp if loaded else blank_pipeline(lang), ReadReport()
    docs = list(
        read_docs(
            source,
            nlp,
            format=from_format,
            default_format="text",
            skip_invalid=skip_invalid,
            report=report,
        )
    )
    known = list(read_docs(gold, nlp, skip_invalid=skip_invalid, report=report)) if gold else None
    note_reading(report)
    if not docs:
        raise DocRelError(f"{input_name(source)} holds no documents.")
    if loaded:
        for doc in docs:
            set_relations(doc, None)
        docs = list(progress(loaded.pipe(docs), "Extracting", len(docs)))
    elif not any(map(has_relations, docs)):
        note("These documents have no relations yet. To find them, add --model starter.")
    names = read_label_names(label_names)
    page = viewer.render(docs, gold=known, component=loaded and loaded.component, label_names=names)
    with open_output(output) as stream:
        stream.write(page.encode())
    note(f"Wrote {counted(len(docs), 'document')} to {output}")
