import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
import spacy
from spacy.training import Example

from spacy_docrel.cli import main
from spacy_docrel.formats import read_docs

CHECKOUT = Path(__file__).parents[2]
TINY_MODEL = {
    "width": 32,
    "encoder": {
        "@architectures": "docrel.Tok2VecEncoder.v1",
        "tok2vec": {
            "@architectures": "spacy.HashEmbedCNN.v2",
            "pretrained_vectors": None,
            "width": 32,
            "depth": 1,
            "embed_size": 300,
            "window_size": 1,
            "maxout_pieces": 2,
            "subword_features": True,
        },
    },
}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def error(self):
        """The message of a run that failed cleanly."""
        assert self.status == 1
        (message,) = (line for line in self.err.splitlines() if line.startswith("Error: "))
        return message


@pytest.fixture
def docrel(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, args)))
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def scores(docrel):
    def run(*args):
        outcome = docrel("evaluate", *args, "--json", "-")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return run


@pytest.fixture
def jsonl(tmp_path):
    def write(name, *records):
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("DOCREL_DATA") or CHECKOUT.parent / "shared" / "data").absolute()

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"{folder / name} is absent; set DOCREL_DATA to a folder that has {name}")
        return folder / name

    return find


def _record():
    """Three entities and two facts, the second across sentences."""
    return {
        "id": "ada",
        "text": "Ada was born in London. Ada knew Babbage.",
        "sentences": [{"start": 0, "end": 23}, {"start": 24, "end": 41}],
        "entities": [
            {"label": "LOC", "mentions": [{"start": 16, "end": 22}]},
            {"label": "PER", "mentions": [{"start": 0, "end": 3}, {"start": 24, "end": 27}]},
            {"label": "PER", "mentions": [{"start": 33, "end": 40}]},
        ],
        "relations": [
            {"head": 1, "tail": 0, "label": "P19", "evidence": [{"start": 0, "end": 23}]},
            {"head": 2, "tail": 0, "label": "P551"},
        ],
    }


@pytest.fixture
def record():
    return _record()


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Untrained pipelines that keep every candidate. Only "full" finds entities and sentences."""
    folder = tmp_path_factory.mktemp("models")
    (folder / "train.jsonl").write_text(json.dumps(_record()))
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer", config={"overwrite": True, "punct_chars": [".", "in"]})
    names = {"Ada": "PER", "London": "LOC"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": label, "pattern": name} for name, label in names.items()]
    )
    config = {"model": TINY_MODEL, "threshold": 0.0, "extension": "cli_facts"}
    types = [*names.values()]
    examples = [Example(nlp.make_doc(d.text), d) for d in read_docs(folder / "train.jsonl", nlp)]
    nlp.add_pipe("docrel_hin", config=config).initialize(
        lambda: examples,
        nlp=nlp,
        label_names={"P19": "place of birth", "P551": "residence"},
        label_schema={label: {"head": types, "tail": types} for label in ("P19", "P551")},
    )
    nlp.to_disk(folder / "full")
    nlp.remove_pipe("sentencizer")
    nlp.remove_pipe("entity_ruler")
    nlp.to_disk(folder / "bare")
    spacy.blank("en").to_disk(folder / "blank")
    return folder
