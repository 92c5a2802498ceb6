"""spaCy's own format: a DocBin with user data."""

import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from spacy.tokens import Doc, DocBin

from ..annotation import has_given_entities, has_relations, read_gold, set_relations, unscored_pairs
from ..errors import DocRelError
from .base import Entry, Format, Reading
from .files import input_name
from .records import give_entities


def read(reading: Reading) -> Iterator[Entry]:
    content = reading.stream.read()
    try:
        docs = DocBin(store_user_data=True).from_bytes(content).get_docs(reading.vocab)
    except (ValueError, KeyError, TypeError) as error:
        raise DocRelError(
            f"{input_name(reading.path)} is not a whole .spacy file. Write it again with "
            "`docrel convert` or DocBin(store_user_data=True)."
        ) from error
    for number, doc in enumerate(docs, 1):
        with reading.record(place := f"record {number}"):
            if not has_given_entities(doc):
                _group_mentions(doc, reading)
            yield place, doc


def _group_mentions(doc: Doc, reading: Reading) -> None:
    if has_relations(doc):
        gold = read_gold(doc, reading.mentions)
        give_entities(doc, gold.entities)
        set_relations(
            doc,
            gold.relations,
            entities=gold.entities,
            complete=gold.complete,
            unscored_pairs=unscored_pairs(doc),
        )
    elif len(doc) and reading.mentions.is_annotated(doc):
        give_entities(doc, reading.mentions.entities(doc))


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    stream.write(DocBin(store_user_data=True, docs=docs).to_bytes())


def _recognises(head: bytes) -> bool:
    try:
        return zlib.decompressobj().decompress(head, 16)[1:].startswith(b"\xa7version")
    except zlib.error:
        return False


FORMAT = Format("spacy", (".spacy",), read, write, _recognises)
