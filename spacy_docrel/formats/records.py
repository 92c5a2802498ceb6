"""From a record to a Doc."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, cast

import numpy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import filter_spans
from thinc.types import Ints2d

from ..annotation import (
    UNTYPED,
    Entity,
    Offsets,
    Relation,
    get_doc_id,
    set_doc_id,
    set_entities,
    set_relations,
)
from ..errors import DocRelError
from .base import ReadReport
from .extras import Extras
from .schema import DocumentRecord, SpanRecord, check_index

MENTIONS_KEY = "mentions"
"""The span group that holds all mentions, overlapping ones too."""
_MOST_COVERED = 20_000_000
# spaCy's rules take time with the square of the symbols between two spaces.
_MOST_MARKS = 10_000


def build_doc(record: DocumentRecord, nlp: Language, report: ReadReport) -> Doc:
    spans = _SpanChecker(record.text)
    sentences = spans.offsets("sentences", record.sentences or ())
    mentions = [
        spans.offsets(f"entities[{index}].mentions", entity.mentions)
        for index, entity in enumerate(record.entities or ())
    ]
    doc = _tokenize(nlp, record.text, set(chain(*sentences, *chain(*mentions))))
    if record.id is not None:
        set_doc_id(doc, record.id)
    if sentences:
        _set_sentences(doc, sentences)
    extras = Extras()
    extras.keep_document(record, sentences)

    entities = _keep_apart(
        Entity.from_offsets(doc, places, label=given.label, kb_id=given.kb_id, text=given.text)
        for given, places in zip(record.entities or (), mentions, strict=True)
    )
    for entity, given, places in zip(entities, record.entities or (), mentions, strict=True):
        extras.keep_entity(entity, given, places)
    if record.entities is not None:
        give_entities(doc, entities)

    relations = []
    for index, fact in enumerate(record.relations or ()):
        check_index(f"relations[{index}].head", fact.head, len(entities), "entities")
        check_index(f"relations[{index}].tail", fact.tail, len(entities), "entities")
        evidence = spans.offsets(f"relations[{index}].evidence", fact.evidence)
        head, tail = entities[fact.head], entities[fact.tail]
        relations.append(Relation(head, tail, fact.label, score=fact.score, evidence=evidence))
        extras.keep_relation(relations[-1], fact, evidence)
    if record.relations is not None:
        set_relations(
            doc,
            relations,
            entities=entities,
            complete=record.all_relations_listed,
            unscored_pairs=record.unscored_pairs,
        )
    extras.store(doc)
    report.trimmed_spans += spans.trimmed
    return doc


def unlabelled_copy(doc: Doc, entities: Sequence[Entity]) -> Doc:
    """A new Doc with only the id, tokens and sentences of `doc`, and these of its entities."""
    words, spaces = [token.text for token in doc], [bool(token.whitespace_) for token in doc]
    copy = Doc(doc.vocab, words=words, spaces=spaces)
    for attr in ("NORM", "SENT_START"):
        copy.from_array(attr, cast(Ints2d, doc.to_array(attr)))
    if (doc_id := get_doc_id(doc)) is not None:
        set_doc_id(copy, doc_id)
    set_entities(copy, entities)
    return copy


def give_entities(doc: Doc, entities: Sequence[Entity]) -> None:
    """Fix the Doc's entities, and show them in the span group and `doc.ents` if those are unset."""
    set_entities(doc, entities)
    spans = {}
    for entity in entities:
        for span in entity.mentions:
            span.label_ = entity.label or UNTYPED
            spans[span.start, span.end, span.label_, span.kb_id_] = span
    ordered = [spans[key] for key in sorted(spans)]
    if MENTIONS_KEY not in doc.spans:
        doc.spans[MENTIONS_KEY] = ordered
    if not doc.has_annotation("ENT_IOB"):
        doc.set_ents(filter_spans(ordered))


def _keep_apart(entities: Iterable[Entity]) -> list[Entity]:
    """Number an entity that repeats another in every field, or their facts would merge."""
    seen: Counter[Entity] = Counter()
    distinct = []
    for entity in entities:
        repeat = seen[entity]
        seen[entity] += 1
        distinct.append(
            Entity.from_record(entity.doc, {**entity, "repeat": repeat}) if repeat else entity
        )
    return distinct


