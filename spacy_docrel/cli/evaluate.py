"""`docrel evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..errors import DocRelError
from ..formats import STANDARD_STREAM, open_output
from ..jobs.models import blank_pipeline, load_model
from ..pipeline.labels import read_label_names
from . import options
from .evaluation import Evaluation
from .score_tables import print_scores


def evaluate(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The labelled documents.")],
    model: Annotated[
        str | None, typer.Option("--model", "-m", help='A folder, a package, or "starter".')
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="A system's output: a corpus, or DocRED's result.json.")
    ] = None,
    train: Annotated[Path | None, typer.Option(help="The training corpus, for Ign F1.")] = None,
    json_path: Annotated[
        Path | None, typer.Option("--json", help="A file for all the scores, or - for stdout.")
    ] = None,
    label_names: Annotated[
        Path | None, typer.Option(help='A JSON file of names, such as {"P17": "country"}.')
    ] = None,
    lang: options.Lang = "en",
    component: options.Component = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Score a model, or another system's predictions, against labelled documents."""
    names = read_label_names(label_names)
    if model is not None and predictions is None:
        loaded = load_model(model, component, gpu_id)
        relations = loaded.component
        # The model's own names win: they are what it predicts.
        names |= {key: names.get(name, name) for key, name in relations.label_names.items()}
        scores = Evaluation(gold, train, loaded.nlp, names, relations.mentions).of_model(loaded)
    elif predictions is not None and model is None:
        scores = Evaluation(gold, train, blank_pipeline(lang), names).of_file(predictions)
    else:
        raise DocRelError("Say what to score, with either --model or --predictions.")
    if json_path is not None:
        with open_output(json_path) as stream:
            stream.write(json.dumps(scores, indent=2).encode() + b"\n")
    if json_path != STANDARD_STREAM:
        print_scores(scores)
