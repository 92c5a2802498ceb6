import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_docrel import DocRelError, Entity, Relation
from spacy_docrel.annotation import Annotation
from spacy_docrel.scoring import collect_train_facts, score_relations

VOCAB = Vocab()
WORDS = ["A", "B", "C", "A2", "D", "E"]
# A is named in both sentences, B and C in the first, D in the second.
ENTITIES = {"A": [0, 3], "B": [1], "C": [2], "D": [4]}


def annotate(facts, entities=ENTITIES, *, words=WORDS, spaces=True, sentences=True, linked=False):
    """Facts are (head, tail, label, *evidence sentences), and entities lists of word positions."""
    starts = [at in (0, 3) for at in range(len(words))] if sentences else None
    doc = Doc(VOCAB, words=words, spaces=[spaces] * len(words), sent_starts=starts)
    made = {
        name: Entity([doc[at : at + 1] for at in places], kb_id=name if linked else "")
        for name, places in entities.items()
    }
    relations = tuple(
        Relation(made[head], made[tail], label, evidence=[doc[3 * n : 3 * n + 3] for n in evidence])
        for head, tail, label, *evidence in facts
    )
    return Annotation(doc, tuple(made.values()), relations)


def prf(scores, prefix=""):
    return tuple(scores[prefix + key] for key in ("p", "r", "f1"))


NAMES = st.sampled_from(list(ENTITIES))
FACTS = st.lists(st.tuples(NAMES, NAMES, st.sampled_from("rs")), max_size=12)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(gold=FACTS, predicted=FACTS, order=st.permutations(list(ENTITIES)), spaces=st.booleans())
def test_scores_are_those_of_sets_whatever_the_order_and_spacing(gold, predicted, order, spaces):
    shuffled = {name: ENTITIES[name] for name in order}
    scores = score_relations([(annotate(gold), annotate(predicted, shuffled, spaces=spaces))])

    def f1(keep):
        ours, theirs = set(filter(keep, gold)), set(filter(keep, predicted))
        return pytest.approx(2 * len(ours & theirs) / (len(ours) + len(theirs) or 1))

    def is_inter(fact):
        return set(fact[:2]) in ({"B", "D"}, {"C", "D"})

    assert scores["f1"] == f1(None)
    assert scores["inter_f1"] == f1(is_inter)
    assert scores["intra_f1"] == f1(lambda fact: not is_inter(fact))
    assert scores["per_label"].get("r", {"f1": 0})["f1"] == f1(lambda fact: fact[2] == "r")


def test_ign_drops_correct_training_facts_from_precision_only():
    train = collect_train_facts([annotate(["ABr", "ACs", "ADr"], {**ENTITIES, "A": [3]})])
    pair = annotate(["ABr", "ACr", "BCr", "CDr"]), annotate(["ABr", "ACr", "ADr"])
    assert prf(score_relations([pair], train_facts=train), "ign_") == (1 / 2, 2 / 4, 1 / 2)


def test_evidence_counts_only_on_correct_facts():
    gold = annotate([("A", "B", "r", 0, 1), ("A", "C", "r", 0), ("A", "D", "r", 1)])
    predicted = annotate([("A", "B", "r", 0), ("A", "C", "s", 0)])
    assert prf(score_relations([(gold, predicted)]), "evidence_")[:2] == (1 / 2, 1 / 4)


def test_a_missed_entitys_facts_are_missed_and_none_moves():
    found = annotate(["ACr", "AEr"], {"A": [0, 3], "C": [2], "E": [5]})
    for relaxed in (False, True):
        assert prf(score_relations([(annotate(["ABr", "ACr"]), found)], relaxed=relaxed))[:2] == (
            1 / 2,
            1 / 2,
        )


def test_relaxed_joins_the_halves_of_a_split_entity():
    pair = annotate(["ABr"]), annotate(["ABr", "aBr"], {"A": [0], "a": [3], "B": [1]})
    assert score_relations([pair])["f1"] == 0
    assert score_relations([pair], relaxed=True)["f1"] == 1


def test_relaxed_takes_the_entity_with_most_shared_mentions():
    gold = annotate(["ADr"], {"B": [1], "A": [0, 3], "D": [4]})
    merged = annotate(["XDr"], {"X": [0, 1, 3], "D": [4]})
    assert score_relations([(gold, merged)], relaxed=True)["f1"] == 1


def test_kb_scores_compare_ids_and_not_mentions():
    pair = annotate(["ABr"], linked=True), annotate(["ABr"], {"A": [5], "B": [1]}, linked=True)
    scores = score_relations([pair])
    assert (scores["f1"], scores["kb_f1"]) == (0, 1)


def test_semeval_is_a_macro_mean_in_which_direction_counts():
    cause, topic = "Cause-Effect", "Message-Topic"
    gold = annotate([("A", "B", cause), ("A", "C", cause), ("C", "D", topic), ("B", "D", "Other")])
    predicted = annotate([("A", "B", cause), ("C", "A", cause), ("C", "D", topic)])
    assert prf(score_relations([(gold, predicted)]), "semeval_") == (0.75, 0.75, 0.75)


def test_what_does_not_apply_is_none():
    bare = annotate(["ABr"], sentences=False)
    scores = score_relations([(bare, bare)])
    assert {key for key, value in scores.items() if key.endswith("f1") and value is not None} == {
        "f1"
    }


def test_predictions_on_another_text_are_refused():
    with pytest.raises(DocRelError, match="another text"):
        score_relations([(annotate([]), annotate([], words=[*WORDS[:-1], "F"]))])
