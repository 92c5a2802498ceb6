"""Write configs/ from the templates in the package: `python -m scripts.write_configs`."""

from pathlib import Path

from spacy_docrel.templates import config_text

FOLDER = Path(__file__).parents[1] / "configs"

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

if __name__ == "__main__":
    for name, templates in CONFIGS.items():
        (FOLDER / f"{name}.cfg").write_text(config_text(*templates), encoding="utf-8")