class _SpanChecker:
    """Checks spans against the text and trims their outer whitespace."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.trimmed = self._covered = 0

    def offsets(self, name: str, spans: Iterable[SpanRecord]) -> list[Offsets]:
        return [self._trim(f"{name}[{index}]", span) for index, span in enumerate(spans)]

    def _trim(self, name: str, span: SpanRecord) -> Offsets:
        found = check_span(name, span, self.text)
        self._covered += len(found)
        if self._covered > _MOST_COVERED:
            raise DocRelError(
                f"With {name}, the document's spans cover over {_MOST_COVERED:,} characters in "
                "all. Check their offsets, or split it."
            )
        self.trimmed += found != found.strip()
        return span.end - len(found.lstrip()), span.start + len(found.rstrip())


def check_span(name: str, span: SpanRecord, text: str) -> str:
    """The characters of `text` that the span covers, if it fits them."""
    found = text[span.start : span.end]
    where = f"{name} runs from character {span.start} to {span.end}"
    if span.end > len(text):
        raise DocRelError(f"{where}, but the text ends at {len(text)}.")
    if not found.strip():
        raise DocRelError(f"{where}, which is empty or only whitespace.")
    if span.text is not None and span.text.strip() != found.strip():
        raise DocRelError(f"{where}, which is {found!r}, but its text is {span.text!r}.")
    return found


def covering(fragments: Sequence[dict[str, int]]) -> dict[str, Any]:
    """A discontinuous mention is the span that covers it, and keeps its `fragments`."""
    start, end = min(at["start"] for at in fragments), max(at["end"] for at in fragments)
    return {"start": start, "end": end, **({"fragments": fragments} if len(fragments) > 1 else {})}


def make_doc(nlp: Language, text: str) -> Doc:
    """`nlp.make_doc`, with a message for each text that it cannot take."""
    if len(text) > nlp.max_length:
        raise DocRelError(
            f"The text has {len(text):,} characters, and the pipeline takes {nlp.max_length:,}. "
            "Split it, or raise nlp.max_length."
        )
    if len(text) > _MOST_MARKS and isinstance(nlp.tokenizer, Tokenizer):
        for run in (run for run in text.split() if len(run) > _MOST_MARKS):
            if len(run) - sum(map(str.isalnum, run)) > _MOST_MARKS:
                raise DocRelError(
                    f"At character {text.index(run):,}, the text has over {_MOST_MARKS:,} symbols "
                    "without a space. Remove or break up that stretch."
                )
    try:
        doc = nlp.make_doc(text)
    except UnicodeEncodeError as error:
        raise DocRelError(
            f"The text is not valid UTF-8: it has {error.object[error.start]!r}, which is a stray "
            "byte or half a surrogate pair."
        ) from error
    if doc.text != text:
        raise DocRelError("The pipeline's tokenizer changes this text, so offsets would be wrong.")
    return doc


def _tokenize(nlp: Language, text: str, edges: set[int]) -> Doc:
    """The tokenizer's tokens, split further so that none crosses one of the `edges`."""
    doc = make_doc(nlp, text)
    inner = sorted(edges - {at for token in doc for at in (token.idx, token.idx + len(token))})
    if not inner:
        return doc
    words: list[str] = []
    spaces, norms = [], {}
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        cuts = inner[bisect_right(inner, start) : bisect_left(inner, end)]
        if not cuts:
            norms[len(words)] = token.norm_
        words += [text[left:right] for left, right in pairwise([start, *cuts, end])]
        spaces += [*(False for _ in cuts), bool(token.whitespace_)]
    split = Doc(nlp.vocab, words=words, spaces=spaces)
    for index, norm in norms.items():
        split[index].norm_ = norm
    return split


def _set_sentences(doc: Doc, sentences: Sequence[Offsets]) -> None:
    """Text that lies between the given sentences becomes a sentence of its own."""
    for earlier, later in pairwise(sorted(sentences)):
        if later[0] < earlier[1]:
            raise DocRelError(f"The sentences at characters {earlier} and {later} overlap.")
    starts, ends = map(set, zip(*sentences, strict=True))
    flags, has_words, is_closed = [], False, False
    for token in doc:
        is_word = not token.is_space
        flags.append(has_words and is_word and (is_closed or token.idx in starts))
        if is_word:
            has_words, is_closed = True, token.idx + len(token) in ends
    flags[0] = True
    # Token.is_sent_start scans the whole Doc on each assignment.
    doc.from_array("SENT_START", cast(Ints2d, numpy.where(flags, 1, -1).astype("uint64")))
