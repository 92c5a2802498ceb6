"""Entities from mentions that carry KB ids, as in PubTator and BioC."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ..annotation import NO_KB_ID, UNTYPED
from ..errors import DocRelError
from .base import Reading
from .schema import DocumentRecord, EntityRecord, SpanRecord

LOCAL_ID = "docrel:"
"""Starts an id that we wrote for an entity that had none. It holds within its document only."""

# tmVar writes one variant as "p|SUB|V|600|E", with a sequence type of one letter or none.
_VARIANT_ID = re.compile(r"(tmvar:)?[a-z]?\|[a-z]{2}.*\|", re.IGNORECASE)
_VARIANT_TYPE = re.compile("variant|mutation", re.IGNORECASE)

type _Placed = tuple[str, DocumentRecord]


class LinkedMention(NamedTuple):
    span: SpanRecord
    label: str
    id_column: str


def entities_by_id(
    mentions: Sequence[LinkedMention], arguments: set[str]
) -> tuple[list[EntityRecord], dict[str | int, int]]:
    """One entity a KB id, and one for each mention without an id. `arguments` are the facts' ids.

    With them, the entity's position for each id and for each mention's number.
    """
    named = arguments | {mention.id_column for mention in mentions}
    groups: dict[str | int, list[LinkedMention]] = defaultdict(list)
    first_keys = []
    for index, mention in enumerate(mentions):
        ids = _split_ids(mention)
        if len(ids) > 1 and mention.id_column in arguments:
            # BioRED has facts about a whole composite. Parts that nothing else names would be
            # its twins without the fact.
            ids = [mention.id_column, *(part for part in ids if part in named)]
        keys: Sequence[str | int] = ids or (index,)
        for key in keys:
            groups[key].append(mention)
        first_keys.append(keys[0])
    rows = {key: row for row, key in enumerate(groups)}
    rows |= {index: rows[key] for index, key in enumerate(first_keys)}
    return [_entity(key, group) for key, group in groups.items()], rows


def unless_never_annotated(records: Iterator[_Placed], reading: Reading) -> Iterator[_Placed]:
    """Only the rest of a file can tell a document without facts from one that was not labelled."""
    ahead = []
    for entry in records:
        ahead.append(entry)
        if entry[1].relations or (entry[1].entities and not reading.needs_facts):
            yield from chain(ahead, records)
            return
    has_mentions = any(record.entities for _, record in ahead)
    for place, record in ahead:
        record.entities, record.relations = record.entities if has_mentions else None, None
        yield place, record


def row_of(kb_id: str, rows: dict[str | int, int]) -> int:
    if kb_id not in rows:
        cause = "stands for no id" if kb_id in NO_KB_ID else "no mention in this document has"
        raise DocRelError(f"The relation has the argument {kb_id!r}, which {cause}.")
    return rows[kb_id]


def _entity(key: str | int, mentions: list[LinkedMention]) -> EntityRecord:
    label = Counter(mention.label for mention in mentions).most_common(1)[0][0]
    return EntityRecord(
        label="" if label == UNTYPED else label,
        kb_id=key if isinstance(key, str) and not key.startswith(LOCAL_ID) else "",
        mentions=[mention.span for mention in mentions],
    )


def _split_ids(mention: LinkedMention) -> list[str]:
    is_variant = _VARIANT_TYPE.search(mention.label) or _VARIANT_ID.match(mention.id_column)
    parts = map(str.strip, re.split("," if is_variant else "[,|]", mention.id_column))
    return [part for part in dict.fromkeys(parts) if part not in NO_KB_ID]
