"""spaCy's own format: a DocBin with user data."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from spacy.tokens import Doc, DocBin

from ..annotation import has_given_entities, has_relations, read_gold, set_relations, unscored_pairs
from ..errors import DocRelError
from .base import Entry, Format, Reading
from .files import check_size, input_name
from .records import give_entities

_CHUNK_BYTES = 1 << 14


def read(reading: Reading) -> Iterator[Entry]:
    content = reading.stream.read()
    try:
        _check_unpacked_size(content, reading.path)
        docs = DocBin(store_user_data=True).from_bytes(content).get_docs(reading.vocab)
    except DocRelError:
        raise
    except (ValueError, LookupError, TypeError, zlib.error) as error:
        raise DocRelError(
            f"{input_name(reading.path)} is not a whole .spacy file. Write it again with "
            "`docrel convert` or DocBin(store_user_data=True)."
        ) from error
    for number, doc in enumerate(docs, 1):
        with reading.record(place := f"record {number}"):
            if not has_given_entities(doc):
                _group_mentions(doc, reading)
            yield place, doc


def _check_unpacked_size(content: bytes, path: Path) -> None:
    unpacker, size = zlib.decompressobj(), 0
    for start in range(0, len(content), _CHUNK_BYTES):
        size += len(unpacker.decompress(content[start : start + _CHUNK_BYTES]))
        check_size(size, path)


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
