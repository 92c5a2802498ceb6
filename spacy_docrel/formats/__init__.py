"""Reading and writing corpora, one module a format. No torch."""

from .base import ReadReport
from .documents import (
    FORMATS,
    format_named,
    formats_with_suffix,
    read_docs,
    read_parcels,
    write_docs,
)
from .files import STANDARD_STREAM, input_name, is_replaceable, open_output
from .parcels import Parcel
from .records import MENTIONS_KEY, make_doc, unlabelled_copy

__all__ = [
    "FORMATS",
    "MENTIONS_KEY",
    "STANDARD_STREAM",
    "Parcel",
    "ReadReport",
    "format_named",
    "formats_with_suffix",
    "input_name",
    "is_replaceable",
    "make_doc",
    "open_output",
    "read_docs",
    "read_parcels",
    "unlabelled_copy",
    "write_docs",
]
