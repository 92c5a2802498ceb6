"""Files that releases wrote. They are never written again, and must give what they gave."""

import json
from pathlib import Path

import pytest
import spacy
from support import labelled

from spacy_docrel import get_relations
from spacy_docrel.formats import read_docs, write_docs
from spacy_docrel.ml.shim import FORMAT_VERSION

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_pipeline_gives_the_scores_that_it_gave(version):
    expected = json.loads((FOLDER / f"format_{version}.json").read_text())
    nlp = spacy.load(FOLDER / f"format_{version}")
    doc = nlp(labelled(nlp, expected["text"], expected["types"], []))
    for name, scores in expected["scores"].items():
        assert [fact.score for fact in get_relations(doc, name)] == pytest.approx(scores, abs=1e-4)
    if "names" in expected:
        assert [ent.text for ent in nlp(expected["text"]).ents] == expected["names"]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("corpus*")), ids=lambda path: path.name)
def test_a_corpus_opens_whole(path, tmp_path):
    def records(path):
        return [*map(json.loads, path.read_bytes().splitlines())]

    write_docs(read_docs(path), tmp_path / "out.jsonl")
    assert records(tmp_path / "out.jsonl") == records(FOLDER / "corpus.jsonl")
