"""Store what this release writes, when a format changes: `python -m stored.write N`, in tests/."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.util import fix_random_seed
from support import FACTORIES, as_example, labelled, make_nlp, save_tiny_transformer, train

from spacy_docrel import get_relations
from spacy_docrel.formats import read_docs, write_docs

TEXT = "Varga and Oduya founded Norvex. Varga lives in Tarn."
TYPES = {"Varga": "PER", "Oduya": "PER", "Norvex": "ORG"}
FOLDER = Path(__file__).parent


def write_pipeline(path, encoder):
    nlp = make_nlp("docrel_lsr")
    nlp.remove_pipe("docrel")
    nlp.remove_pipe("entity_ruler")
    nlp.tokenizer.rules = {}
    model = {"width": 12, "precision": "float32", "encoder": {"name": encoder}}
    nlp.add_pipe("docrel_entities", first=True, config={"model": model})
    for name in FACTORIES:
        own = model | ({"graph_width": 4} if name == "docrel_agcn" else {})
        config = {"model": own, "threshold": 0.0, "extension": name}
        nlp.add_pipe(name, name="docrel" if name == FACTORIES[0] else name, config=config)
    gold = labelled(nlp, TEXT, TYPES, [("Varga", "founded", "Norvex")])
    examples = [as_example(nlp, gold)]
    train(nlp, examples, epochs=60)
    nlp.evaluate(examples)
    nlp.get_pipe("docrel").commit_threshold()
    nlp.to_disk(path)
    (path / "config.cfg").write_text(nlp.config.to_str().replace(encoder, "tiny"))
    doc = nlp(gold.copy())
    scores = {name: [round(f.score, 5) for f in get_relations(doc, name)] for name in FACTORIES}
    names = [ent.text for ent in nlp(TEXT).ents]
    expected = {"text": TEXT, "types": TYPES, "scores": scores, "names": names}
    path.with_suffix(".json").write_text(json.dumps(expected))


if __name__ == "__main__":
    fix_random_seed(0)
    with TemporaryDirectory(dir=".") as folder:
        encoder = save_tiny_transformer("bert", Path(folder).name, pieces=120, width=4)
        write_pipeline(FOLDER / f"format_{sys.argv[1]}", encoder)
    write_docs(read_docs(FOLDER / "corpus.jsonl"), FOLDER / f"corpus_{sys.argv[1]}.spacy")
