"""`docrel inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..formats import STANDARD_STREAM, ReadReport, input_name, read_docs
from ..jobs.models import blank_pipeline
from . import options
from .inspection import Inspection, compare
from .terminal import counted, note_reading, print_table, printable, progress, write_json


def inspect(
    source: options.Corpus,
    dev: Annotated[Path | None, typer.Option(help="The dev corpus, to check against it.")] = None,
    json_path: options.Json = None,
    from_format: options.InputFormat = None,
    lang: options.Lang = "en",
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Show what a corpus holds, and what would go wrong in training."""
    nlp = blank_pipeline(lang)

    def read(path: Path) -> Inspection:
        found, report = Inspection(), ReadReport()
        docs = read_docs(path, nlp, format=from_format, skip_invalid=skip_invalid, report=report)
        for doc in progress(docs, "Inspecting"):
            found.add(doc)
        note_reading(report)
        return found

    corpus = read(source)
    summary, problems = corpus.summary(), list(corpus.problems())
    if dev is not None:
        held = read(dev)
        summary |= {"dev": held.summary(), "in_both": len(corpus.texts.keys() & held.texts.keys())}
        problems += [*(f"In dev: {problem}" for problem in held.faults()), *compare(corpus, held)]
    if json_path is not None:
        write_json({**summary, "problems": problems}, json_path)
    if json_path != STANDARD_STREAM:
        _print(input_name(source), summary)
        for line in [f"Warning: {problem}" for problem in problems] or ["No problems found."]:
            typer.echo(printable(line))


def _print(name: str, summary: dict[str, Any]) -> None:
    labels = (
        (label, " → ".join(row["argument_types"]), row["sample"], f"{row['facts']:,}")
        for label, row in summary["labels"].items()
    )
    print_table(("label", "usual types", "sample", "facts"), labels, text_columns=3)
    types = ((kind or "(none)", f"{count:,}") for kind, count in summary["entity_types"].items())
    print_table(("entity type", "entities"), types, text_columns=1)
    totals = ", ".join(
        counted(summary[f"{noun}s"], noun) for noun in ("document", "token", "mention")
    )
    totals += f", {counted(summary['entities'], 'entity', 'entities')}"
    typer.echo(printable(f"{name}: {totals} and {counted(summary['facts'], 'fact')}."))
    if summary["facts"]:
        typer.echo(f"{summary['cross_sentence_share']:.1%} of the facts cross sentences.")
