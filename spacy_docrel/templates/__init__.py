"""Complete training configs, each merged from a base, a kind of encoder and a model."""

import math
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from spacy.util import CONFIG_SECTION_ORDER, load_config, load_model_from_config
from thinc.api import Config

_FOLDER = Path(__file__).parent

# A config's name, and its model and encoder templates.
CONFIGS = {
    model + suffix: templates
    for model in ("reasoner", "hin", "lsr", "agcn")
    for suffix, templates in {
        "": (model, "transformer"),
        "_paper": (f"{model}_paper", "transformer"),
        "_shared": (model, "shared"),
        "_tok2vec": (model, "tok2vec"),
        "_vectors": (model, "vectors"),
    }.items()
    if model + suffix != "reasoner_paper"
}


def build_config(
    model: str,
    encoder: str = "transformer",
    *,
    changes: dict[str, Any] | None = None,
    has_ner: bool = True,
) -> dict[str, Any]:
    """The config for these two templates, with every default written out, and then `changes`."""
    parts = ["base", f"encoders/{encoder}", f"models/{model}"]
    if (model, encoder) == ("reasoner", "transformer"):
        parts.append("finder")
    merged = reduce(_merge, map(_template, parts))
    nlp = load_model_from_config(Config(merged, is_interpolated=False), auto_fill=True)
    filled = dict(nlp.config)
    if nlp.get_pipe("docrel").reads_parse:  # type: ignore[attr-defined]
        # Merged last, since filling a config would load the parser and write out its layers.
        parser = _template("parser")
        filled = _merge(filled, parser)
        del filled["components"]["sentencizer"]
        filled["nlp"]["pipeline"] = [
            name.replace("sentencizer", "parser") for name in nlp.pipe_names
        ]
        filled["corpora"]["train"] = parser["corpora"]["train"]
    if not has_ner:
        filled["nlp"]["pipeline"] = [name for name in filled["nlp"]["pipeline"] if name != "ner"]
    return _merge(filled, changes or {})


def config_text(config: dict[str, Any]) -> str:
    sections = Config(config, is_interpolated=False).to_str(interpolate=False).split("\n\n")
    return "\n\n".join(sorted(sections, key=_place)) + "\n"


def step_settings(
    config: Mapping[str, Any], documents: int, epochs: int, evaluations: int
) -> dict[str, int]:
    """The settings of [training] for this many passes, with the last step evaluated."""
    steps = epochs * math.ceil(documents / config["training"]["batcher"]["size"])
    interval = max(1, math.ceil(steps / evaluations))
    return {"max_steps": interval * evaluations, "eval_frequency": interval}


def _template(name: str) -> dict[str, Any]:
    return dict(load_config(_FOLDER / f"{name}.cfg"))


def _merge(base: Any, update: Any) -> Any:
    # Config.merge would drop the encoder's section under a model that names its architecture.
    if not (isinstance(base, dict) and isinstance(update, dict)):
        return update
    return base | {key: _merge(base.get(key), value) for key, value in update.items()}


def _place(section: str) -> tuple[int, list[str]]:
    """Each section after its parent. Config writes them level by level."""
    top, *path = section.partition("\n")[0].strip("[]").split(".")
    return CONFIG_SECTION_ORDER.index(top), path
