import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import DocBin, Span
from spacy.training import Example
from spacy.util import registry
from support import (
    FACTORIES,
    TOK2VEC,
    as_example,
    initialize,
    labelled,
    make_nlp,
    resume,
    sample_examples,
    train,
    triples,
)

from spacy_docrel import DocRelError
from spacy_docrel.formats import read_docs, write_docs

FOUNDERS = (
    "Varga and Oduya founded Norvex, which Varga still runs.",
    {"Varga": "PER", "Oduya": "PER", "Norvex": "ORG"},
    [("Varga", "founded", "Norvex"), ("Varga", "runs", "Norvex"), ("Oduya", "founded", "Norvex")],
)


def logits(nlp, examples):
    return np.concatenate([s.logits for s in nlp.get_pipe("docrel").get_scores(examples)])


@pytest.mark.parametrize("own_transformer", [False, True])
@pytest.mark.parametrize("factory", FACTORIES)
def test_two_founders_and_two_labels_on_a_pair(factory, own_transformer, tiny_bert, spacy_device):
    nlp = make_nlp(factory, tiny_bert if own_transformer else TOK2VEC)
    gold = labelled(nlp, *FOUNDERS)
    train(nlp, [as_example(nlp, gold)], epochs=80)
    assert sorted(triples(nlp(gold.copy()))) == sorted(FOUNDERS[2])


@pytest.mark.parametrize("factory", FACTORIES)
def test_text_without_spaces_is_converted_and_learned_with_exact_offsets(factory, tmp_path):
    nlp, path = make_nlp(factory, lang="zh"), tmp_path / "zh.jsonl"
    people, places = (
        ["李明", "王芳", "张伟", "刘洋", "陈静"],
        ["北京", "上海", "广州", "南京", "成都"],
    )
    golds = [
        labelled(nlp, f"{who}出生在{where}。", {who: "PER", where: "LOC"}, [(who, "出生地", where)])
        for who, where in zip(people, places, strict=True)
    ]
    write_docs(golds, path)
    train(nlp, [as_example(nlp, gold) for gold in read_docs(path, nlp)], epochs=25)
    for gold in golds:
        (fact,) = nlp(gold.text)._.relations
        assert (*fact.head.offsets, fact.label, *fact.tail.offsets) == ((0, 2), "出生地", (5, 7))


def test_a_reference_with_other_spacing_teaches_the_same():
    nlp = make_nlp()
    gold = labelled(nlp, *FOUNDERS)
    spaced = labelled(nlp, FOUNDERS[0].replace(" ", "  ").replace(",", " ,"), *FOUNDERS[1:])
    examples = [as_example(nlp, gold), Example(nlp.make_doc(gold.text), spaced)]
    component = initialize(nlp, examples).get_pipe("docrel")
    same, other = (component.get_loss([eg], component.get_scores([eg]))[0] for eg in examples)
    assert same == other > 0


@pytest.mark.parametrize("factory", FACTORIES)
def test_a_corpus_saved_without_user_data_stops_training(factory):
    nlp = make_nlp(factory)
    docs = DocBin(docs=[labelled(nlp, *FOUNDERS)]).get_docs(nlp.vocab)
    with pytest.raises(DocRelError, match=r"store_user_data=True"):
        initialize(nlp, [as_example(nlp, doc) for doc in docs])


def test_a_corpus_without_facts_stops_training():
    nlp = make_nlp()
    with pytest.raises(DocRelError, match="lists no relations"):
        initialize(nlp, [as_example(nlp, labelled(nlp, *FOUNDERS[:2], []))])


def test_documents_without_facts_are_negatives_and_those_without_pairs_are_harmless(trained):
    empty = [as_example(trained, labelled(trained, t, {}, [])) for t in ("", " \n", "It rained.")]
    assert resume(trained, empty, 1) == [0]
    assert trained.evaluate(empty)["rel_f"] == 0
    negative = sample_examples(trained)[0]
    negative.reference._.relations = []
    first, *_, last = resume(trained, [*empty, negative], 15)
    assert last < first / 2


