"""BioC, brat, Prodigy, doccano and Label Studio, and the formats that go out and come back."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from one_document import (
    BRAT,
    FACTS,
    RECORDS,
    TEXT,
    bioc_xml,
    brat,
    doccano,
    facts,
    label_studio,
    prodigy,
    write_files,
)

from spacy_docrel import DocRelError, get_entities, has_relations, is_complete
from spacy_docrel.formats import ReadReport, read_docs, write_docs


@pytest.mark.parametrize("layout", [json.dumps, lambda value: json.dumps([value], indent=1)])
@pytest.mark.parametrize("make", RECORDS.values())
def test_each_json_format_gives_the_same_facts(docs_of, make, layout, saved_otherwise):
    (doc,) = docs_of(saved_otherwise(layout(make())))
    assert (doc.text, facts(doc)) == (TEXT, FACTS)


def test_one_document_has_the_same_facts_in_every_format(english, tmp_path):
    paths = write_files(tmp_path)
    for name in ("a.spacy", "a.parquet"):
        write_docs(read_docs(paths[0], english), tmp_path / name)
        paths.append(tmp_path / name)
    assert [[*map(facts, read_docs(path, english))] for path in paths] == [[FACTS]] * 11


def test_bioc_xml_and_brat_do_too(docs_of, english, tmp_path, saved_otherwise):
    (doc,) = docs_of(saved_otherwise(bioc_xml()))
    assert facts(doc) == FACTS and [e.kb_id for e in get_entities(doc)] == ["K0", "K1", "K2"]
    assert [*map(facts, read_docs(brat(tmp_path, BRAT, save=saved_otherwise), english))] == [FACTS]


def test_xml_entities_are_refused_and_no_dtd_is_read(docs_of, tmp_path):
    (tmp_path / "own.dtd").write_text('<!ENTITY e "x">')
    for doctype, cause in (
        ('<!DOCTYPE collection [<!ENTITY e "x">]>', "never expanded"),
        (f'<!DOCTYPE collection SYSTEM "{tmp_path}/own.dtd">', "undefined entity"),
    ):
        with pytest.raises(DocRelError, match=cause):
            docs_of(bioc_xml(doctype, TEXT + "&e;"))


@pytest.mark.parametrize(
    ("start", "saved"), [(7, "Varga.\r\nTarn"), (8, "Varga.\r\nTarn"), (7, "\ufeffVarga.\nTarn")]
)
def test_brat_offsets_fit_whether_or_not_they_count_a_cr(english, tmp_path, start, saved):
    (doc,) = read_docs(brat(tmp_path, [f"T1\tLOC {start} {start + 4}\tTarn"], saved), english)
    assert [entity.names for entity in get_entities(doc)] == [("Tarn",)]


def test_brat_keeps_fragments_events_ids_and_equivalences(english, tmp_path):
    lines = [
        "T1\tD 0 5;16 22\tliver damage", "T2\tD 10 22\trenal damage", "T3\tCause 23 29\tcaused",
        "T4\tD 30 32\tRD", "*\tEquiv T2 T4", "N1\tReference T2 MESH:D1\tx",
        "E1\tCause:T3 Theme:T1 Theme2:T4", "A1\tNegation E1",
    ]  # fmt: skip
    (doc,) = read_docs(brat(tmp_path, lines, "liver and renal damage caused RD"), english)
    found = [(f.head.text, f.label, f.tail.names, f.tail.kb_id) for f in doc._.relations]
    assert found == [
        ("caused", "Theme", ("liver and renal damage",), ""),
        ("caused", "Theme", ("renal damage", "RD"), "MESH:D1"),
    ]
    write_docs([doc], tmp_path / "out", format="brat")
    assert lines[0] in (tmp_path / "out" / "a.ann").read_text()
    with pytest.raises(DocRelError, match="new or empty folder"):
        write_docs([doc], tmp_path / "out", format="brat")


def test_equal_names_are_one_entity_unless_they_are_linked(docs_of):
    spans = [
        {"id": n, "start_offset": 4 * n, "end_offset": 4 * n + 3, "label": "P"} for n in range(3)
    ]
    link = {"from_id": 0, "to_id": 1, "type": "binds"}
    (doc,) = docs_of(json.dumps({"text": "Id1 Id1 ID1", "entities": spans, "relations": [link]}))
    assert facts(doc) == {(((0, 3), (8, 11)), "P", "binds", ((4, 7),), "P")}


@pytest.mark.parametrize(
    ("make", "damage", "message"),
    [
        (
            doccano,
            lambda r: r["relations"][1].update(to_id=9),
            r"relations\[1\]: .* '9', which is no",
        ),
        (
            prodigy,
            lambda r: r["relations"][1].update(child_span={"start": 23, "end": 25}),
            "child is no labelled",
        ),
        (
            label_studio,
            lambda r: r["annotations"][0]["result"][4]["value"].update(start=24),
            "but its text is",
        ),
    ],
)
def test_a_bad_annotation_is_named_or_skipped_alone(docs_of, make, damage, message):
    record = make()
    damage(record)
    with pytest.raises(DocRelError, match=r"^\S+in.txt, line 1, .*" + message):
        docs_of(json.dumps(record))
    report = ReadReport()
    (doc,) = docs_of(json.dumps(record), skip_invalid=True, report=report)
    assert [fact.label for fact in doc._.relations] == ["founded"]
    assert report.skipped and not is_complete(doc)


def test_work_that_was_rejected_or_never_done_is_not_taken_as_labels(docs_of):
    report = ReadReport()
    assert docs_of(json.dumps(prodigy() | {"answer": "reject"}), report=report) == []
    cancelled = label_studio() | {"annotations": [{"was_cancelled": True}]}
    assert docs_of(json.dumps(cancelled), report=report) == [] and report.notes.total() == 2
    assert not has_relations(docs_of(json.dumps(label_studio() | {"annotations": []}))[0])


def test_label_studio_links_may_run_both_ways_and_have_several_labels(docs_of):
    task = label_studio()
    task["annotations"][0]["result"][0].update(direction="bi", labels=["a", "b"])
    assert len(facts(docs_of(json.dumps(task))[0])) == 5


@st.composite
def records(draw):
    """Every word is another, so that no format can take two entities for one."""
    odd = st.sampled_from(["", "🙂", "é", "<b>", '"', "|", "=", "中"])
    gaps = st.sampled_from([" ", "  ", "\n", "\t", ". ", "\r\n", "-"])
    text, places = "", []
    for number in range(draw(st.integers(1, 8))):
        word = f"{draw(odd)}w{number}x"
        places.append({"start": len(text), "end": len(text) + len(word)})
        text += word + draw(gaps)
    places += [{"start": 0, "end": at["end"]} for at in places[1:3]]
    owners = draw(st.lists(st.integers(0, 4), min_size=len(places), max_size=len(places)))
    entities = [
        {
            "label": draw(st.sampled_from(["PER", "Gene or protein", ""])),
            "kb_id": draw(st.sampled_from(["", f"Q{owner}", f"MESH:D {owner}%"])),
            "mentions": [at for at, own in zip(places, owners, strict=True) if own == owner],
        }
        for owner in sorted(set(owners))
    ]
    ends = st.integers(0, len(entities) - 1)
    fact = {
        "head": ends,
        "tail": ends,
        "label": st.sampled_from(["place of birth", "place_of_birth", "P1"]),
    }
    relations = draw(st.lists(st.fixed_dictionaries(fact), min_size=1, max_size=5))
    return {"id": "d1", "text": text, "entities": entities, "relations": relations}


@pytest.mark.parametrize("format", ["prodigy", "label-studio", "brat", "pubtator", "parquet"])
@given(record=records())
def test_what_is_written_is_read_back(english, format, record):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.jsonl").write_text(json.dumps(record))
        (doc,) = read_docs(Path(folder, "in.jsonl"), english)
        write_docs([doc], Path(folder, "out"), format=format)
        (back,) = read_docs(Path(folder, "out"), english)
    # PubTator's lines cannot hold a line break or a tab.
    spaces = str.maketrans("\r\n\t", "   ") if format == "pubtator" else {}
    assert back.text == doc.text.translate(spaces)
    ours, theirs = ([(e.offsets, e.label, e.kb_id) for e in get_entities(d)] for d in (doc, back))
    assert (ours, facts(doc)) == (theirs, facts(back))
    if format not in ("brat", "pubtator"):
        assert back._.relations == doc._.relations
