"""Plain text: the whole file is one document, and its path is the id."""

from collections.abc import Iterator

from spacy.tokens import Doc

from ..errors import DocRelError
from .base import Format, Reading
from .files import STANDARD_STREAM, as_text
from .records import build_doc
from .schema import DocumentRecord


def read(reading: Reading) -> Iterator[Doc]:
    with as_text(reading.stream) as stream:
        text = stream.read()
    doc_id = None if reading.path == STANDARD_STREAM else reading.path.as_posix()
    with reading.record("record 1"):
        if "\0" in text:
            raise DocRelError("This is not plain text: it has NUL bytes. Save it as UTF-8 text.")
        yield build_doc(DocumentRecord(id=doc_id, text=text), reading)


FORMAT = Format("text", (".txt", ".text", ".md"), read)
