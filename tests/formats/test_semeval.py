import re

import pytest

from spacy_docrel import DocRelError, get_entities, has_relations
from spacy_docrel.annotation import get_doc_id, read_gold
from spacy_docrel.formats import ReadReport
from spacy_docrel.scoring import score_relations

FIRST = """\
12\t"The <e1>flood</e1> came from Zoë's "new" <e2>pipe</e2>. Really."
Cause-Effect(e2,e1)
Comment: Not <e1>Zoë</e1>.

"""
OTHER = '13\t"A <e1>cat</e1> saw a <e2>cat</e2>."\nOther\nComment:\n\n'
CORPUS = FIRST + OTHER


def names(doc):
    return [entity.names for entity in get_entities(doc)]


def test_a_record(docs_of):
    (doc,) = docs_of(FIRST)
    assert (get_doc_id(doc), doc.text) == ("12", 'The flood came from Zoë\'s "new" pipe. Really.')
    assert [sentence.text for sentence in doc.sents] == [doc.text]
    assert [(entity.text, entity.label) for entity in get_entities(doc)] == [
        ("flood", ""),
        ("pipe", ""),
    ]
    (fact,) = doc._.relations
    assert (fact.head.text, fact.label, fact.tail.text) == ("pipe", "Cause-Effect", "flood")


def test_other_is_a_negative_and_equal_words_stay_apart(docs_of):
    (doc,) = docs_of(OTHER)
    assert has_relations(doc)
    assert doc._.relations == ()
    assert [entity.offsets for entity in get_entities(doc)] == [((2, 5),), ((12, 15),)]


def test_a_comment_is_kept(records_of):
    assert [record.get("comment") for record in records_of(CORPUS)] == ["Not <e1>Zoë</e1>.", None]


def test_records_without_a_label_were_never_annotated(docs_of):
    docs = docs_of('1\t"<e1>a</e1> <e2>b</e2>"\n2\t"<e1>c</e1> <e2>d</e2>"\nComment:\n' + OTHER)
    assert list(map(has_relations, docs)) == [False, False, True]


@pytest.mark.parametrize(
    ("sentence", "text", "e1", "e2"),
    [
        ('"The<e1>lid</e1> of <e2>jar</e2>s"', "Thelid of jars", "lid", "jar"),
        ('"<e2>jar</e2> <e1>lid</e1>"', "jar lid", "lid", "jar"),
        ('"<e1><e2>jar</e2> lid</e1>"', "jar lid", "jar lid", "jar"),
        ("<e1>盖子</e1>在<e2>罐</e2>上", "盖子在罐上", "盖子", "罐"),
    ],
)
def test_tags_may_stand_anywhere(docs_of, sentence, text, e1, e2):
    (doc,) = docs_of(f"1\t{sentence}")
    assert doc.text == text
    assert [entity.mentions[0].text for entity in get_entities(doc)] == [e1, e2]


def test_spaces_inside_tags_are_trimmed_and_counted(docs_of):
    report = ReadReport()
    (doc,) = docs_of('1\t" <e1> lid </e1> of <e2>jar</e2> "', report=report)
    assert (names(doc), report.trimmed_spans) == ([("lid",), ("jar",)], 1)


def test_however_the_file_was_saved(records_of, saved_otherwise):
    assert records_of(saved_otherwise(CORPUS)) == records_of(CORPUS)


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_letter_case_and_spacing(records_of, case):
    markup = r"(?<!Not )<e\d>|(?<!Zoë)</e\d>|Cause.*|Other|Comment"
    untidy = re.sub(markup, lambda found: case(found[0]), CORPUS)
    untidy = untidy.replace("\t", "  ").replace(",", ", ").replace("\n", " \n")
    assert records_of(untidy) == records_of(CORPUS)


def test_a_label_of_ones_own_keeps_its_case(docs_of):
    (doc,) = docs_of(FIRST.replace("Cause-Effect(e2,e1)", "org:CEO(e1,e2)"))
    assert [(fact.head.text, fact.label) for fact in doc._.relations] == [("flood", "org:CEO")]


def test_the_official_score_needs_the_direction(docs_of):
    labels = [
        "cause-effect",
        "component-whole",
        "content-container",
        "entity-destination",
        "entity-origin",
        "instrument-agency",
        "member-collection",
        "message-topic",
        "product-producer",
    ]
    gold = "".join(OTHER.replace("Other", f"{label}(e1,e2)") for label in labels)
    predicted = gold.replace("(e1,e2)", "(e2,e1)", 1)
    sides = (map(read_gold, docs_of(content)) for content in (gold, predicted))
    assert score_relations(zip(*sides, strict=True))["semeval_f1"] == pytest.approx(8 / 9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</e2>", "", "line 1: The sentence lacks the tag </e2>"),
        (
            '<e1>flood</e1> came from Zoë\'s "new" <e2>pipe</e2>',
            "",
            "line 1: .* lacks the tag <e1>",
        ),
        ("<e2>pipe", "<e1>pipe", "line 1: The sentence has the tag <e1> more than once"),
        ("<e2>pipe</e2>", "</e2>pipe<e2>", "line 1: The sentence has </e2> before <e2>"),
        ("pipe", " ", "line 1: The sentence has no text between <e2> and </e2>"),
        ("12\t", "", "line 1: A record must start with a number"),
        ("(e2,e1)", "", "line 2: Expected Other, .* not 'Cause-Effect'"),
        ("(e2,e1)", "(e1,e1)", "line 2: Expected Other, a label that ends in"),
        ("(e2,e1)", "(e1,e3)", "line 2: Expected Other, a label that ends in"),
        ("(e2,e1)", "(e2,e1)\nOther", "line 3: This is a second label"),
    ],
)
def test_a_bad_record_is_named_or_skipped(docs_of, old, new, message):
    bad = FIRST.replace(old, new)
    with pytest.raises(DocRelError, match=f"in.txt, {message}"):
        docs_of(bad + OTHER)
    report = ReadReport()
    docs = docs_of(OTHER + bad + OTHER, skip_invalid=True, report=report)
    assert list(map(get_doc_id, docs)) == ["13", "13"]
    assert len(report.skipped) == 1


def test_a_heading_does_not_make_the_file_plain_text(docs_of):
    with pytest.raises(DocRelError, match="line 1: A record must start with a number"):
        docs_of("My corpus\n\n" + CORPUS)


def test_a_numbered_list_is_plain_text(docs_of):
    text = '1\t"First."\n2\t"Second."\n'
    assert [doc.text for doc in docs_of(text)] == [text]
