"""Loading a pipeline, and running it with gold entities or on raw text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import Annotation, get_entities, get_relations
from ..errors import DocRelError
from ..formats import unlabelled_copy
from ..pipeline import STARTER, RelationExtractor, load_pipeline

# Far below nlp.batch_size, so that results appear soon and memory stays flat.
_BATCH_DOCS = 32

_ENTITY_ATTRS = {"doc.ents", "token.ent_iob", "token.ent_type"}
_SENTENCE_ATTRS = {"doc.sents", "token.is_sent_start"}


def blank_pipeline(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise DocRelError(f"Cannot make a tokenizer for --lang {lang!r}: {error}") from error


@dataclass(frozen=True)
class Model:
    """A trained pipeline and its relation component."""

    nlp: Language
    component: RelationExtractor

    def pipe(self, docs: Iterable[Doc], disable: Iterable[str] = ()) -> Iterator[Doc]:
        return self.nlp.pipe(docs, batch_size=_BATCH_DOCS, disable=list(disable))

    def with_gold_entities(self, gold: Sequence[Annotation]) -> Iterator[Annotation]:
        """Predictions on copies that hold the gold entities and sentences, and no gold facts."""
        has_sentences = all(known.doc.has_annotation("SENT_START") for known in gold)
        given = _ENTITY_ATTRS | _SENTENCE_ATTRS if has_sentences else _ENTITY_ATTRS
        assigned = {name: set(self.nlp.get_pipe_meta(name).assigns) for name in self.nlp.pipe_names}
        needless = [name for name, attrs in assigned.items() if attrs and attrs <= given]
        copies = (unlabelled_copy(known.doc, known.entities) for known in gold)
        return map(self._annotation, self.pipe(copies, needless))

    def from_raw_text(self, gold: Sequence[Annotation]) -> Iterator[Annotation]:
        docs = (self.nlp.make_doc(known.doc.text) for known in gold)
        return map(self._annotation, self.pipe(docs))

    def takes_raw_text(self, sample: str) -> bool:
        """Whether the components before the relation component set entities and sentences."""
        names = self.nlp.pipe_names
        doc = self.nlp(sample, disable=names[names.index(self.component.name) :])
        return self.component.mentions.is_annotated(doc) and doc.has_annotation("SENT_START")

    def _annotation(self, doc: Doc) -> Annotation:
        extension = self.component.extension
        return Annotation(doc, get_entities(doc, extension), get_relations(doc, extension))


def load_model(
    name: str | None,
    component: str | None,
    gpu_id: int,
    *,
    threshold: float | None = None,
    precision: float | None = None,
) -> Model:
    if threshold is not None and precision is not None:
        raise DocRelError("Give either --threshold or --precision.")
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:
            raise DocRelError(
                f"GPU {gpu_id} needs CUDA builds of torch and CuPy, and a device of that number. "
                f"Leave out --gpu-id to use the CPU. The cause: {error}"
            ) from error
    nlp = load_pipeline(STARTER if name is None else name)
    found = {key: pipe for key, pipe in nlp.pipeline if isinstance(pipe, RelationExtractor)}
    if not found:
        raise DocRelError(
            f"The pipeline {name!r} has no relation component. Train one with `spacy train`."
        )
    if component is None and len(found) == 1:
        (component,) = found
    if component not in found:
        raise DocRelError(f"Choose a relation component with --component: {', '.join(found)}.")
    for other in found.keys() - {component}:
        nlp.disable_pipe(other)
    if threshold is not None:
        found[component].threshold = threshold
    if precision is not None:
        found[component].target_precision = precision
    return Model(nlp, found[component])
