"""Damaged files give a located refusal, or documents that can be used and written again.

For a longer search with new seeds: pytest tests/formats/test_fuzzing.py --hypothesis-profile long
"""

import json
import re
import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from one_document import BRAT, PUBTATOR, RECORDS, TEXT, bioc_xml

from spacy_docrel import DocRelError, get_entities, has_relations, render
from spacy_docrel.formats import WRITABLE, ReadReport, read_docs, write_docs

SEMEVAL = '1\t"A <e1>flood</e1> from a <e2>pipe</e2>."\nCause-Effect(e2,e1)\nComment: x\n'
TEXTS = {
    "pubtator": "\n".join(PUBTATOR),
    "bioc": bioc_xml(),
    "brat": "\n".join([*BRAT, "*\tEquiv T1 T2", "E1\tPER:T0 A:T1", "N1\tR T0 K:1\tx", "A1\tN E1"]),
    "semeval": SEMEVAL,
    "jsonl": json.dumps(RECORDS["jsonl"](), indent=1),
}
ODD_WORDS = [
    *["", " ", "\n", "\t", "\r", "\0", "\x1c", "\u2028", "\ufeff", "\ud800", "é", "٣", "²"],
    *["|", ",", ";", ":", '"', "<", "/>", "&", "-1", "0", "3", "31", "9" * 30, "9" * 5000],
    *["T0", "E1", "K0", "s0", "<e1>", "</e2>", "Varga", "text", "entities", "relations"],
]
ODD_TEXT = st.sampled_from(ODD_WORDS)
ODD_VALUES = st.recursive(
    ODD_TEXT
    | st.integers(-1, 33)
    | st.sampled_from([None, True, 0.5, 1e999, float("nan"), 10**30]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ODD_TEXT, inner, max_size=2),
    max_leaves=3,
)
FIELDS = [
    *["id", "text", "label", "kb_id", "score", "evidence", "sentences", "entities", "relations"],
    *["version", "fragments", "novelty", "other_fields", "meta", "entity", "data", "start", "head"],
]


def slots(value):
    """Each (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value) * isinstance(value, list))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def read(path, content, nlp, **options):
    """The documents, or none if the file is refused by its name."""
    path.write_bytes(
        content.encode(errors="surrogatepass") if isinstance(content, str) else content
    )
    path.with_suffix(".txt").write_text(TEXT, encoding="utf-8")
    report = ReadReport()
    try:
        docs = list(read_docs(path, nlp, report=report, **options))
    except DocRelError as error:
        assert path.name in str(error)
        return []
    assert all(path.name in message for message in report.skipped)
    for doc in docs:
        for entity in get_entities(doc):
            assert [doc.text[a:b] for a, b in entity.offsets] == list(entity.names)
            assert all(entity.mentions)
        for fact in doc._.relations:
            assert {fact.head, fact.tail} <= {*get_entities(doc)} and all(fact.evidence)
    return docs


def check(name, content, format, nlp, data):
    with tempfile.TemporaryDirectory() as folder:
        skips = data.draw(st.booleans())
        if docs := read(Path(folder, name), content, nlp, format=format, skip_invalid=skips):
            check_written(docs, Path(folder), nlp, data.draw(st.sampled_from(WRITABLE)))


def check_written(docs, folder, nlp, format):
    def contents(docs):
        return [(d.text, get_entities(d), has_relations(d), d._.relations) for d in docs]

    write_docs(docs, folder / "back.jsonl")
    assert contents(read_docs(folder / "back.jsonl", nlp, format="jsonl")) == contents(docs)
    render(docs).encode()
    with suppress(DocRelError):
        write_docs(docs, folder / "other", format=format)


@pytest.mark.parametrize("format", RECORDS)
@given(data=st.data())
def test_json_with_other_values(english, format, data):
    record = RECORDS[format]()
    for _ in range(data.draw(st.integers(1, 2))):
        owner, key = data.draw(st.sampled_from(list(slots(record)) or [({0: 0}, 0)]))
        change = data.draw(st.sampled_from(["replace", "remove", "add"]))
        if change == "replace":
            owner[key] = data.draw(ODD_VALUES)
        elif change == "remove":
            del owner[key]
        elif isinstance(owner, dict):
            owner[data.draw(st.sampled_from(FIELDS))] = data.draw(ODD_VALUES)
        else:
            owner.append(owner[key])
    check("in.json", json.dumps(record), format, english, data)


@pytest.mark.parametrize("format", TEXTS)
@given(data=st.data())
def test_text_with_other_words(english, format, data):
    words = re.findall(r"\w+|\W", TEXTS[format])
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(words)))
        end = start + data.draw(st.sampled_from([0, 1, 1, 1, 5, 1000]))
        words[start:end] = [data.draw(ODD_TEXT)]
    check("in.ann", "".join(words), format, english, data)


@pytest.mark.parametrize("format", ["pubtator", "brat", "semeval"])
def test_each_word_replaced_by_each_odd_one(english, tmp_path, format):
    words = re.findall(r"\w+|\W", TEXTS[format])
    # The last would keep a pattern that can match in many ways from ever failing.
    for place, odd in product(range(len(words)), [*ODD_WORDS, " a:a:a" * 60 + " a"]):
        content = "".join([*words[:place], odd, *words[place + 1 :]])
        read(tmp_path / "in.ann", content, english, format=format)


@pytest.mark.parametrize("value", [7, "\ud800", [{}], [{"start": 0, "end": 99}]], ids=ascii)
@pytest.mark.parametrize("format", WRITABLE)
def test_fields_that_a_writer_knows_may_hold_anything(english, tmp_path, format, value):
    record = RECORDS["jsonl"]()
    record["entities"][0]["mentions"][0]["fragments"] = record["relations"][0]["novelty"] = value
    (doc,) = read(tmp_path / "in.json", json.dumps(record), english)
    check_written([doc], tmp_path, english, format)


@pytest.mark.parametrize("encoding", ["unknown", "shift_jis"])
def test_xml_in_an_encoding_that_cannot_be_read(docs_of, encoding):
    with pytest.raises(DocRelError, match="Save it as UTF-8"):
        docs_of(bioc_xml().replace('"1.0"', f'"1.0" encoding="{encoding}"'))


@pytest.fixture(scope="module")
def packed(tmp_path_factory, english):
    folder = tmp_path_factory.mktemp("packed")
    (folder / "a.jsonl").write_text(json.dumps(RECORDS["jsonl"]()))
    for name in ("a.spacy", "a.parquet", "a.jsonl.gz"):
        write_docs(read_docs(folder / "a.jsonl", english), folder / name)
    return folder


@pytest.mark.parametrize("name", ["a.spacy", "a.parquet", "a.jsonl.gz"])
@given(data=st.data())
def test_packed_files_with_other_bytes(english, packed, name, data):
    content = bytearray((packed / name).read_bytes())
    start = data.draw(st.integers(0, len(content)))
    content[start : start + data.draw(st.sampled_from([1, 1, 8, 10_000]))] = data.draw(st.binary())
    check(name, bytes(content), None, english, data)
