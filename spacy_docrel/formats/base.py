"""What a format provides, and what its reader is given."""

import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation import MentionSource
from ..errors import DocRelError
from .files import Input, input_name
from .schema import DocumentRecord

type Entry = tuple[str, DocumentRecord | Doc]
"""A document's place in its file, such as "line 3", and the document."""


@dataclass
class ReadReport:
    """What reading left out or mended. `skipped` has one message a record."""

    skipped: list[str] = field(default_factory=list)
    trimmed_spans: int = 0
    notes: Counter[str] = field(default_factory=Counter)
    """How often each other thing was done, by its description."""

    def count(self, description: str, times: int = 1) -> None:
        if times:
            self.notes[description] += times


@dataclass(frozen=True)
class Reading:
    """One pass over one file."""

    path: Path
    stream: Input
    vocab: Vocab
    mentions: MentionSource
    skip_invalid: bool
    report: ReadReport
    gold: Sequence[Doc] | None
    needs_facts: bool = True

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Give a fault in this block its file and place; then raise it, or count it and go on."""
        try:
            with located(self.path, place):
                yield
        except DocRelError as error:
            if not self.skip_invalid:
                raise
            self.report.skipped.append(str(error))


class _LocatedError(DocRelError):
    """It names its file and place, which are finer than those of any block around it."""


class LineError(DocRelError):
    """A fault in one line of a record that has several. It is reported at that line."""

    def __init__(self, number: int, cause: str) -> None:
        super().__init__(cause)
        self.number = number


@contextmanager
def at_line(number: int) -> Iterator[None]:
    """Report a fault in this block at this line, and not at the start of its record."""
    try:
        yield
    except DocRelError as error:
        raise LineError(number, str(error)) from error


@contextmanager
def located(path: Path, place: str) -> Iterator[None]:
    """Put the file and the place before the message of a fault in this block."""
    try:
        yield
    except _LocatedError:
        raise
    except (DocRelError, ValidationError) as error:
        cause = _explain(error) if isinstance(error, ValidationError) else error
        if isinstance(error, LineError):
            place = f"line {error.number}"
        raise _LocatedError(f"{input_name(path)}, {place}: {cause}") from error


def _explain(error: ValidationError) -> str:
    fault = error.errors()[0]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
    name = "".join(steps).removeprefix(".") or "The record"
    if fault["type"] == "missing":
        return f"{name} is missing."
    rule = "Input should be a JSON object" if fault["type"] == "model_type" else fault["msg"]
    return f"{name} is {reprlib.repr(fault['input'])}. {rule.removeprefix('Value error, ')}."


@dataclass(frozen=True)
class Format:
    """`recognises` sees a file's first bytes. `write` is also given the relations' extension."""

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Reading], Iterator[Entry]] | None
    write: Callable[[Iterable[Doc], BinaryIO, str], None] | None = None
    recognises: Callable[[bytes], object] = lambda head: False
    write_folder: Callable[[Iterable[Doc], Path, str], None] | None = None
    """In place of `write`, for a format of several files."""
