"""The `convert` and `train` steps of project.yml: `python -m scripts.project STEP ...`."""

import json
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Literal

import spacy
import typer
from spacy.cli._util import parse_config_overrides
from spacy.util import load_config

from spacy_docrel import DocRelError
from spacy_docrel.formats import read_docs, write_docs
from spacy_docrel.templates import step_settings

from .corpora import find_corpus
from .parsers import require_parser

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def convert(corpus: str, data: str = "", lang: str = "en") -> None:
    """Write corpus/CORPUS/train.spacy and the other splits."""
    _convert(corpus, _folder(data), lang)


@app.command()
def train(
    corpus: str,
    model: str,
    data: str = "",
    lang: str = "en",
    encoder: str = "",
    parser: str = "",
    ner: Literal["with", "without", "only"] = "with",
    base: str = "",
    schema: str = "",
    epochs: int = 0,
    gpu: int = -1,
    overrides: str = "",
    output: Path | None = None,
) -> None:
    """Convert the corpus and train configs/MODEL.cfg."""
    config = Path("configs", f"{model}.cfg")
    if not config.exists():
        names = sorted(path.stem for path in config.parent.glob("*.cfg"))
        raise DocRelError(f"There is no {config}. Choose a model from {', '.join(names)}.")
    changes = [f"--{setting}" for setting in shlex.split(overrides)]
    loaded = load_config(config, overrides=parse_config_overrides([*changes]))
    if "parser" in loaded["paths"]:
        require_parser(parser or loaded["paths"]["parser"], lang)
    known = find_corpus(corpus, _folder(data))
    documents = _convert(corpus, _folder(data), lang)["train"]
    steps = step_settings(loaded, documents, epochs or known.epochs, known.evaluations)
    left_out = {"with": None, "without": "ner", "only": "docrel"}[ner]
    pipeline = [name for name in loaded["nlp"]["pipeline"] if name != left_out]
    settings = {
        "nlp.pipeline": json.dumps(pipeline),
        "nlp.lang": lang,
        "paths.train": Path("corpus", corpus, "train.spacy"),
        "paths.dev": Path("corpus", corpus, "dev.spacy"),
        "paths.encoder": encoder,
        "paths.parser": "parser" in loaded["paths"] and parser,
        "paths.base": base,
        "paths.label_schema": schema,
        "paths.label_names": known.label_names and known.label_names.locate(_folder(data)),
        **{f"training.{key}": value for key, value in steps.items()},
    }
    options = [part for key, value in settings.items() if value for part in (f"--{key}", value)]
    # `spacy train` begins by deleting the models in its output folder.
    output = output or Path("training", corpus, model)
    draft = output.with_name(f"{output.name}.partial")
    command = ["spacy", "train", config, "-o", draft, "--gpu-id", gpu, *options, *changes]
    if status := subprocess.run([sys.executable, "-m", *map(str, command)]).returncode:
        raise typer.Exit(status)
    if output.exists():
        shutil.rmtree(output)
    draft.rename(output)
    print(f"The trained pipeline is {output / 'model-best'}")


def _folder(data: str) -> Path | None:
    return Path(data).expanduser() if data else None


def _convert(corpus: str, data: Path | None, lang: str) -> dict[str, int]:
    """Returns each split's number of documents."""
    nlp = spacy.blank(lang)
    read = cache(lambda path: list(read_docs(path, nlp)))
    sizes = {}
    for name, parts in find_corpus(corpus, data).splits.items():
        docs = [doc for part in parts for doc in read(part.locate(data))[part.documents]]
        path = Path("corpus", corpus, f"{name}.spacy")
        write_docs(docs, path)
        sizes[name] = len(docs)
        print(f"Wrote {len(docs):,} documents to {path}", flush=True)
    return sizes


if __name__ == "__main__":
    try:
        app()
    except (DocRelError, OSError) as error:
        sys.exit(f"Error: {error}")
