"""Reading the sentences, mentions and coreference clusters that components leave on a Doc."""

import re
import struct
from typing import NamedTuple

import srsly
from spacy.tokens import Doc

from .objects import Offsets

# Id, KB id, label, first and last token, first and last character.
_SAVED_SPAN = struct.Struct(">QQQllll")


class Mention(NamedTuple):
    offsets: Offsets
    label: str
    kb_id: str


def read_sentences(doc: Doc) -> list[Offsets] | None:
    """Without outer whitespace, and without those of nothing else. None without boundaries."""
    if not doc.has_annotation("SENT_START"):
        return None
    texts = ((sentence, sentence.text) for sentence in doc.sents)
    return [
        (sentence.end_char - len(text.lstrip()), sentence.start_char + len(text.rstrip()))
        for sentence, text in texts
        if text.strip()
    ]


def read_span_group(doc: Doc, key: str) -> list[Mention]:
    """A group's spans by character, read from its saved form.

    After retokenizing, its token offsets are stale and iterating over it can raise an IndexError.
    """
    if key not in doc.spans:
        return []
    strings = doc.vocab.strings
    spans = map(_SAVED_SPAN.unpack, srsly.msgpack_loads(doc.spans[key].to_bytes())["spans"])
    return [
        Mention((start, end), strings[label], strings[kb_id])
        for _, kb_id, label, _, _, start, end in spans
        if start < end
    ]


def read_clusters(doc: Doc, prefix: str) -> list[list[Offsets | int]]:
    """Those of span groups and of fastcoref as characters, and coreferee's as head tokens."""
    keys = filter(re.compile(re.escape(prefix) + r"_\d+").fullmatch, doc.spans)
    clusters: list[list[Offsets | int]] = [
        [span.offsets for span in read_span_group(doc, key)] for key in keys
    ]
    # fastcoref has None for a span that it cannot place.
    for cluster in getattr(doc._, "coref_clusters", None) or ():
        clusters.append([(span[0], span[1]) for span in cluster if span is not None])
    # A coreferee mention with several heads, as in "Ada and Charles", is no one entity.
    for chain in getattr(doc._, "coref_chains", None) or ():
        clusters.append([int(m.token_indexes[0]) for m in chain if len(m.token_indexes) == 1])
    return clusters
