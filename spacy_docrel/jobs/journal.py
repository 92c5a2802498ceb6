"""A file of finished batches, from which a job that was stopped goes on."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import srsly
from filelock import FileLock, Timeout

from ..errors import DocRelError
from ..formats import writing
from .work import Batch, Result

type Runner = Callable[[Iterator[Batch]], Iterator[Result]]
"""Gives the results in the order of the batches."""

# Before each result stand its length and its checksum.
_HEADER = struct.Struct(">QI")
# The workers of a killed job hold its lock for a moment longer.
_LOCK_SECONDS = 5


class Journal:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.resumed = 0
        """How many documents were taken over from an earlier run."""

    def run(self, batches: Iterator[Batch], runner: Runner) -> Iterator[Result]:
        """The saved results for as long as they fit the batches, and from there on new ones."""
        saved, end = self.results(), 0
        for batch in batches:
            result = next(saved, None)
            if result is None or result.key != batch.key:
                self._stream.truncate(end)
                yield from map(self._append, runner(chain([batch], batches)))
                return
            end = self._stream.tell()
            self.resumed += result.documents
            yield result
        self._stream.truncate(end)

    def results(self) -> Iterator[Result]:
        """Up to the first that was not written whole."""
        left = self._stream.seek(0, 2)
        self._stream.seek(0)
        while left >= _HEADER.size:
            size, checksum = _HEADER.unpack(self._stream.read(_HEADER.size))
            left -= _HEADER.size + size
            if left < 0 or not size or zlib.crc32(data := self._stream.read(size)) != checksum:
                return
            yield Result(**srsly.msgpack_loads(data))

    def _append(self, result: Result) -> Result:
        data = srsly.msgpack_dumps(asdict(result))
        self._stream.write(_HEADER.pack(len(data), zlib.crc32(data)) + data)
        self._stream.flush()
        return result


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """The journal beside this output. It stays only if an error ends the block after some work."""
    output.parent.mkdir(parents=True, exist_ok=True)
    path, lock = (output.with_name(f"{output.name}.docrel-{kind}") for kind in ("journal", "lock"))
    try:
        held = FileLock(lock).acquire(_LOCK_SECONDS)
    except Timeout as error:
        raise DocRelError(f"Another `docrel extract` is writing {output}. Let it end.") from error
    with held, writing(output), path.open("a+b") as stream:
        journal, has_ended = Journal(stream), False
        try:
            yield journal
            has_ended = True
        finally:
            if has_ended or not any(saved.documents for saved in journal.results()):
                stream.close()
                path.unlink()
    lock.unlink(missing_ok=True)
