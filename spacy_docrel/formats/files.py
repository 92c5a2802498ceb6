"""Opening files: gzip, the standard streams, and writes that are all or nothing."""

import errno
import gzip
import io
import math
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from ..errors import DocRelError

STANDARD_STREAM = Path("-")

_GZIP_MAGIC = b"\x1f\x8b"
# Also as much as is seen of a file when telling its format.
_BUFFER_BYTES = 1 << 20
MOST_BYTES = 1_000_000_000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def input_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def format_suffix(path: Path) -> str:
    """The suffix before any ".gz", in lower case."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


class Input(io.BufferedReader):
    """Counts what a reader takes, so that no line and no file that is read whole fills memory."""

    def __init__(self, source: Any, path: Path) -> None:
        super().__init__(source, _BUFFER_BYTES)
        self._path = path
        self.held: float = 0
        """The bytes taken since the last document."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, _BUFFER_BYTES), b""))
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def _counted(self, data: bytes) -> bytes:
        self.held += len(data)
        check_size(self.held, self._path)
        return data


def check_size(size: float, path: Path) -> None:
    if size > MOST_BYTES:
        raise DocRelError(
            f"{input_name(path)} has over {MOST_BYTES:,} bytes that must be read at once. Split "
            "it, or save it with one JSON record a line."
        )


@contextmanager
def open_input(path: Path) -> Iterator[Input]:
    """The file's bytes, unzipped. Faults in unzipping or decoding them name the file."""
    is_file = path != STANDARD_STREAM
    with open(path if is_file else sys.stdin.fileno(), "rb", 0, closefd=is_file) as source:
        stream = Input(source, path)
        if stream.peek().startswith(_GZIP_MAGIC):
            # Only the unzipped bytes count.
            stream.held = -math.inf
            stream = Input(gzip.GzipFile(fileobj=stream), path)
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
def writing(path: Path) -> Iterator[None]:
    """Names this file if the disk is full, which the system's error does not."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            error.filename = str(path)
        raise


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only if the block ends without an error."""
    with writing(path), ExitStack() as stack:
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
    with writing(path), _draft_of(path.resolve()) as draft:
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
