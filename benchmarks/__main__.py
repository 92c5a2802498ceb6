"""Prints a Markdown table for each part. docs/performance.md explains them."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from spacy_docrel.ml.encoders import DEFAULT_TRANSFORMER

from .inputs import SIZES
from .measuring import use_cores
from .parts import Bench, as_texts
from .pipelines import FACTORIES
from .tools import corpus_commands, start_up

_MODEL_PARTS = ("component", "step", "library", "commands", "long")


def main(
    data: Annotated[Path, typer.Argument(help="A labelled corpus, such as Re-DocRED's dev file.")],
    encoder: str = DEFAULT_TRANSFORMER,
    models: str = ",".join(FACTORIES),
    parts: str = ",".join([*_MODEL_PARTS, "start", "corpus"]),
    sizes: str = ",".join(SIZES),
    precision: str = "auto",
    documents: Annotated[int, typer.Option(help="How many are timed.")] = 100,
    cores: int = 1,
    gpu_id: Annotated[int, typer.Option(help="For the models and the yardstick alike.")] = -1,
) -> None:
    """Each cell is a ratio to the bare encoder's time and a document's time, or else seconds.

    Peak memory follows in brackets.
    """
    use_cores(cores)
    with TemporaryDirectory() as folder:
        tools = {"start": start_up(), "corpus": corpus_commands(data, documents, Path(folder))}
        for part in parts.split(","):
            if part in tools:
                _print_table(part, {"cost": as_texts(tools[part])})
            elif part in _MODEL_PARTS:
                settings = encoder, precision, data, documents, sizes.split(","), Path(folder)
                benches = [Bench(model, *settings, gpu_id) for model in models.split(",")]
                _print_table(part, {bench.model: _in_new_process(bench, part) for bench in benches})
            else:
                raise typer.BadParameter(f"There is no part {part!r}.")


def _in_new_process(bench: Bench, part: str) -> dict[str, str]:
    """So that no model's memory or compiled kernels count for another."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(bench.measure, part).result()


def _print_table(title: str, columns: dict[str, dict[str, str]]) -> None:
    names = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in names]
    lines = [[title, *columns], ["---", *("--:" for _ in columns)], *rows]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
