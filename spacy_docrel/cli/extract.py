"""`docrel extract`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import DocRelError
from ..formats import STANDARD_STREAM, Parcel, ReadReport, format_named, is_replaceable
from ..jobs.cluster import for_cluster, run_on_ray
from ..jobs.inputs import find_files, make_batches, read_file
from ..jobs.journal import Runner, open_journal
from ..jobs.local import run_locally
from ..jobs.outputs import output_format, records, write_results
from ..jobs.work import Job, Result, forget_model
from . import options
from .terminal import counted, note, note_reading, print_table, progress_bar

SOME_FAILED = 3


def extract(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[INPUT]...", help="Text files, corpora, folders, or - for stdin."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="A text to read in place of files.")] = None,
    model: options.Model = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A JSONL, Parquet or .spacy file.")
    ] = None,
    threshold: options.Threshold = None,
    precision: options.Precision = None,
    from_format: options.InputFormat = None,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Exit with 0 though documents were left out.")
    ] = False,
    component: options.Component = None,
    gpu_id: options.GpuId = -1,
    workers: Annotated[
        int | None, typer.Option(min=1, help="How many processes. By default one for each core.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")
    ] = None,
) -> None:
    """Find the relations in texts: a table on a terminal, JSONL otherwise."""
    if (inputs and text is not None) or (not inputs and text is None and sys.stdin.isatty()):
        raise DocRelError('Give either files to read or --text "…".')
    if ray and (workers or output in (None, STANDARD_STREAM)):
        # Ray prints its own messages on standard output.
        raise DocRelError("With --ray, give a file as --output, and no --workers.")
    if from_format:
        format_named(from_format)
    sources = [] if text is not None else inputs or [STANDARD_STREAM]
    paths, report = list(find_files(sources, from_format, output)), ReadReport()
    format = output_format(output or STANDARD_STREAM)
    job = Job(model, component, gpu_id, threshold, precision, format.replace("parquet", "jsonl"))
    runner: Runner = partial(run_locally, job, workers)
    if ray:
        job = for_cluster(job)
        runner = partial(run_on_ray, job, ray, gpu_id >= 0)
    # An earlier call in this process may have loaded files that have changed since.
    forget_model()
    files = (part for path in paths for part in read_file(path, from_format, job.load(), report))
    batches = make_batches(files if text is None else [Parcel.of("", text)], job, gpu_id >= 0)
    counts = Counter[str]()
    if output is None and sys.stdout.isatty():
        _print_tables(records(_watched(runner(batches), counts)))
    elif output is None or not is_replaceable(output):
        write_results(_watched(runner(batches), counts), output or STANDARD_STREAM, format)
    else:
        with open_journal(output) as journal:
            for _ in _watched(journal.run(batches, runner), counts):
                pass
            if (
                counts["failures"]
                and not skip_invalid
                and output.resolve() in map(Path.resolve, paths)
            ):
                raise DocRelError(f"Replacing the input {output} would lose the skipped documents.")
            write_results(journal.results(), output, format)
        if journal.resumed:
            note(f"Kept {counted(journal.resumed, 'document')} from the run that was stopped.")
    report.trimmed_spans = counts["trimmed_spans"]
    note_reading(report)
    _summarize(counts)
    if counts["failures"] and not skip_invalid:
        raise typer.Exit(SOME_FAILED)


def _watched(results: Iterable[Result], counts: Counter[str]) -> Iterator[Result]:
    """Counts and reports. If nothing succeeds the cause is likely one, and that is an error."""
    warned: set[str] = set()
    last_failure = ""
    with progress_bar("Extracting") as bar:
        for result in results:
            for message in (message for message in result.warnings if message not in warned):
                warned.add(message)
                note(f"Warning: {message}")
            for failure in result.failures:
                # Each is held back until the next, so that a lone one is not said twice.
                if last_failure:
                    note(f"Skipped {last_failure}")
                last_failure = failure
            counts.update(
                documents=result.documents,
                failures=len(result.failures),
                trimmed_spans=result.trimmed_spans,
                unscored_pairs=result.unscored_pairs,
            )
            if last_failure and counts["documents"]:
                note(f"Skipped {last_failure}")
                last_failure = ""
            bar.update(result.documents)
            yield result
    if last_failure:
        raise DocRelError(last_failure)


def _summarize(counts: Counter[str]) -> None:
    if counts["unscored_pairs"]:
        note(
            f"{counted(counts['unscored_pairs'], 'pair')} of entities lay too far apart to be "
            "scored. Each document has its count as unscored_pairs."
        )
    if counts["failures"]:
        note(
            f"Read {counted(counts['documents'], 'document')}, and skipped {counts['failures']:,}."
        )


def _print_tables(documents: Iterable[dict[str, Any]]) -> None:
    without_relations = 0
    for document in documents:
        names = [entity["text"] for entity in document["entities"]]
        rows = [
            (names[fact["head"]], fact["label"], names[fact["tail"]], f"{fact['score']:.2f}")
            for fact in document["relations"]
        ]
        without_relations += not rows
        if rows:
            headers = ("head", "relation", "tail", "score")
            print_table(headers, rows, text_columns=3, title=document.get("id", ""))
    if without_relations:
        note(f"Found no relations in {counted(without_relations, 'document')}.")
