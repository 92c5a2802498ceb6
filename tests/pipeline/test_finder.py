import pickle

import pytest
import spacy
from spacy.tokens import Span
from spacy.training import Example
from spacy.util import fix_random_seed, registry
from support import entity, sample_examples

from spacy_docrel import DocRelError, Entity, set_entities
from spacy_docrel.annotation import MentionSource

# No rule joins these two names.
TEXT = "Ilse Varga lives in Tarn.\n\n Locals call Tarn the Grey Harbour."
NAMES = [("Ilse Varga",), ("Tarn", "Tarn", "Grey Harbour")]


def names(doc):
    return [found.names for found in MentionSource().entities(doc)]


def make_finder(encoder):
    nlp = spacy.blank("en")
    nlp.add_pipe("docrel_entities", config={"model": {"width": 32, "encoder": {"name": encoder}}})
    return nlp


def harbour(nlp):
    gold = nlp.make_doc(TEXT)
    town = Entity.from_offsets(gold, [(20, 24), (40, 44), (49, 61)], label="LOC")
    set_entities(gold, [entity(gold, "Ilse Varga", label="PER"), town])
    gold.ents = [span for found in MentionSource().entities(gold) for span in found.mentions]
    return Example(nlp.make_doc(TEXT), gold)


@pytest.fixture(scope="module")
def finder_path(tiny_bert, tmp_path_factory):
    fix_random_seed(0)
    nlp = make_finder(tiny_bert)
    examples = [harbour(nlp), *sample_examples(nlp)[:3]]
    optimizer = registry.optimizers.get("docrel.AdamW.v1")(learn_rate=0.01)
    nlp.initialize(lambda: examples, sgd=optimizer)
    for _ in range(120):
        nlp.update(examples)
    path = tmp_path_factory.mktemp("finder")
    nlp.to_disk(path)
    return path


@pytest.fixture
def nlp(finder_path, spacy_device):
    return spacy.load(finder_path)


def test_it_learns_mentions_and_an_alias_that_no_rule_finds(nlp):
    doc = nlp(TEXT)
    assert [ent.label_ for ent in doc.ents] == ["PER", "LOC", "LOC", "LOC"]
    assert names(doc) == names(nlp(doc)) == names(pickle.loads(pickle.dumps(nlp))(TEXT)) == NAMES
    assert list(doc.spans) == ["coref_clusters_1"]
    scores = nlp.evaluate([harbour(nlp), *sample_examples(nlp)[:3]])
    assert scores["entities_f"] == scores["ents_f"] == 1


def test_what_other_components_set_stays(nlp):
    doc = nlp.make_doc(TEXT)
    doc.ents = [Span(doc, 1, 2, "SURNAME")]
    doc.spans["coref_clusters_1"] = [doc[0:1], doc[2:3]]
    doc = nlp(nlp(doc))
    assert [ent.text for ent in doc.ents] == ["Varga", *NAMES[1]]
    assert [len(doc.spans[f"coref_clusters_{n}"]) for n in (1, 2)] == [2, 3]


def test_given_entities_are_left_alone(nlp):
    doc = nlp.make_doc(TEXT)
    set_entities(doc, [entity(doc, "Locals")])
    assert names(nlp(doc)) == [("Locals",)] and not doc.ents


def test_texts_without_words_or_names_are_harmless(nlp):
    texts = ["", " \n", "\u200b", "it rained"]
    assert [doc.ents for doc in nlp.pipe(texts)][:2] == [(), ()]
    examples = [Example.from_dict(nlp.make_doc(text), {"entities": []}) for text in texts]
    assert nlp.update(examples, sgd=nlp.resume_training())["docrel_entities"] >= 0


def test_a_long_text_is_read_to_its_end(nlp):
    text = " ".join([TEXT] * 80)
    assert nlp(text).ents[-1].start_char > len(text) - 10 * len(TEXT)


def test_a_base_gives_its_weights(finder_path):
    nlp = make_finder("an encoder that is never fetched")
    nlp.get_pipe("docrel_entities").initialize(lambda: [harbour(nlp)], base=finder_path)
    assert nlp.get_pipe("docrel_entities").labels == ("LOC", "PER") and names(nlp(TEXT)) == NAMES


def test_a_corpus_without_entities_is_refused(tiny_bert):
    nlp = make_finder(tiny_bert)
    with pytest.raises(DocRelError, match="no entities"):
        nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("It rained."), {"entities": []})])
