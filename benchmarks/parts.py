"""The benchmark's parts. Each gives the named cells of one model's row."""

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import spacy
import transformers
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config, minibatch, registry

from spacy_docrel import get_entities
from spacy_docrel.batching import batches
from spacy_docrel.formats import write_docs
from spacy_docrel.pipeline import RelationExtractor

from .inputs import long_document, read_sizes
from .measuring import Cost, Yardstick, forget_peak_memory, peak_memory, run_python, timed
from .pipelines import build_pipeline, prepared

type Cells = Iterator[tuple[str, Cost]]

_CONFIGS = Path(__file__).parents[1] / "configs"
_TURN_TOKENS = 2000
_TRAINING_BATCH = 4


def as_texts(cells: Cells) -> dict[str, str]:
    return {name: str(cost) for name, cost in cells}


@dataclass
class Bench:
    model: str
    encoder: str
    precision: str
    data: Path
    count: int
    sizes: list[str]
    folder: Path
    gpu_id: int

    @cached_property
    def _halves(self) -> dict[str, tuple[list[Doc], list[Doc]]]:
        """For each size, documents to warm up on and others to time."""
        sizes = read_sizes(self.data, 2 * self.count).items()
        return {size: (docs[: len(docs) // 2], docs[len(docs) // 2 :]) for size, docs in sizes}

    @cached_property
    def _pipeline(self) -> tuple[Language, RelationExtractor]:
        warm, timed = self._halves["abstract"]
        return build_pipeline(self.model, self.encoder, self.precision, [*warm, *timed])

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick(self.encoder)

    def measure(self, part: str) -> dict[str, str]:
        warnings.simplefilter("ignore")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if self.gpu_id >= 0:
            spacy.require_gpu(self.gpu_id)
        return as_texts(getattr(self, part)())

    def component(self) -> Cells:
        """From Docs with entities to `doc._.relations`."""
        nlp, component = self._pipeline
        for size in self.sizes:
            yield (
                size,
                self._compare(size, partial(prepared, nlp), lambda docs: [*component.pipe(docs)]),
            )

    def library(self) -> Cells:
        """From raw text, so with the tokenizer, the ruler and any parser."""
        nlp = self._pipeline[0]
        calls: dict[str, Callable[[list[str]], Any]] = {
            "nlp(text)": lambda texts: [*map(nlp, texts)],
            "nlp.pipe": lambda texts: [*nlp.pipe(texts)],
        }
        for name, call in calls.items():
            for size in self.sizes:
                yield (
                    f"{name}, {size}",
                    self._compare(size, lambda docs: [d.text for d in docs], call),
                )

    def step(self) -> Cells:
        """`update`, with the config's batches and optimizer."""
        nlp, component = self._pipeline
        settings = load_config(_CONFIGS / f"{self.model}.cfg", interpolate=True)["training"]
        made = registry.resolve({key: settings[key] for key in ("batcher", "optimizer")})
        update = partial(component.update, sgd=made["optimizer"], drop=settings["dropout"])
        random.seed(0)
        for docs in self._halves["abstract"]:
            steps = list(made["batcher"](map(Example, prepared(nlp, docs), docs, strict=True)))
            groups = [[example.reference for example in batch] for batch in steps]
            cost = self._yardstick.compare(groups, (partial(update, batch) for batch in steps))
        yield "abstract", cost

    def commands(self) -> Cells:
        """New processes, so with start-up."""
        self._pipeline[0].to_disk(self.folder / "model")
        for size in self.sizes:
            docs = self._halves[size][1]
            corpus, yardstick = self.folder / f"{size}.spacy", self._yardstick.seconds(docs)
            texts = corpus.with_suffix(".jsonl")
            write_docs(docs, corpus)
            write_docs(map(self._pipeline[0].make_doc, (doc.text for doc in docs)), texts)
            files = [texts, "-m", self.folder / "model", "-o", self.folder / "out.jsonl"]
            cost = run_python("-m", "spacy_docrel", "extract", *files, "--gpu-id", self.gpu_id)
            yield f"extract, {size}", cost._replace(ratio=cost.seconds / yardstick)
            cost = self._train(corpus, len(list(minibatch(docs, _TRAINING_BATCH))))
            yield f"train, {size}", cost._replace(ratio=cost.seconds / yardstick)

    def long(self) -> Cells:
        """The component on one document. The second cell's ratio is to the first's time."""
        nlp, component = self._pipeline
        warm, docs = self._halves["abstract"]
        component.predict([long_document(prepared(nlp, warm), 10_000)])
        parts, first = prepared(nlp, docs), None
        for tokens in (10_000, 100_000):
            doc = long_document(parts, tokens)
            forget_peak_memory()
            seconds = timed(partial(list, component.pipe([doc])))
            name = f"{len(doc):,} tokens, {len(get_entities(doc)):,} entities"
            yield name, Cost(seconds, peak_memory(), first and seconds / first)
            first = seconds

    def _compare(
        self, size: str, prepare: Callable[[Sequence[Doc]], list], call: Callable[[list], Any]
    ) -> Cost:
        warm, docs = self._halves[size]
        self._yardstick.seconds(warm[:2])
        call(prepare(warm))
        groups = list(batches(docs, len, _TURN_TOKENS))
        return self._yardstick.compare(groups, [partial(call, prepare(group)) for group in groups])

    def _train(self, corpus: Path, steps: int) -> Cost:
        """One epoch without an entity component, evaluated on one sentence."""
        config, dev = _CONFIGS / f"{self.model}.cfg", self.folder / "dev.spacy"
        write_docs(self._halves["sentence"][0][:1], dev)
        names = [name for name in load_config(config)["nlp"]["pipeline"] if name != "ner"]
        settings = {
            "gpu-id": self.gpu_id,
            "paths.train": corpus,
            "paths.dev": dev,
            "paths.encoder": self.encoder,
            "nlp.pipeline": str(names).replace("'", '"'),
            "training.max_steps": steps,
        }
        options = [part for key, value in settings.items() for part in (f"--{key}", value)]
        return run_python("-m", "spacy", "train", config, *options)
