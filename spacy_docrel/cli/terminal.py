"""Messages, tables and progress bars. Users' text is never read as markup or control codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from tqdm import tqdm

from ..formats import ReadReport, open_output

# Control codes, the marks that reorder a line, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SKIPS_SHOWN = 10


def printable(text: str) -> str:
    """The text on one line, with escapes for what a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def note(message: str) -> None:
    tqdm.write(printable(message), file=sys.stderr)


def note_reading(report: ReadReport) -> None:
    for message in report.skipped[:_SKIPS_SHOWN]:
        note(f"Skipped {message}")
    if report.skipped:
        note(f"Skipped {counted(len(report.skipped), 'invalid record')} in all.")
    for description, count in report.notes.items():
        note(f"{description}: {count:,}.")
    if report.trimmed_spans:
        note(f"Trimmed outer whitespace from {counted(report.trimmed_spans, 'span')}.")


def write_json(value: Any, path: Path) -> None:
    with open_output(path) as stream:
        stream.write(json.dumps(value, indent=2).encode() + b"\n")


def progress[Item](items: Iterable[Item], action: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar while the items are taken, if standard error is a terminal."""
    return progress_bar(action, items, total)


def progress_bar(action: str, items: Iterable[Any] | None = None, total: int | None = None) -> tqdm:
    return tqdm(items, desc=action, total=total, unit=" docs", leave=False, disable=None)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int, title: str = ""
) -> None:
    """The first `text_columns` hold text and the others numbers."""
    columns = (
        Column(header, justify="left" if index < text_columns else "right", overflow="fold")
        for index, header in enumerate(headers)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    with tqdm.external_write_mode():
        if title:
            console.print(Text(printable(title), style="bold"))
        console.print(table)
        console.print()
