"""Put the starter together from its trained parts: `python -m scripts.starter`."""

import shutil
from pathlib import Path

import spacy
import srsly
import typer
from spacy.training import Corpus
from spacy.util import load_config, load_model_from_config

from spacy_docrel.ml import shim_of
from spacy_docrel.pipeline import EntityFinder, RelationExtractor
from spacy_docrel.pipeline.bases import take_over

META = {
    "name": "docrel_starter",
    "version": "1.1.0",
    "description": "Sentences, entities and DocRED's 96 relations, for English.",
    "license": "Apache-2.0",
    "sources": [
        {"name": "DocRED", "author": "Yao et al., ACL 2019", "license": "MIT"},
        {"name": "Re-DocRED", "author": "Tan et al., EMNLP 2022", "license": "MIT"},
        {"name": "sentence-transformers/all-MiniLM-L6-v2", "license": "Apache-2.0"},
    ],
}


def assemble(finder: Path, relations: Path, dev: Path, output: Path) -> None:
    """Join two trained components, round their weights, and tune the result on DEV."""
    # From the plain config, so that no path or training detail of this run is kept.
    nlp = load_model_from_config(load_config("configs/reasoner.cfg"), meta=dict(META))
    for name, source in (("ner", finder), ("docrel", relations)):
        component = nlp.get_pipe(name)
        assert isinstance(component, EntityFinder | RelationExtractor)
        take_over(component, source)
        shim_of(component.model).rounds_weights = True
    draft = output.with_name(f"{output.name}.partial")
    nlp.to_disk(draft)

    rounded = spacy.load(draft)
    extractor = rounded.get_pipe("docrel")
    assert isinstance(extractor, RelationExtractor)
    rounded.evaluate(list(Corpus(dev)(rounded)))
    extractor.commit_threshold()
    srsly.write_json(draft / "docrel" / "cfg", extractor.cfg)
    if output.exists():
        shutil.rmtree(output)
    draft.rename(output)
    size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
    print(f"Wrote {size / 1e6:.1f} MB to {output}")


if __name__ == "__main__":
    typer.run(assemble)
