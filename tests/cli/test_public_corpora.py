"""The readers and the scorer against published counts and the official scripts' figures."""

import json
import re

import pytest

from spacy_docrel.formats import read_docs

DOCRED = "docred/train_annotated.json.gz"
REDOCRED = "redocred/dev_revised.json"
SEMEVAL = "semeval/TRAIN_FILE.TXT"


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        (DOCRED, "3,053 documents, 59,493 entities, .* and 38,180 relations"),
        (REDOCRED, "500 documents, 9,684 entities, .* and 17,284 relations"),
        ("cdr/CDR_TrainingSet.PubTator.txt.gz", "500 documents, .* and 1,038 relations"),
        ("cdr/CDR_DevelopmentSet.PubTator.txt.gz", "500 documents, .* and 1,012 relations"),
        ("cdr/CDR_TestSet.PubTator.txt.gz", "500 documents, .* and 1,066 relations"),
        ("biored/Train.PubTator", "400 documents, .* and 4,178 relations"),
        ("biored/Dev.PubTator", " 100 documents, .* and 1,162 relations"),
        ("biored/Dev.BioC.XML", " 100 documents, .* and 1,162 relations"),
        ("biored/Dev.BioC.JSON", " 100 documents, .* and 1,162 relations"),
        ("cdr/CDR_DevelopmentSet.BioC.xml", "500 documents, .* and 1,012 relations"),
        ("brat/ranis", " 20 documents, .* and 1,305 relations"),
        ("brat/tutorials", " 26 documents, .* 226 mentions"),
        ("prodigy/annotations.jsonl", "149 documents, .* and 267 relations"),
        ("doccano/export/example.jsonl", "4 mentions and 3 relations"),
        ("doccano/import/example.jsonl", "4 mentions and 3 relations"),
        (SEMEVAL, "8,000 documents, 16,000 entities, .* and 6,590 relations"),
        ("semeval/TEST_FILE_FULL.TXT", "2,717 documents, 5,434 entities, .* and 2,263 relations"),
    ],
)
def test_nothing_is_lost_in_converting(docrel, corpora, name, counts):
    assert re.search(counts, docrel("convert", corpora(name), "-o", "out.jsonl").out)


def test_bioc_gives_the_entities_and_facts_that_pubtator_gives(docrel, corpora):
    names = (f"biored/Dev.{kind}" for kind in ("PubTator", "BioC.XML", "BioC.JSON"))
    first, *others = (docrel("convert", corpora(name), "-o", "-").records for name in names)
    assert others == [first, first]


def test_the_figures_of_the_official_redocred_script(scores, corpora, jsonl):
    results = [
        {
            "title": document["title"],
            "h_idx": label["h" if index % 5 else "t"],
            "t_idx": label["t" if index % 5 else "h"],
            "r": label["r"],
            "evidence": [0],
        }
        for document in json.loads(corpora(REDOCRED).read_bytes())
        for index, label in enumerate(document["labels"])
        if index % 3
    ]
    predictions = jsonl("result.json", results)
    found = scores(corpora(REDOCRED), "--predictions", predictions, "--train", corpora(DOCRED))
    official = {
        "p": 80.425,
        "r": 52.748,
        "f1": 63.711,
        "ign_f1": 63.300,
        "intra_f1": 63.907,
        "inter_f1": 63.543,
    }
    assert {key: round(100 * found[key], 3) for key in official} == official
    assert round(100 * found["evidence_f1"], 2) == 22.01
    counts = found["counts"]
    assert (counts["gold"], counts["predicted"], counts["documents_in_train"]) == (17284, 11336, 1)


def with_sentences(answers, sentences, folder):
    """One of the scorer's files of numbers and labels, in the corpus's format."""
    rows = map(str.split, answers.read_text().splitlines())
    path = folder / answers.name
    path.write_text("".join(f"{key}\t{sentences[key]}\n{label}\n\n" for key, label in rows))
    return path


@pytest.mark.parametrize("number", [1, 2, 3, 5])
def test_the_figures_of_the_official_semeval_scorer(scores, corpora, tmp_path, number):
    folder = corpora("semeval/scorer_examples")
    sentences = dict(re.findall(r"^(\d+)\t(.*)", corpora(SEMEVAL).read_text(), re.MULTILINE))
    gold = with_sentences(folder / f"answer_key{number}.txt", sentences, tmp_path)
    answers = with_sentences(folder / f"proposed_answer{number}.txt", sentences, tmp_path)
    found = scores(gold, "--predictions", answers)
    last_macro = (folder / f"result_scores{number}.txt").read_text().rpartition("MACRO")[2]
    official = re.findall(r"([\d.]+)%", last_macro)[:3]
    assert [f"{100 * found['semeval_' + key]:.2f}" for key in ("p", "r", "f1")] == official


def test_the_docred_split_has_its_published_counts(corpora):
    facts = [len(set(doc._.relations)) for doc in read_docs(corpora(DOCRED))]
    assert (sum(facts[:2753]), sum(facts[-300:])) == (34346, 3834)
