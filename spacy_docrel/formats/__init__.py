"""Reading and writing corpora, one module a format. No torch."""

from .base import ReadReport
from .documents import FORMATS, formats_with_suffix, read_docs, write_docs
from .files import STANDARD_STREAM, input_name, open_output
from .records import MENTIONS_KEY, make_doc, unlabelled_copy

__all__ = [
    "FORMATS",
    "MENTIONS_KEY",
    "STANDARD_STREAM",
    "ReadReport",
    "formats_with_suffix",
    "input_name",
    "make_doc",
    "open_output",
    "read_docs",
    "unlabelled_copy",
    "write_docs",
]