def test_a_loaded_model_learns_a_new_label(trained):
    gold = labelled(trained, *FOUNDERS)
    trained.resume_training(sgd=registry.optimizers.get("docrel.AdamW.v1")(learn_rate=0.01))
    resume(trained, [as_example(trained, gold)], epochs=60)
    assert sorted(triples(trained(gold.copy()))) == sorted(FOUNDERS[2])


def test_labels_get_readable_names(tmp_path):
    (tmp_path / "names.json").write_text('{"runs": "is head of"}', encoding="utf-8-sig")
    nlp = make_nlp()
    nlp.config["initialize"]["components"]["docrel"] = {"label_names": str(tmp_path / "names.json")}
    examples = [as_example(nlp, labelled(nlp, *FOUNDERS))]
    train(nlp, examples, epochs=80)
    assert nlp.get_pipe("docrel").labels == ("founded", "is head of")
    assert nlp.evaluate(examples)["rel_per_label"]["is head of"]["f"] == 1


def test_label_data_initializes_another_component():
    first, second = make_nlp(), make_nlp()
    examples = sample_examples(first)
    data = initialize(first, examples).get_pipe("docrel").label_data
    second.get_pipe("docrel").initialize(lambda: examples[:1], labels=data)
    assert second.get_pipe("docrel").label_data == data and len(data["relations"]) == 8


def test_a_split_batch_gives_the_same_step():
    results = []
    for parts in ([slice(0, 4)], [slice(0, 1), slice(1, 4)]):
        spacy.util.fix_random_seed(0)
        nlp = make_nlp(model={"precision": "float32"})
        examples = sample_examples(nlp)[:4]
        component = initialize(nlp, examples).get_pipe("docrel")
        for part in parts:
            component.update(examples[part])
        component.model.shims[0].finish_update(nlp.create_optimizer())
        results.append(logits(nlp, examples))
    np.testing.assert_allclose(*results, atol=1e-4)


def test_dropout_reaches_the_network():
    nlp = make_nlp()
    examples = sample_examples(nlp)[:4]
    component = initialize(nlp, examples).get_pipe("docrel")
    plain, again, dropped = (component.update(examples, drop=d)["docrel"] for d in (0, 0, 0.5))
    assert plain == again != dropped


def test_a_gradient_that_is_not_finite_never_reaches_the_weights(trained):
    examples, component = sample_examples(trained)[:2], trained.get_pipe("docrel")
    before = logits(trained, examples)
    component.update(examples)
    component.model.shims[0].network.architecture.output.bias.grad[0] = torch.nan
    with pytest.raises(DocRelError, match="not finite"):
        component.finish_update(trained.create_optimizer())
    np.testing.assert_array_equal(logits(trained, examples), before)


def test_evaluating_finds_the_best_threshold_without_applying_it(trained):
    unseen, component = sample_examples(trained)[12:], trained.get_pipe("docrel")
    first = trained.evaluate(unseen)
    assert component.threshold == 0.5 and first["rel_tuned_f"] > first["rel_f"]
    component.commit_threshold()
    assert component.threshold == first["rel_tuned_threshold"]
    assert trained.evaluate(unseen)["rel_f"] == pytest.approx(first["rel_tuned_f"])


@pytest.mark.parametrize("factory", FACTORIES)
def test_missed_entities_cost_only_the_end_to_end_score(factory):
    nlp = make_nlp(factory)
    example = as_example(nlp, labelled(nlp, *FOUNDERS))
    train(nlp, [example], epochs=50)
    nlp.remove_pipe("entity_ruler")
    assert nlp.evaluate([example])["rel_e2e_f"] is None
    doc = example.predicted
    doc.ents = [Span(doc, 0, 1, "PER"), Span(doc, 4, 5, "ORG")]
    result = nlp.evaluate([example])
    assert result["rel_f"] == 1
    assert (result["rel_e2e_p"], result["rel_e2e_r"]) == (1, pytest.approx(2 / 3))


def test_batches_hold_every_document_once_and_like_lengths_together():
    examples = sample_examples(spacy.blank("en"))
    batches = list(registry.batchers.get("docrel.batch_by_length.v1")(size=5)(examples))
    assert sorted(map(id, examples)) == sorted(id(eg) for batch in batches for eg in batch)
    padded = sum(len(batch) * max(map(len, batch)) for batch in batches)
    assert padded < 1.1 * sum(map(len, examples))
