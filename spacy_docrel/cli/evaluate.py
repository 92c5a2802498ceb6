"""`docrel evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ..annotation import read_label_names
from ..errors import DocRelError
from ..formats import STANDARD_STREAM
from ..jobs.models import blank_pipeline, load_model
from . import options
from .evaluation import Evaluation
from .plot import plot_kind, write_plot
from .score_tables import print_scores
from .terminal import write_json

_PLOTTED_FROM = 0.01


def evaluate(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The labelled documents.")],
    model: Annotated[
        str | None, typer.Option("--model", "-m", help='A folder, a package, or "starter".')
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="A system's output: a corpus, or DocRED's result.json.")
    ] = None,
    train: Annotated[Path | None, typer.Option(help="The training corpus, for Ign F1.")] = None,
    json_path: options.Json = None,
    plot: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .pdf of precision against recall.")
    ] = None,
    label_names: options.LabelNames = None,
    lang: options.Lang = "en",
    component: options.Component = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Score a model, or another system's predictions, against labelled documents."""
    names = read_label_names(label_names)
    if plot is not None:
        plot_kind(plot)
    if model is not None and predictions is None:
        loaded = load_model(model, component, gpu_id)
        relations = loaded.component
        # The model's own names win: they are what it predicts.
        names |= {key: names.get(name, name) for key, name in relations.label_names.items()}
        evaluation = Evaluation(gold, train, loaded.nlp, names, relations.mentions)
        scores = evaluation.of_model(loaded)
        if plot is not None:
            relations.threshold = min(relations.threshold, _PLOTTED_FROM)
            evaluation.predict(loaded)
    elif predictions is not None and model is None:
        evaluation = Evaluation(gold, train, blank_pipeline(lang), names)
        scores = evaluation.of_file(predictions)
    else:
        raise DocRelError("Say what to score, with either --model or --predictions.")
    if json_path is not None:
        write_json(scores, json_path)
    if plot is not None:
        write_plot(evaluation.judged_scores(), scores, plot)
    if json_path != STANDARD_STREAM:
        print_scores(scores)
