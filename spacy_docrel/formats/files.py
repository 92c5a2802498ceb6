"""Opening files: gzip, the standard streams, and writes that are all or nothing."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from ..errors import DocRelError

STANDARD_STREAM = Path("-")

_GZIP_MAGIC = b"\x1f\x8b"
# Also as much as is seen of a file when telling its format.
_BUFFER_BYTES = 1 << 20


def input_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def format_suffix(path: Path) -> str:
    """The suffix before any ".gz", in lower case."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedReader]:
    """The file's bytes, unzipped. Faults in unzipping or decoding them name the file."""
    with ExitStack() as stack:
        stream: Any
        if path == STANDARD_STREAM:
            stream = open(sys.stdin.fileno(), "rb", _BUFFER_BYTES, closefd=False)  # noqa: SIM115
        else:
            stream = path.open("rb", _BUFFER_BYTES)
        stack.enter_context(stream)
        if stream.peek().startswith(_GZIP_MAGIC):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), _BUFFER_BYTES)
        try:
            yield stream
        except UnicodeDecodeError as error:
            raise DocRelError(f"{input_name(path)} is not UTF-8 text. Save it as UTF-8.") from error
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DocRelError(f"{input_name(path)} is a damaged gzip file: {error}.") from error


def as_text(stream: BinaryIO, errors: str = "strict") -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors=errors)


def is_replaceable(path: Path) -> bool:
    """Whether this names a file or nothing yet, and no device or pipe."""
    return path != STANDARD_STREAM and (path.is_file() or not path.exists())


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only if the block ends without an error."""
    with ExitStack() as stack:
        stream: Any
        if path == STANDARD_STREAM:
            stream = sys.stdout.buffer
        elif not is_replaceable(path):
            stream = stack.enter_context(path.open("wb"))
        else:
            stream = stack.enter_context(stack.enter_context(_draft_of(path.resolve())).open("wb"))
        if path.suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile(mode="wb", fileobj=stream, mtime=0))
        yield stream


@contextmanager
def open_new_folder(path: Path) -> Iterator[Path]:
    """A folder that becomes `path` only if the block ends without an error."""
    if path == STANDARD_STREAM or (
        path.exists() and not (path.is_dir() and not any(path.iterdir()))
    ):
        raise DocRelError(f"{path} must be a new or empty folder, so that no one's work is lost.")
    with _draft_of(path.resolve()) as draft:
        draft.mkdir()
        yield draft
        if path.exists():
            path.resolve().rmdir()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".docrel-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)
