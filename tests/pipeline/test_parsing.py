"""Where parses come from, and what happens without one."""

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.util import registry
from support import SAMPLE, TOK2VEC, initialize, make_nlp, sample_examples, toy_parser

from spacy_docrel import DocRelError
from spacy_docrel.formats import read_docs, write_docs

PARSED = ["docrel_lsr", "docrel_agcn"]


@pytest.fixture
def english():
    return pytest.importorskip("en_core_web_sm").load()


@pytest.fixture
def read_parsed(tmp_path):
    write_docs(list(read_docs(SAMPLE))[:5], tmp_path / "train.spacy")
    return lambda nlp: list(registry.readers.get("docrel.ParsedCorpus.v1")(tmp_path)(nlp))


def arcs(doc):
    return [(token.head.i, token.dep_) for token in doc]


@pytest.mark.parametrize("factory", PARSED)
def test_a_missing_parse_is_an_error_that_names_the_fix(factory):
    nlp = make_nlp(factory)
    nlp.remove_pipe("toy_parser")
    examples = sample_examples(nlp)[:2]
    initialize(nlp, examples)
    for call in (lambda: nlp(examples[0].text), lambda: nlp.update(examples)):
        with pytest.raises(DocRelError, match="Put a 'parser'"):
            call()
    with pytest.raises(DocRelError, match="Put a 'parser'"):
        nlp.evaluate(examples)


@pytest.mark.parametrize("nodes", ["tokens", "entities"])
def test_the_parser_free_variants_need_no_parse(nodes):
    nlp = make_nlp("docrel_lsr", model={"nodes": nodes}, threshold=0)
    examples = sample_examples(nlp)[:2]
    doc = initialize(nlp, examples)(examples[0].text)
    assert doc._.relations and not doc.has_annotation("DEP")


@pytest.mark.parametrize("factory", PARSED)
def test_a_treebanks_parse_on_the_reference_is_read(factory):
    nlp = make_nlp(factory)
    parsed = sample_examples(nlp)[0]
    component = initialize(nlp, [parsed]).get_pipe("docrel")
    bare = Example(nlp.make_doc(parsed.text), toy_parser(parsed.reference.copy()))
    assert component.update([bare]) == component.update([parsed])


def test_the_reader_runs_the_parser_with_its_tok2vec_once(english, read_parsed):
    first = read_parsed(english)
    assert [arcs(eg.predicted) for eg in first] == [arcs(english(eg.text)) for eg in first]
    assert not any(eg.reference.has_annotation("DEP") for eg in first)
    for node in english.get_pipe("parser").model.walk():
        for name in filter(node.has_param, node.param_names):
            node.get_param(name).fill(0)
    assert [arcs(eg.predicted) for eg in read_parsed(english)] == [arcs(eg.x) for eg in first]
    assert arcs(english(first[0].text)) != arcs(first[0].predicted)


def test_a_ner_can_train_on_a_name_that_the_parser_cuts(english, tmp_path):
    gold = english.make_doc("She left. He sang It rained. We ran home in the evening.")
    gold.ents = [gold.char_span(18, 35, "WORK_OF_ART")]
    assert any(token.is_sent_start for token in english(gold.text)[6:10])
    DocBin(docs=[gold]).to_disk(tmp_path / "train.spacy")
    examples = list(registry.readers.get("docrel.ParsedCorpus.v1")(tmp_path)(english))
    assert english.get_pipe("ner").update(examples)["ner"] > 0
    assert arcs(examples[0].predicted) == arcs(english(gold.text))
    assert [sentence.start for sentence in examples[0].predicted.sents][:2] == [0, 3]


def test_the_reader_names_a_missing_parser(read_parsed):
    with pytest.raises(DocRelError, match="needs a trained component 'parser'"):
        read_parsed(spacy.blank("en"))


def test_a_parser_that_annotates_without_its_tok2vec_is_refused(english):
    component = english.add_pipe("docrel_lsr", config={"model": {"encoder": TOK2VEC}})
    examples = sample_examples(english)
    english.config["training"]["annotating_components"] = ["parser"]
    with pytest.raises(DocRelError, match="Add 'tok2vec' to"):
        component.initialize(lambda: examples, nlp=english)
    english.config["training"]["annotating_components"] = ["tok2vec", "parser"]
    component.initialize(lambda: examples, nlp=english)
    assert component.labels
