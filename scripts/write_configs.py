"""Write configs/ from the templates in the package: `python -m scripts.write_configs`."""

from pathlib import Path

from spacy_docrel.templates import config_text

FOLDER = Path(__file__).parents[1] / "configs"

# A config's name, and its model and encoder templates.
CONFIGS = {
    "hin": ("hin", "transformer"),
    "hin_paper": ("hin_paper", "transformer"),
    "hin_shared": ("hin", "shared"),
    "hin_tok2vec": ("hin", "tok2vec"),
    "hin_vectors": ("hin", "vectors"),
}

if __name__ == "__main__":
    for name, templates in CONFIGS.items():
        (FOLDER / f"{name}.cfg").write_text(config_text(*templates), encoding="utf-8")
