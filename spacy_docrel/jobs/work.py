"""The work on one batch of documents, which is the same wherever it runs."""

import io
import json
import warnings
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from importlib.metadata import version
from typing import NamedTuple

from spacy.tokens import Doc

from ..annotation import set_relations, unscored_pairs
from ..errors import DocRelError
from ..formats import FORMATS, Parcel, ReadReport
from ..pipeline import UnscoredPairsWarning
from .models import Model, load_model

# spaCy keeps every word that it has seen, so a pipeline is loaded anew after this many new ones.
_MOST_STRINGS = 500_000


@dataclass(frozen=True)
class Job:
    """All that a worker must know."""

    model: str | None
    component: str | None
    gpu_id: int
    threshold: float | None
    precision: float | None
    format: str  # of the results: "jsonl" or "spacy"

    def load(self) -> Model:
        """Once a process, and a forked worker has its parent's."""
        model, strings = _load(self)
        if len(model.nlp.vocab.strings) > strings + _MOST_STRINGS:
            forget_model()
        return _load(self)[0]

    def fingerprint(self) -> bytes:
        """Changes with the settings, the release and the model's files."""
        folder = self.load().nlp.path
        assert folder is not None
        files = ((path, path.stat()) for path in sorted(folder.rglob("*")) if path.is_file())
        stamps = [(path.name, stat.st_size, stat.st_mtime_ns) for path, stat in files]
        return json.dumps([astuple(self), version("spacy-docrel"), stamps]).encode()


class Batch(NamedTuple):
    key: bytes  # a hash of the job and of the parcels
    parcels: list[Parcel]


@dataclass
class Result:
    key: bytes
    content: bytes = b""  # a whole file in the job's format
    documents: int = 0
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    trimmed_spans: int = 0
    unscored_pairs: int = 0


def process(job: Job, batch: Batch) -> Result:
    """A document that fails is named in the result, and the others go on."""
    model, result = job.load(), Result(batch.key)
    with warnings.catch_warnings(record=True) as caught:
        # They are counted for the whole job.
        warnings.simplefilter("ignore", UnscoredPairsWarning)
        try:
            docs = _annotate(model, batch.parcels, result)
        except Exception:
            docs = [doc for parcel in batch.parcels for doc in _alone(model, parcel, result)]
    extension, stream, write = model.component.extension, io.BytesIO(), FORMATS[job.format].write
    assert write is not None
    write(docs, stream, extension)
    result.content, result.documents = stream.getvalue(), len(docs)
    result.warnings = [str(warning.message) for warning in caught]
    result.unscored_pairs = sum(unscored_pairs(doc, extension) for doc in docs)
    return result


def forget_model() -> None:
    _load.cache_clear()


@lru_cache(maxsize=1)
def _load(job: Job) -> tuple[Model, int]:
    """With the number of strings that it starts with."""
    settings = {"threshold": job.threshold, "precision": job.precision}
    model = load_model(job.model, job.component, job.gpu_id, **settings)
    return model, len(model.nlp.vocab.strings)


def _annotate(model: Model, parcels: list[Parcel], result: Result) -> list[Doc]:
    report = ReadReport()
    docs = [parcel.open(model.nlp, report) for parcel in parcels]
    for doc in docs:
        # A corpus's own facts must not pass for predictions, whatever name those are kept under.
        set_relations(doc, None)
    docs = list(model.pipe(docs))
    result.trimmed_spans += report.trimmed_spans
    return docs


def _alone(model: Model, parcel: Parcel, result: Result) -> list[Doc]:
    try:
        return _annotate(model, [parcel], result)
    except Exception as error:
        cause = error if isinstance(error, DocRelError) else f"{type(error).__name__}: {error}"
        result.failures.append(f"{parcel.place}: {cause}" if parcel.place else str(cause))
        return []
