"""Pipelines that cost what trained ones do, without being trained."""

from collections.abc import Sequence
from functools import cache

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_docrel import get_entities, get_relations
from spacy_docrel.formats import unlabelled_copy
from spacy_docrel.ml import shim_of
from spacy_docrel.pipeline import RelationExtractor

FACTORIES = {
    "reasoner": "relation_extractor",
    "hin": "docrel_hin",
    "lsr": "docrel_lsr",
    "agcn": "docrel_agcn",
}
PARSER = "en_core_web_sm"


def build_pipeline(
    model: str, encoder: str, precision: str, docs: Sequence[Doc]
) -> tuple[Language, RelationExtractor]:
    """Sentences or a parse, a ruler for the documents' names, and the component."""
    nlp = spacy.blank("en")
    config = {"model": {"encoder": {"name": encoder}, "precision": precision}}
    component = nlp.add_pipe(FACTORIES[model], name="docrel", config=config)
    assert isinstance(component, RelationExtractor)
    component.initialize(lambda: [Example(doc, doc) for doc in docs])
    if component.reads_parse:
        for name in ("tok2vec", "parser"):
            nlp.add_pipe(name, source=_parser(), before="docrel")
    else:
        nlp.add_pipe("sentencizer", before="docrel")
    names = {
        (n, entity.label) for doc in docs for entity in get_entities(doc) for n in entity.names
    }
    ruler = nlp.add_pipe("entity_ruler", before="docrel")
    patterns = [{"pattern": name, "label": label} for name, label in sorted(names)]
    ruler.add_patterns(patterns)  # type: ignore[attr-defined]
    _find_as_many_facts(nlp, component, docs[:30])
    return nlp, component


def prepared(nlp: Language, docs: Sequence[Doc]) -> list[Doc]:
    """Copies with what the component reads: the gold entities and sentences, and any parse."""
    copies = (unlabelled_copy(doc, get_entities(doc)) for doc in docs)
    copies = (Doc(nlp.vocab).from_bytes(copy.to_bytes()) for copy in copies)
    return list(nlp.pipe(copies, disable=["entity_ruler", "docrel"]))


def _find_as_many_facts(nlp: Language, component: RelationExtractor, docs: Sequence[Doc]) -> None:
    """Set the threshold that gives as many facts as the gold has. Decoding them takes time."""
    with torch.no_grad():
        shim_of(component.model).network.architecture.output.bias.add_(3)
    component.threshold = 0
    scores = sorted(
        f.score for doc in component.pipe(prepared(nlp, docs)) for f in get_relations(doc)
    )
    threshold = scores[-sum(len(get_relations(doc)) for doc in docs)]
    component.threshold = None
    component.cfg["tuned_threshold"] = threshold


@cache
def _parser() -> Language:
    return spacy.load(PARSER)
