"""What the formats share whose records are runs of lines."""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from .files import as_text

# Enough to get past a heading or a damaged first record, and too few to claim prose that quotes
# the format further down.
_OPENING_LINES = 8


class Line(NamedTuple):
    number: int
    text: str


def opens_with(head: bytes, pattern: re.Pattern[str]) -> bool:
    """Whether one of a file's first lines starts with this pattern."""
    lines = [line for line in head.splitlines() if line.strip()][:_OPENING_LINES]
    return any(pattern.match(line.decode("utf-8-sig", "replace")) for line in lines)


def line_records(
    stream: BinaryIO, starts_record: Callable[[Line, list[Line]], bool]
) -> Iterator[list[Line]]:
    """Each record's lines, without blank ones. `starts_record` also sees the record so far."""
    record: list[Line] = []
    with as_text(stream) as text:
        for number, content in enumerate(text, 1):
            # Files joined by `cat` have a byte order mark at each seam.
            line = Line(number, content.removeprefix("\ufeff").removesuffix("\n"))
            if not line.text.strip():
                continue
            if record and starts_record(line, record):
                yield record
                record = []
            record.append(line)
    if record:
        yield record
