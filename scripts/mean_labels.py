"""Join several teachers' labels: `python -m scripts.mean_labels OUTPUT RELABELLED...`."""

from collections import defaultdict
from pathlib import Path

import typer
from spacy.tokens import Doc

from spacy_docrel import Relation, get_entities, get_relations, set_relations
from spacy_docrel.formats import read_docs, write_docs


def write_mean_labels(output: Path, relabelled: list[Path], threshold: float = 0.02) -> None:
    """Each fact gets the mean of its scores, counting 0 in a file that lacks it."""
    copies = zip(*map(read_docs, relabelled), strict=True)
    write_docs((_with_mean_scores(docs, threshold) for docs in copies), output)


def _with_mean_scores(docs: tuple[Doc, ...], threshold: float) -> Doc:
    entities, found = get_entities(docs[0]), defaultdict(list)
    if any(get_entities(doc) != entities for doc in docs[1:]):
        raise typer.BadParameter("The files must be relabelled copies of one corpus.")
    for fact in (fact for doc in docs for fact in get_relations(doc)):
        found[fact.head, fact.tail, fact.label].append(fact)
    facts = []
    for alike in found.values():
        surest = max(alike, key=lambda fact: fact.score)
        if (score := sum(fact.score for fact in alike) / len(docs)) >= threshold:
            facts.append(Relation.from_record(docs[0], surest | {"score": score}))
    set_relations(docs[0], facts, entities=entities)
    return docs[0]


if __name__ == "__main__":
    typer.run(write_mean_labels)
