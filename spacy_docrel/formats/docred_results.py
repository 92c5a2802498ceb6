"""DocRED's result.json: predicted facts that point into the gold documents by title."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from pydantic import Field
from spacy.tokens import Doc

from ..annotation import Relation, get_doc_id, get_entities, read_sentences, set_relations
from ..errors import DocRelError
from .base import Entry, Format, Reading
from .files import input_name
from .json_values import has_key, json_records
from .records import unlabelled_copy
from .schema import Index, Name, Part, check_index


class _Result(Part):
    title: str
    h_idx: Index
    t_idx: Index
    r: Name
    evidence: list[Index] = Field(default_factory=list)


class _Target:
    """A copy of a gold document, which collects the facts predicted for it."""

    def __init__(self, gold: Doc) -> None:
        self.doc = unlabelled_copy(gold, get_entities(gold))
        self.entities = get_entities(self.doc)
        self.sentences = read_sentences(gold) or []
        self.relations: list[Relation] = []

    def add(self, result: _Result) -> None:
        check_index("h_idx", result.h_idx, len(self.entities), "entities")
        check_index("t_idx", result.t_idx, len(self.entities), "entities")
        for number in result.evidence:
            check_index("evidence", number, len(self.sentences), "sentences")
        head, tail = self.entities[result.h_idx], self.entities[result.t_idx]
        evidence = [self.sentences[number] for number in result.evidence]
        self.relations.append(Relation(head, tail, result.r, evidence=evidence))


def read(reading: Reading) -> Iterator[Entry]:
    if reading.gold is None:
        raise DocRelError(
            f"{input_name(reading.path)} holds DocRED results, which have no texts. Score it with "
            "`docrel evaluate GOLD --predictions FILE`."
        )
    targets = list(map(_Target, reading.gold))
    by_title = defaultdict(list)
    for target in targets:
        by_title[get_doc_id(target.doc)].append(target)
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            result = _Result.model_validate(parse())
            named = by_title[result.title]
            if len(named) != 1:
                raise DocRelError(
                    f"The title {result.title!r} must name one gold document, and it names "
                    f"{len(named)}. Check that the results were made for this gold file."
                )
            named[0].add(result)
    for number, target in enumerate(targets, 1):
        set_relations(target.doc, target.relations)
        yield f"gold document {number}", target.doc


FORMAT = Format("docred-results", (), read, recognises=partial(has_key, key="h_idx"))
