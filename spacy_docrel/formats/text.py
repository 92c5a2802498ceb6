"""Plain text: the whole file is one document, and its path is the id."""

from collections.abc import Iterator

from ..errors import DocRelError
from .base import Entry, Format, Reading
from .files import STANDARD_STREAM, as_text
from .schema import DocumentRecord


def read(reading: Reading) -> Iterator[Entry]:
    with as_text(reading.stream) as stream:
        text = stream.read()
    doc_id = None if reading.path == STANDARD_STREAM else reading.path.as_posix()
    with reading.record(place := "record 1"):
        if "\0" in text:
            raise DocRelError("This is not plain text: it has NUL bytes. Save it as UTF-8 text.")
        yield place, DocumentRecord(id=doc_id, text=text)


FORMAT = Format("text", (".txt", ".text", ".md"), read)
