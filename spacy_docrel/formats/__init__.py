"""Reading and writing corpora, one module a format. No torch."""

from .base import ReadReport
from .documents import FORMATS, read_docs, write_docs
from .records import MENTIONS_KEY

__all__ = ["FORMATS", "MENTIONS_KEY", "ReadReport", "read_docs", "write_docs"]
