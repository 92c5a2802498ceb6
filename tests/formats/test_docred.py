import json
import re

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_docrel import DocRelError, get_entities, has_relations
from spacy_docrel.annotation import get_doc_id
from spacy_docrel.formats import read_docs, write_docs

NLP = spacy.blank("en")


def mention(sentence, start, end, type="PER"):
    return {"sent_id": sentence, "pos": [start, end], "type": type}


DOCUMENT = {
    "title": "Varga",
    "sents": [["Ilse", "Varga", "'s", "firm", "."], [], ["Varga", "left", "Oslo", "."]],
    "vertexSet": [
        [mention(2, 2, 3, "LOC")],
        [mention(2, 0, 1, "ORG"), mention(0, 0, 2), mention(0, 0, 2)],
    ],
    "labels": [{"h": 1, "t": 0, "r": "P551", "evidence": [2]}],
}


def read(folder, **fields):
    (folder / "in.json").write_text(json.dumps([{**DOCUMENT, **fields}]))
    (doc,) = read_docs(folder / "in.json", NLP)
    return doc


def test_a_document(tmp_path):
    doc = read(tmp_path)
    assert (get_doc_id(doc), doc.text) == ("Varga", "Ilse Varga's firm. Varga left Oslo.")
    assert [(entity.names, entity.label) for entity in get_entities(doc)] == [
        (("Oslo",), "LOC"),
        (("Ilse Varga", "Varga"), "PER"),
    ]
    (fact,) = doc._.relations
    assert (fact.head.text, fact.label, fact.tail.text) == ("Ilse Varga", "P551", "Oslo")
    assert [sentence.text for sentence in fact.evidence] == ["Varga left Oslo."]


def test_a_test_file_is_not_read_as_having_no_facts(tmp_path):
    assert not has_relations(read(tmp_path, labels=None))
    assert has_relations(read(tmp_path, labels=[]))


def test_an_entity_listed_twice_keeps_its_own_facts(tmp_path):
    entities = [[mention(0, 0, 2)], [mention(0, 0, 2)], [mention(2, 2, 3)]]
    labels = [{"h": head, "t": 2, "r": "P551", "evidence": []} for head in (0, 1)]
    doc = read(tmp_path, vertexSet=entities, labels=labels)
    write_docs([doc], tmp_path / "out.json", format="docred")
    assert json.loads((tmp_path / "out.json").read_text())[0]["labels"] == labels


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("Varga 's ( 1990 ) book , is n't it ?", "Varga's (1990) book, isn't it?"),
        ('He sang " Oslo " and " Go . "', 'He sang "Oslo" and "Go."'),
        ('It ended " . Then " Go " came', 'It ended". Then "Go" came'),
        ("known as ' Tarn ' , the twins ' boat", "known as 'Tarn', the twins' boat"),
        ("a Norvex - owned pop / rock label — new", "a Norvex-owned pop/rock label—new"),
        ("in 1904 – 1905 and 2001 – present", "in 1904–1905 and 2001–present"),
        ("( 7 May 1913 – 2 June 2001 )", "(7 May 1913 – 2 June 2001)"),
        ("US$ 5 or £ 4 , up 3 % to # 1 at 20 ° C", "US$5 or £4, up 3% to #1 at 20°C"),
        ("48 \xa0 kg : “ light ” [ sic ]", "48\xa0kg: “light” [sic]"),
        ("北 京 很 大 。", "北京很大。"),
    ],
)
def test_natural_spacing(tmp_path, tokens, text):
    assert read(tmp_path, sents=[tokens.split(" ")], vertexSet=[], labels=[]).text == text


TOKENS = st.sampled_from([*"a1\"'-–(),.$°/北", "'s", "U.S.", "", " ", "\xa0"])


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(sents=st.lists(st.lists(TOKENS, max_size=6), max_size=4))
def test_spacing_never_moves_a_mention_or_a_sentence(tmp_path_factory, sents):
    words = [(i, j, word) for i, s in enumerate(sents) for j, word in enumerate(s) if word.strip()]
    entities = [[mention(i, j, j + 1)] for i, j, _ in words]
    doc = read(tmp_path_factory.mktemp("spacing"), sents=sents, vertexSet=entities, labels=[])
    assert [entity.mentions[0].text for entity in get_entities(doc)] == [w for *_, w in words]
    if words:
        letters = ["".join("".join(sentence).split()) for sentence in sents]
        assert ["".join(s.text.split()) for s in doc.sents] == list(filter(None, letters))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"sents": None}, "sents is missing"),
        ({"vertexSet": [[]]}, "vertexSet[0] is []"),
        ({"vertexSet": [[mention(3, 0, 1)]]}, "vertexSet[0][0].sent_id is 3"),
        ({"vertexSet": [[mention(2, 7, 8)]]}, "vertexSet[0][0].pos is [7, 8]"),
        ({"vertexSet": [[mention(2, 1, 1)]]}, "vertexSet[0][0].pos is [1, 1]"),
        ({"labels": [{"h": 0, "t": 2, "r": "P1"}]}, "labels[0].t is 2"),
        ({"labels": [{"h": 0, "t": 1, "r": "P1", "evidence": [3]}]}, "labels[0].evidence is 3"),
    ],
)
def test_a_bad_document_is_named_with_the_cause(tmp_path, fields, expected):
    with pytest.raises(DocRelError, match=re.escape(f"in.json, record 1: {expected}")):
        read(tmp_path, **fields)


def test_a_mention_across_sentences_cannot_be_written(tmp_path):
    doc = read(tmp_path)
    doc[1].is_sent_start = True
    with pytest.raises(DocRelError, match=r"'Ilse Varga' .* crosses a sentence"):
        write_docs([doc], tmp_path / "out.json", format="docred")
