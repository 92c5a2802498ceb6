"""`docrel init`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import DocRelError
from ..formats import STANDARD_STREAM, is_replaceable, open_output, read_docs
from ..jobs.models import blank_pipeline
from ..templates import CONFIGS, config_text
from . import options
from .terminal import note

_BATCH_DOCS, _EVALUATIONS = 4, 5


def init(
    output: Annotated[Path, typer.Argument(metavar="OUT.cfg", help="The file, or - for stdout.")],
    model: Annotated[
        str, typer.Option("--model", "-m", help=f"One of {', '.join(CONFIGS)}.")
    ] = "reasoner",
    train: Annotated[
        Path | None, typer.Option(help="The .spacy file to train on. Its size sets the steps.")
    ] = None,
    dev: Annotated[Path | None, typer.Option(help="The .spacy file to evaluate on.")] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over --train.")] = 10,
    encoder: Annotated[str | None, typer.Option(help="A Hugging Face name or a folder.")] = None,
    schema: Annotated[Path | None, typer.Option(help="A JSON file with a schema.")] = None,
    ner: Annotated[bool, typer.Option(help="Whether to train an entity component too.")] = True,
    lang: options.Lang = "en",
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Write a complete config for `spacy train`."""
    name = model.lower().removeprefix("docrel_").replace("relation_extractor", "reasoner")
    if (name := name.replace("a-gcn", "agcn")) not in CONFIGS:
        raise DocRelError(f"There is no model {model!r}. Choose from {', '.join(CONFIGS)}.")
    if is_replaceable(output) and output.exists() and not force:
        raise DocRelError(f"{output} exists. Give --force to replace it.")
    nlp = blank_pipeline(lang)
    paths = {"train": train, "dev": dev, "encoder": encoder, "label_schema": schema}
    changes: dict[str, Any] = {
        "nlp": {"lang": lang},
        "paths": {key: str(value) for key, value in paths.items() if value},
    }
    for path in filter(None, (train, dev)):
        if path.suffix != ".spacy":
            raise DocRelError(f"spaCy trains on .spacy files. Run `docrel convert` on {path}.")
    if train:
        steps = epochs * math.ceil(sum(1 for _ in read_docs(train, nlp)) / _BATCH_DOCS)
        interval = max(1, math.ceil(steps / _EVALUATIONS))
        changes["training"] = {"max_steps": interval * _EVALUATIONS, "eval_frequency": interval}
    text = config_text(*CONFIGS[name], changes=changes, has_ner=ner)
    with open_output(output) as stream:
        stream.write(text.encode())
    if output != STANDARD_STREAM:
        missing = "".join(
            f" --paths.{key} {key}.spacy" for key in ("train", "dev") if not paths[key]
        )
        note(f"Wrote {output}. Train with: spacy train {output} -o training{missing}")
        if lang != "en" and not encoder:
            note("Its encoder, vectors or parser are English. Change them under [paths].")
