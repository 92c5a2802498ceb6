"""Reading and writing corpora and graphs, one module a format. No torch."""

from .base import ReadReport
from .documents import (
    FORMATS,
    READABLE,
    WRITABLE,
    files_at,
    format_named,
    format_to_write,
    formats_with_suffix,
    read_docs,
    read_parcels,
    write_docs,
)
from .files import STANDARD_STREAM, input_name, is_replaceable, open_output, writing
from .graph import to_networkx
from .parcels import Parcel
from .records import MENTIONS_KEY, make_doc, unlabelled_copy

__all__ = [
    "FORMATS",
    "MENTIONS_KEY",
    "READABLE",
    "STANDARD_STREAM",
    "WRITABLE",
    "Parcel",
    "ReadReport",
    "files_at",
    "format_named",
    "format_to_write",
    "formats_with_suffix",
    "input_name",
    "is_replaceable",
    "make_doc",
    "open_output",
    "read_docs",
    "read_parcels",
    "to_networkx",
    "unlabelled_copy",
    "write_docs",
    "writing",
]
