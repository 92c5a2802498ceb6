"""Trained pipelines to start from: the starter, or a user's own."""

from pathlib import Path

import spacy
from spacy.language import Language
from spacy.pipeline import TrainablePipe

from ..errors import DocRelError

STARTER = "starter"
STARTER_PATH = Path(__file__).parents[1] / "starter"


def load_pipeline(name: str | Path) -> Language:
    """`spacy.load`, which also takes the name "starter", and says what to do if it fails."""
    path = STARTER_PATH if name == STARTER else name
    try:
        return spacy.load(path)
    except DocRelError:
        raise
    # Each component reads its own files, and may raise anything at a damaged one.
    except Exception as error:
        advice = (
            "A file of it is damaged, or it needs a package or a release that is not installed"
            if Path(path, "meta.json").exists()
            else "Name an installed pipeline, or a folder such as the model-best of `spacy train`"
        )
        raise DocRelError(
            f"Cannot load the pipeline {str(name)!r}. {advice}. The cause: {error}"
        ) from error


def take_over(component: TrainablePipe, base: str | Path) -> None:
    """Give the component the weights and the learned state of its like in the pipeline `base`."""
    nlp = load_pipeline(base)
    alike = {
        name: pipe
        for name, pipe in nlp.components
        if isinstance(pipe, TrainablePipe) and pipe.model.name == component.model.name
    }
    if len(alike) != 1 and component.name not in alike:
        raise DocRelError(
            f"The base pipeline {str(base)!r} must have one component with the model "
            f"{component.model.name}, and has {len(alike)}. Train with the config that it was "
            "trained with."
        )
    source = alike.get(component.name) or next(iter(alike.values()))
    try:
        component.model.from_bytes(source.model.to_bytes())
    except ValueError as error:
        raise DocRelError(
            f"The model of the base pipeline {str(base)!r} has another encoder than this config's. "
            "Train with the config that it was trained with."
        ) from error
    component.cfg.update(source.cfg)
