import json
import re

import pytest

from spacy_docrel import DocRelError, get_entities, has_relations
from spacy_docrel.annotation import get_doc_id, get_given_entities
from spacy_docrel.formats import ReadReport, read_docs, write_docs

FIRST = """\
7|t|Norvexin causes rash.
7|a|Zoë got a fever from NVX.
7\t0\t8\tNorvexin\tChemical\tC1
7\t16\t20\trash\tDisease\tD1
7\t32\t37\tfever\tDisease\tD2
7\t43\t46\tNVX\tChemical\tC1
7\tCID\tC1\tD1\tNovel
7\tCID\tC1\tD2

"""
NEGATIVE = "8|t|Tarnol is safe.\n8|a|Very.\n8\t0\t6\tTarnol\tChemical\tC2\n\n"
CORPUS = FIRST + NEGATIVE


def with_ids(*ids, facts=(), label="Gene"):
    """A document whose mentions are the letters a, b, c and so on."""
    lines = ["1|t|a b c d e f", "1|a|"]
    lines += [f"1\t{2 * n}\t{2 * n + 1}\t{'abcdef'[n]}\t{label}\t{id}" for n, id in enumerate(ids)]
    return "\n".join(lines + [f"1\tBind\t{head}\t{tail}" for head, tail in facts])


def groups(doc):
    return [(entity.kb_id, "".join(entity.names)) for entity in get_entities(doc)]


def facts(doc):
    return [(fact.head.kb_id, fact.label, fact.tail.kb_id) for fact in doc._.relations]


def test_a_document(docs_of):
    (doc,) = docs_of(FIRST)
    assert (get_doc_id(doc), doc.text) == ("7", "Norvexin causes rash. Zoë got a fever from NVX.")
    assert [(entity.kb_id, entity.label, entity.names) for entity in get_entities(doc)] == [
        ("C1", "Chemical", ("Norvexin", "NVX")),
        ("D1", "Disease", ("rash",)),
        ("D2", "Disease", ("fever",)),
    ]
    assert facts(doc) == [("C1", "CID", "D1"), ("C1", "CID", "D2")]
    assert not doc.has_annotation("SENT_START")


def test_novelty_and_parts_outlast_a_spacy_file(docs_of, records_of, tmp_path):
    write_docs(docs_of(FIRST.replace("\tD2\n7", "\tD2|D3\thay|fever\n7")), tmp_path / "a.spacy")
    (record,) = records_of((tmp_path / "a.spacy").read_bytes())
    assert [fact.get("novelty") for fact in record["relations"]] == ["Novel", None]
    assert record["entities"][3]["mentions"] == [{"start": 32, "end": 37, "parts": "hay|fever"}]


@pytest.mark.parametrize("joined", ["11,12", "11|12", "11, 12", "11|-1|12", "11,12,11"])
def test_a_composite_mention_belongs_to_each_entity(docs_of, joined):
    (doc,) = docs_of(with_ids(joined, "12", facts=[("11", "12")]))
    assert groups(doc) == [("11", "a"), ("12", "ab")]
    assert facts(doc) == [("11", "Bind", "12")]


def test_entities_with_the_same_mentions_keep_their_own_facts(docs_of):
    (doc,) = docs_of(with_ids("1,2", "3", facts=[("1", "3"), ("2", "3"), ("3", "3")]))
    assert len(set(doc._.relations)) == 3


def test_a_fact_about_a_whole_composite(docs_of):
    (doc,) = docs_of(with_ids("D1|D2", "D2", "C1", facts=[("C1", "D1|D2")]))
    assert groups(doc) == [("D1|D2", "a"), ("D2", "ab"), ("C1", "c")]
    assert facts(doc) == [("C1", "Bind", "D1|D2")]


@pytest.mark.parametrize(
    ("label", "kb_id"),
    [("SequenceVariant", "c|DEL|13_15|"), ("DNAMutation", "x1|y"), ("Change", "|INS|12|AA")],
)
def test_a_bar_in_a_variant_is_part_of_the_id(docs_of, label, kb_id):
    (doc,) = docs_of(with_ids(kb_id, f"{kb_id},rs1", label=label))
    assert groups(doc) == [(kb_id, "ab"), ("rs1", "b")]


def test_mentions_without_an_id_are_not_merged(docs_of):
    (doc,) = docs_of(with_ids("-1", "-1", "-", "-", "", ""))
    assert groups(doc) == [("", letter) for letter in "abcdef"]


