"""DocRED and Re-DocRED: tokenized sentences, with entities as lists of mentions."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any, BinaryIO

from pydantic import Field
from spacy.tokens import Doc, Span

from ..annotation import Offsets, describe, get_doc_id
from ..errors import DocRelError
from .base import Entry, Format, Reading
from .contents import read_contents
from .json_values import has_key, json_records, write_json_array
from .schema import DocumentRecord, Index, Name, Part, Tag, check_index
from .spacing import restore_spacing


class _Mention(Part):
    sent_id: Index
    pos: tuple[Index, Index]
    type: Tag = ""


class _Label(Part):
    h: Index
    t: Index
    r: Name
    evidence: list[Index] = Field(default_factory=list)


class _Document(Part):
    title: str | None = None
    sents: list[list[str]]
    vertexSet: list[Annotated[list[_Mention], Field(min_length=1)]]
    labels: list[_Label] | None = None


def read(reading: Reading) -> Iterator[Entry]:
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            yield place, _to_record(_Document.model_validate(parse()))


def _to_record(document: _Document) -> DocumentRecord:
    text, tokens = restore_spacing(document.sents)
    # An empty sentence keeps its number, since evidence counts it.
    sentences = [
        {"start": places[0][0], "end": places[-1][1]} if "".join(words).strip() else None
        for words, places in zip(document.sents, tokens, strict=True)
    ]
    entities = [
        {
            "label": Counter(mention.type for mention in mentions).most_common(1)[0][0],
            "mentions": [
                _locate(f"vertexSet[{row}][{column}]", mention, tokens)
                for column, mention in enumerate(mentions)
            ],
        }
        for row, mentions in enumerate(document.vertexSet)
    ]
    relations = []
    for index, label in enumerate(document.labels or ()):
        check_index(f"labels[{index}].h", label.h, len(entities), "entities")
        check_index(f"labels[{index}].t", label.t, len(entities), "entities")
        for number in label.evidence:
            check_index(f"labels[{index}].evidence", number, len(sentences), "sentences")
        evidence = [sentences[number] for number in label.evidence if sentences[number]]
        relations.append({"head": label.h, "tail": label.t, "label": label.r, "evidence": evidence})
    return DocumentRecord.model_validate(
        {
            **(document.model_extra or {}),
            "id": document.title,
            "text": text,
            "sentences": list(filter(None, sentences)),
            "entities": entities,
            "relations": None if document.labels is None else relations,
        }
    )


def _locate(name: str, mention: _Mention, tokens: Sequence[Sequence[Offsets]]) -> dict[str, int]:
    check_index(f"{name}.sent_id", mention.sent_id, len(tokens), "sentences")
    places, (start, end) = tokens[mention.sent_id], mention.pos
    if not start < end <= len(places):
        raise DocRelError(
            f"{name}.pos is [{start}, {end}], which is empty or outside its sentence of "
            f"{len(places)} tokens. It counts from the sentence's start, and the end is exclusive."
        )
    return {"start": places[start][0], "end": places[end - 1][1]}


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    records = (_from_doc(doc, get_doc_id(doc) or str(n), extension) for n, doc in enumerate(docs))
    write_json_array(records, stream)


def _from_doc(doc: Doc, title: str, extension: str) -> dict[str, Any]:
    contents = read_contents(doc, extension)
    sentences = [doc[:]] if contents.sentences is None else list(doc.sents)
    starts = [sentence.start for sentence in sentences]

    def numbers(span: Span) -> range:
        return range(bisect_right(starts, span.start) - 1, bisect_right(starts, span.end - 1))

    def mention(span: Span) -> dict[str, Any]:
        number, *later = numbers(span)
        if later:
            raise DocRelError(
                f"The mention {span.text!r} in the document {describe(doc)} crosses a sentence "
                "boundary, which DocRED's format cannot hold. Write jsonl or spacy."
            )
        pos = [span.start - starts[number], span.end - starts[number]]
        return {"name": span.text, "sent_id": number, "pos": pos, "type": span.label_}

    record: dict[str, Any] = {
        "title": title,
        "vertexSet": [list(map(mention, entity.mentions)) for entity in contents.entities or ()],
        "sents": [[token.text for token in sentence] for sentence in sentences],
    }
    if contents.relations is not None:
        record["labels"] = [
            {
                "h": head,
                "t": tail,
                "r": relation.label,
                "evidence": list(dict.fromkeys(n for at in relation.evidence for n in numbers(at))),
            }
            for head, tail, relation in contents.relations
        ]
    return record


FORMAT = Format("docred", (".json",), read, write, partial(has_key, key="vertexSet"))
