"""Write configs/ from the templates in the package: `python -m scripts.write_configs`."""

from pathlib import Path

from spacy_docrel.templates import CONFIGS, build_config, config_text

FOLDER = Path(__file__).parents[1] / "configs"

if __name__ == "__main__":
    for name, templates in CONFIGS.items():
        text = config_text(build_config(*templates))
        (FOLDER / f"{name}.cfg").write_text(text, encoding="utf-8")
