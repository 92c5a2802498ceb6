"""The `docrel` command."""

import gc
import sys
import warnings
from collections.abc import Sequence

import typer

from ..errors import DocRelError
from .convert import convert
from .evaluate import evaluate
from .extract import extract
from .init import init
from .inspect import inspect
from .relabel import relabel
from .render import render
from .terminal import note

app = typer.Typer(
    help="Document-level relation extraction for spaCy. Train with `spacy train`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (extract, convert, inspect, init, evaluate, render, relabel):
    app.command()(_command)


def run() -> None:
    """The entry point of a new process."""
    # Collecting garbage would walk over the libraries' million objects, which all stay, again and
    # again: a second of start-up, and a copy of their memory in each forked worker.
    gc.freeze()
    gc.set_threshold(50_000)
    try:
        main()
    finally:
        gc.freeze()


def main(args: Sequence[str] | None = None) -> None:
    """Run a command and exit. A fault that the user can mend is one message and status 1."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            app(args, prog_name="docrel")
    except (DocRelError, OSError, MemoryError) as error:
        note(f"Error: {_message(error)}")
        sys.exit(1)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Split the input, or give it one JSON record a line."
    return str(error)
