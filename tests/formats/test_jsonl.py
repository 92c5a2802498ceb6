import json
import re

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_docrel import DocRelError, get_entities, has_relations
from spacy_docrel.annotation import get_doc_id, get_given_entities
from spacy_docrel.formats import ReadReport, read_docs, write_docs

NLP = spacy.blank("en")


def span(start, end, **fields):
    return {"start": start, "end": end, **fields}


def entity(*mentions, **fields):
    return {"mentions": list(mentions), **fields}


def read(folder, record, nlp=NLP, **options):
    (folder / "in.jsonl").write_text(json.dumps(record))
    (doc,) = read_docs(folder / "in.jsonl", nlp, **options)
    return doc


def rewritten(folder, doc):
    """The record that comes out after a stay in a .spacy file."""
    write_docs([doc], folder / "stay.spacy")
    write_docs(read_docs(folder / "stay.spacy", NLP), folder / "out.jsonl")
    return json.loads((folder / "out.jsonl").read_bytes())


@st.composite
def records(draw):
    pieces = st.sampled_from(
        ["a", "Zoë", "U.S.", "n't", "北", "🙂", "-", '"', " ", "\r\n", "\u2028"]
    )
    text = "".join(draw(st.lists(pieces, max_size=12))) + "x"
    solid = st.sampled_from([at for at, char in enumerate(text) if not char.isspace()])
    places = st.tuples(solid, solid).map(lambda ends: (min(ends), max(ends) + 1))
    spans = st.sets(places, min_size=1, max_size=3).map(lambda s: [span(*at) for at in sorted(s)])
    names = st.sampled_from(["", "A", "B"])
    fields = {"text": st.just("name"), "label": names, "kb_id": names, "mentions": spans}
    entities = draw(st.lists(st.fixed_dictionaries(fields), min_size=1, max_size=4))
    index = st.integers(0, len(entities) - 1)
    fields = {"head": index, "tail": index, "label": st.just("r"), "score": st.floats(0, 1)}
    relations = draw(st.lists(st.fixed_dictionaries({**fields, "evidence": spans}), max_size=4))
    cut = draw(solid)
    sentences = [
        span(end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in ((0, cut), (cut, len(text)))
        if text[start:end].strip()
    ]
    return {"text": text, "sentences": sentences, "entities": entities, "relations": relations}


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(record=records())
def test_any_record_survives_and_its_mentions_are_whole_tokens(tmp_path_factory, record):
    folder = tmp_path_factory.mktemp("round-trip")
    doc = read(folder, record)
    assert rewritten(folder, doc) == record
    assert {(mention.start_char, mention.end_char) for mention in doc.spans["mentions"]} == {
        (at["start"], at["end"]) for given in record["entities"] for at in given["mentions"]
    }


def test_unknown_fields_survive_at_every_level(tmp_path):
    fields = {"text": "Ada", "label": "", "kb_id": ""}
    fact = {"head": 0, "tail": 1, "label": "r", "score": 1.0}
    record = {
        "text": "Ada ran",
        "meta": {"big": 2**70, "none": None, "odd": "\ud83d"},
        "checked": None,
        "sentences": [span(0, 7, speaker="A")],
        "entities": [entity(span(0, 3, by="B"), **fields, n=n) for n in (1, 2)],
        "relations": [{**fact, "evidence": [span(0, 7, weight=2)], "novel": True}],
    }
    assert rewritten(tmp_path, read(tmp_path, record)) == record


def test_absent_differs_from_empty(tmp_path):
    bare = read(tmp_path, {"id": 7, "text": "It rained.", "relations": None, "version": 1})
    assert not (has_relations(bare) or bare.has_annotation("ENT_IOB") or "mentions" in bare.spans)
    assert rewritten(tmp_path, bare) == {"id": "7", "text": "It rained."}
    record = {"text": "It rained.", "entities": [], "relations": []}
    empty = read(tmp_path, record)
    assert has_relations(empty) and empty.has_annotation("ENT_IOB")
    assert (get_given_entities(empty), get_doc_id(empty)) == ((), None)
    assert rewritten(tmp_path, empty) == record


def test_tokens_are_the_tokenizers_split_at_mentions(tmp_path):
    doc = read(tmp_path, {"text": "Oslo2 isn't", "entities": [entity(span(0, 4))]})
    assert [token.text for token in doc] == ["Oslo", "2", "is", "n't"]
    assert doc[-1].norm_ == "not"


def test_nested_mentions_are_all_in_the_span_group(tmp_path):
    entities = [entity(span(0, 4), label="LOC"), entity(span(0, 15), label="ORG", kb_id="Q1")]
    doc = read(tmp_path, {"text": "Tarn University", "entities": entities})
    assert [(ent.text, ent.label_, ent.kb_id_) for ent in doc.ents] == [(doc.text, "ORG", "Q1")]
    assert [mention.label_ for mention in doc.spans["mentions"]] == ["LOC", "ORG"]


def test_outer_whitespace_is_trimmed_and_counted(tmp_path):
    report = ReadReport()
    record = {"text": "a  Zoë \r\nb", "entities": [entity(span(1, 9), span(9, 10))]}
    assert get_entities(read(tmp_path, record, report=report))[0].offsets == ((3, 6), (9, 10))
    assert report.trimmed_spans == 1


def test_labels_that_look_alike_are_alike(tmp_path):
    record = {
        "text": "Ada",
        "entities": [entity(span(0, 3), label=" PER ", kb_id=42)],
        "relations": [{"head": 0, "tail": 0, "label": "ne\u0301e "}],
    }
    (fact,) = read(tmp_path, record)._.relations
    assert (fact.head.label, fact.head.kb_id, fact.label) == ("PER", "42", "n\xe9e")


def test_text_outside_the_sentences_is_a_sentence_of_its_own(tmp_path):
    doc = read(tmp_path, {"text": "Title One two. End", "sentences": [span(6, 14)]})
    assert [sentence.text for sentence in doc.sents] == ["Title", "One two.", "End"]


FACT = {"head": 0, "tail": 0, "label": "r"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"text": None}, "text is missing"),
        ({"text": ["Ada"]}, "text is ['Ada']"),
        ({"text": "Ada \ud83d"}, "text is"),
        ({"entities": [entity(span(0, 3), label="\ud83d")]}, "entities[0].label is"),
        ({"version": 2, "text": []}, "Upgrade"),
        ({"entities": [entity(span(4, 9))]}, "entities[0].mentions[0] runs from character 4 to 9"),
        ({"entities": [entity(span(3, 4))]}, "only whitespace"),
        ({"entities": [entity(span(2, 1))]}, "empty"),
        ({"entities": [entity(span(-1, 3))]}, "entities[0].mentions[0].start is -1"),
        ({"entities": [entity(span(0, 2, text="Ada"))]}, "is 'Ad', but its text is 'Ada'"),
        ({"sentences": [span(0, 5), span(4, 7)]}, "overlap"),
        ({"relations": [{**FACT, "tail": 1}]}, "relations[0].tail is 1"),
        ({"relations": [{**FACT, "head": -1}]}, "relations[0].head is -1"),
        ({"relations": [{**FACT, "label": ""}]}, "relations[0].label is ''"),
        ({"relations": [{**FACT, "score": float("nan")}]}, "relations[0].score is nan"),
        ({"relations": [{**FACT, "evidence": [0]}]}, "relations[0].evidence[0] is 0"),
    ],
)
def test_a_bad_record_is_named_with_the_cause(tmp_path, fields, expected):
    with pytest.raises(DocRelError, match=f"in.jsonl, line 1: .*{re.escape(expected)}"):
        read(tmp_path, {"text": "Ada ran", "entities": [entity(span(0, 3))], **fields})
