"""From files to batches, without tokenizing, so that one reader can feed many workers."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..batching import batches
from ..errors import DocRelError
from ..formats import STANDARD_STREAM, Parcel, ReadReport, files_at, read_parcels
from .models import Model
from .work import Batch, Job

# In bytes of input. On a CPU a batch then takes about half a second, and has at most 32 documents.
_CPU_BUDGET, _GPU_BUDGET, _LEAST_COST = 16_000, 256_000, 500


def find_files(inputs: Iterable[Path], format: str | None, output: Path | None) -> Iterator[Path]:
    for path in inputs:
        if path != STANDARD_STREAM and not path.exists():
            raise DocRelError(f"There is no file or folder {path}. For a text, use --text.")
        for file in files_at(path, format, labelled=False):
            if file == path or not (output and file.resolve() == output.resolve()):
                yield file


def make_batches(parcels: Iterable[Parcel], job: Job, on_gpu: bool) -> Iterator[Batch]:
    fingerprint = job.fingerprint()
    for batch in batches(parcels, _cost, _GPU_BUDGET if on_gpu else _CPU_BUDGET):
        yield Batch(hashlib.sha256(fingerprint + ascii(batch).encode()).digest(), batch)


def read_file(path: Path, format: str | None, model: Model, report: ReadReport) -> Iterator[Parcel]:
    """What cannot be read, a record or the rest of a file, becomes a parcel that says why."""

    def faults() -> list[Parcel]:
        messages, report.skipped = report.skipped, []
        return [Parcel.of_fault(message) for message in messages]

    try:
        for parcel in read_parcels(path, model.nlp.vocab, format, model.component.mentions, report):
            yield from (*faults(), parcel)
    except DocRelError as error:
        report.skipped.append(str(error))
    except OSError as error:
        report.skipped.append(f"{path}: {error.strerror}.")
    yield from faults()


def _cost(parcel: Parcel) -> int:
    return max(_LEAST_COST, len(parcel.content))
