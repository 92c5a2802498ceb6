from types import SimpleNamespace

import pytest
import spacy
from spacy.tokens import Doc, Span

from spacy_docrel.annotation import MentionSource

nlp = spacy.blank("en")


def groups(doc, **settings):
    return [entity.names for entity in MentionSource(**settings).entities(doc)]


def with_mentions(*mentions):
    """A Doc that lists (text, type) or (text, type, KB id) mentions."""
    doc, spans, start = nlp(" ; ".join(mention[0] for mention in mentions)), [], 0
    for text, *labels in mentions:
        spans.append(doc.char_span(start, start + len(text), *labels))
        start += len(text) + 3
    doc.ents = spans
    return doc


def test_equal_names_of_one_type_are_one_entity():
    doc = with_mentions(("Tarn", "PER"), ("Tarn", "LOC"), ("TARN", "PER"))
    assert groups(doc) == [("Tarn", "TARN"), ("Tarn",)]


def test_kb_ids_join_other_names_and_part_equal_ones():
    doc = with_mentions(("Tarn", "LOC", "Q1"), ("Tarn", "LOC", "Q2"), ("Old Town", "LOC", "Q1"))
    assert groups(doc) == [("Tarn", "Old Town"), ("Tarn",)]


def test_the_id_for_no_id_joins_nothing():
    doc = with_mentions(("Ada", "PER", "NIL"), ("Bo", "PER", "NIL"))
    assert groups(doc) == [("Ada",), ("Bo",)]


def test_coreference_joins_named_mentions_only():
    doc = nlp("Norvex grew. It hired. The Firm's staff left.")
    doc.ents = [Span(doc, 0, 1, "ORG"), Span(doc, 7, 8, "ORG")]
    doc.spans["coref_clusters_1"] = [doc[0:1], doc[3:4], doc[6:9]]
    assert groups(doc) == [("Norvex", "Firm")]
    assert groups(doc, coref_prefix="other") == [("Norvex",), ("Firm",)]


@pytest.mark.parametrize(
    ("extension", "clusters"),
    [
        ("coref_clusters", [[(0, 6), (13, 15), None, (23, 33)]]),
        ("coref_chains", [[SimpleNamespace(token_indexes=i) for i in ([0], [3], [7], [0, 11])]]),
    ],
)
def test_clusters_of_fastcoref_and_coreferee_are_read(extension, clusters):
    doc = nlp("Norvex grew. It hired. The Firm's staff left Tarn.")
    doc.ents = [Span(doc, 0, 1, "ORG"), Span(doc, 7, 8, "ORG"), Span(doc, 11, 12, "ORG")]
    Doc.set_extension(extension, default=clusters)
    try:
        assert groups(doc) == [("Norvex", "Firm"), ("Tarn",)]
        assert len(groups(doc, coref_prefix=None)) == 3
    finally:
        Doc.remove_extension(extension)


def test_a_span_group_may_nest_and_outlives_retokenizing():
    doc = nlp("Near it is Tarn University.")
    doc.spans["sc"] = [Span(doc, 3, 5, "ORG"), Span(doc, 3, 4, "LOC")]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
    assert groups(doc, spans_key="sc") == [("Tarn",), ("Tarn University",)]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("ORG", ["Norvex Marine Ltd", "NML", "NML", "Norvex", "Norvex Marine, Inc."]),
        ("ORG", ["BOT", "the Bank of Tarn", "B.O.T."]),
        ("PERSON", ["Ilse Maria Varga", "Varga's", "Ilse Varga", "Ilse"]),
        ("Disease", ["acute renal failure", "ARF"]),
    ],
)
def test_short_names_join_the_long_one(label, names):
    assert groups(with_mentions(*((name, label) for name in names))) == [tuple(names)]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("PER", ["Ilse Varga", "Peter Varga", "Varga"]),
        ("ORG", ["Norvex Marine", "Norvex Air", "Norvex"]),
        ("ORG", ["Norvex", "Norvex Marine"]),
        ("ORG", ["NBS One", "NBS"]),
        ("ORG", ["Bank of Tarn", "Bot"]),
        ("GPE", ["Tarn City", "Tarn"]),
        ("DATE", ["May 1990", "1990"]),
        ("CARDINAL", ["1.5", "15"]),
    ],
)
def test_names_that_may_be_different_things_stay_apart(label, names):
    assert len(groups(with_mentions(*((name, label) for name in names)))) == len(names)


def test_an_alias_joins_neither_another_type_nor_another_id_nor_the_name_around_it():
    assert len(groups(with_mentions(("Ilse Tarn", "PER"), ("Tarn", "LOC")))) == 2
    assert len(groups(with_mentions(("Ilse Tarn", "PER", "Q1"), ("Tarn", "PER", "Q2")))) == 2
    doc = nlp("Ilse Tarn")
    doc.spans["sc"] = [Span(doc, 0, 2, "PER"), Span(doc, 1, 2, "PER")]
    assert len(groups(doc, spans_key="sc")) == 2
