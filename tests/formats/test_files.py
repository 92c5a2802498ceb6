"""What all formats share: telling them apart, gzip, and safe writing."""

import gzip
import json
import os

import pytest
import spacy
from spacy.tokens import DocBin, Span

from spacy_docrel import DocRelError, Entity, Relation, get_entities, has_relations
from spacy_docrel.annotation import MentionSource
from spacy_docrel.formats import ReadReport, read_docs, write_docs

NLP = spacy.blank("en")
RECORD = {
    "id": "zoë",
    "text": "Zoë runs Norvex. It is in Oslo.",
    "sentences": [{"start": 0, "end": 16}, {"start": 17, "end": 31}],
    "entities": [
        {"label": "LOC", "mentions": [{"start": 26, "end": 30}]},
        {"label": "PER", "mentions": [{"start": 0, "end": 3}]},
        {"label": "ORG", "mentions": [{"start": 9, "end": 15}]},
    ],
    "relations": [
        {"head": 1, "tail": 2, "label": "runs", "evidence": [{"start": 0, "end": 16}]},
        {"head": 2, "tail": 0, "label": "in", "evidence": [{"start": 17, "end": 31}]},
    ],
}
LINE = json.dumps(RECORD, ensure_ascii=False)


def contents(docs):
    return [
        (
            d.text,
            [s.text for s in d.sents],
            [e.text for e in d.ents],
            get_entities(d),
            d._.relations,
        )
        for d in docs
    ]


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "plain.jsonl").write_text(f"{LINE}\n{LINE}\n", encoding="utf-8")
    return list(read_docs(tmp_path / "plain.jsonl", NLP))


@pytest.mark.parametrize("name", ["misleading.txt", "no-suffix.GZ"])
@pytest.mark.parametrize("format", ["jsonl", "docred", "spacy"])
def test_each_format_gives_the_same_documents_whatever_its_name(docs, tmp_path, format, name):
    write_docs(docs, tmp_path / name, format=format)
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith("GZ")
    assert contents(read_docs(tmp_path / name, NLP)) == contents(docs)


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{LINE}\r\n{LINE}\r\n",
        f"\n \n{LINE}\n\n\t{LINE}",
        f"[{LINE},\n{LINE}]",
        "\ufeff\n" + json.dumps([RECORD, RECORD], indent=2),
        json.dumps(RECORD, indent=2) + "\n" + json.dumps(RECORD, indent=2),
    ],
    ids=["bom-crlf", "blank-lines", "array", "indented-array", "indented-records"],
)
def test_layouts_of_json_read_alike(docs, tmp_path, content):
    (tmp_path / "IN.JSONL").write_bytes(content.encode())
    assert contents(read_docs(tmp_path / "IN.JSONL", NLP)) == contents(docs)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", f'{LINE}\n\n{{"text": "cut'.encode(), "a.jsonl, line 3: Not valid JSON"),
        ("a.json", f"\n[{LINE},\n}}".encode(), "a.json, line 3: Not valid JSON"),
        ("a.json", f"[{LINE}, 7]".encode(), "a.json, record 2: .* JSON object"),
        ("a.jsonl", LINE.encode("cp1252"), "a.jsonl, line 1: This is not UTF-8"),
        ("a.txt", "Ada".encode("utf-16-le"), "a.txt.* UTF-8"),
        ("a.jsonl.gz", gzip.compress(LINE.encode(), mtime=0)[:-20], "a.jsonl.gz is a damaged gzip"),
        ("a.spacy", DocBin().to_bytes()[:-9], "a.spacy is not a whole .spacy file"),
        ("a.spacy", b"", "a.spacy is not a whole .spacy file"),
        ("a.csv", b"head,tail", "Cannot tell the format of .*a.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DocRelError, match=expected):
        list(read_docs(tmp_path / name, NLP))


def test_a_line_that_is_not_json_can_be_skipped(tmp_path):
    (tmp_path / "a.jsonl").write_text(f"{{oops\n{LINE}", encoding="utf-8")
    report = ReadReport()
    assert len(list(read_docs(tmp_path / "a.jsonl", NLP, skip_invalid=True, report=report))) == 1
    assert len(report.skipped) == 1


def test_text_is_one_document_without_labels(tmp_path):
    (tmp_path / "a.txt").write_bytes('\ufeff["Zoë"]\r\n\r\nOslo'.encode())
    (doc,) = read_docs(tmp_path / "a.txt")
    assert doc.text == '["Zoë"]\n\nOslo'
    assert not (has_relations(doc) or doc.has_annotation("ENT_IOB"))


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.spacy"])
def test_an_interrupted_write_changes_nothing(docs, tmp_path, name):
    def interrupted():
        yield from docs
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_docs(interrupted(), tmp_path / name)
    assert (tmp_path / name).read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {name, "plain.jsonl"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(docs, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_docs(docs, tmp_path / "pipe", format="jsonl")
        assert len(pipe.read().splitlines()) == 2


@pytest.mark.parametrize("spans_key", [None, "names"])
def test_a_docbin_made_by_hand_gets_grouped_entities(tmp_path, spans_key):
    doc = NLP("Ada left Oslo and Ada saw Rome")
    spans = [Span(doc, at, at + 1, "NAME") for at in (0, 2, 4, 6)]
    if spans_key:
        doc.spans[spans_key] = spans
    else:
        doc.ents = spans
    doc._.relations = [Relation(Entity(spans[:1]), Entity(spans[1:2]), "left")]
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "a.spacy")
    (back,) = read_docs(tmp_path / "a.spacy", NLP, mentions=MentionSource(spans_key))
    assert [entity.names for entity in get_entities(back)] == [("Ada", "Ada"), ("Oslo",), ("Rome",)]
    assert back._.relations[0].head == get_entities(back)[0]
    assert len(back.spans["mentions"]) == len(back.ents) == 4
