"""Write configs/ from the templates in the package: `python -m scripts.write_configs`."""

from pathlib import Path

from spacy_docrel.templates import CONFIGS, config_text

FOLDER = Path(__file__).parents[1] / "configs"

if __name__ == "__main__":
    for name, templates in CONFIGS.items():
        (FOLDER / f"{name}.cfg").write_text(config_text(*templates), encoding="utf-8")