def test_a_document_without_facts_is_a_negative_wherever_it_stands(records_of):
    records = records_of(NEGATIVE + CORPUS + "9|t|Nothing here.")
    assert [len(record["relations"]) for record in records] == [0, 2, 0, 0]
    assert (records[3]["text"], records[3]["entities"]) == ("Nothing here.", [])


def test_a_file_without_facts_was_never_annotated(docs_of):
    (doc,) = docs_of(NEGATIVE)
    assert not has_relations(doc)
    assert groups(doc) == [("C2", "Tarnol")]


def test_a_file_without_mentions_leaves_them_to_the_pipeline(docs_of):
    (doc,) = docs_of("1|t|A\tb\tc\td|t|e\n1|a|f")
    assert doc.text == "A\tb\tc\td|t|e f"
    assert get_given_entities(doc) is None
    assert not has_relations(doc)


def test_a_trailing_space_is_trimmed_and_counted(records_of):
    report = ReadReport()
    spaced = FIRST.replace("0\t8\tNorvexin", "0\t9\tNorvexin ")
    assert records_of(spaced, report=report) == records_of(FIRST)
    assert report.trimmed_spans == 1


def test_however_the_file_was_saved(records_of, saved_otherwise):
    assert records_of(saved_otherwise(CORPUS)) == records_of(CORPUS)


def test_upper_case_markers_and_padded_columns(records_of):
    untidy = CORPUS.replace("|t|", "|T|").replace("|a|", "|A|").replace("\tC1", "\t C1 ")
    assert records_of(untidy.replace("D2\n", "D2\t\n")) == records_of(CORPUS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("16\t20", "15\t19", "line 4: The mention .* which is ' ras', but its text is 'rash'"),
        ("rash.", "rash. ", "line 5: The mention .* The title ends in a space"),
        ("16\t20", "16\t99", "line 4: The mention .* but the text ends at 47"),
        ("16\t20", "20\t16", "line 4: The mention .* is empty"),
        ("16\t20", "x\t20", "line 4: A mention's offsets must be whole numbers, not 'x'"),
        ("16\t20", "-1\t20", "line 4: A mention's offsets must be whole numbers"),
        ("\trash\tDisease\tD1", "", "line 4: Expected a mention"),
        ("7\t16\t20\trash\tDisease\tD1", "7 16 20 rash Disease D1", "line 4: .* with tabs"),
        ("7\t16", "6\t16", "line 4: This line has the id '6', but is in the document '7'"),
        ("7|a|", "6|a|", "line 2: This line has the id '6'"),
        ("C1\tD2", "C1\td2", "line 8: The relation has the argument 'd2', which no mention"),
        ("C1\tD2", "-1\tD2", "line 8: The relation has the argument '-1', which stands for no id"),
        ("C1\tD2", "C1", "line 8: Expected a mention .* or a relation"),
        ("7\tCID\tC1\tD2", "7|a|More.", "line 8: A document has one abstract"),
        ("7|t|Norvexin causes rash.\n", "", "line 1: A document must start with its title"),
    ],
)
def test_a_bad_record_is_named_or_skipped(docs_of, old, new, message):
    bad = FIRST.replace(old, new)
    with pytest.raises(DocRelError, match=f"in.txt, {message}"):
        docs_of(bad + NEGATIVE)
    report = ReadReport()
    docs = docs_of(NEGATIVE + bad + NEGATIVE, skip_invalid=True, report=report)
    assert list(map(get_doc_id, docs)) == ["8", "8"]
    (skipped,) = report.skipped
    assert re.search(message.partition(": ")[2], skipped)


def test_a_heading_does_not_make_the_file_plain_text(docs_of):
    with pytest.raises(DocRelError, match="line 1: A document must start with its title"):
        docs_of("My corpus\n\n" + CORPUS)


def test_other_files_may_quote_the_format(docs_of):
    prose = "A line of prose.\n" * 10 + FIRST
    assert [doc.text for doc in docs_of(prose)] == [prose]
    assert [doc.text for doc in docs_of(json.dumps({"text": "1|t|a"}).replace(" ", ""))] == [
        "1|t|a"
    ]


def test_another_encoding_is_named(tmp_path, english):
    (tmp_path / "in.PubTator").write_text(CORPUS, encoding="utf-16")
    with pytest.raises(DocRelError, match="is not UTF-8"):
        list(read_docs(tmp_path / "in.PubTator", english))
