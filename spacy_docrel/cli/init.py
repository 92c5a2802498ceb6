"""`docrel init`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.util import is_package

from ..annotation import read_schema
from ..errors import DocRelError
from ..formats import STANDARD_STREAM, is_replaceable, open_output, read_docs
from ..jobs.models import blank_pipeline
from ..templates import CONFIGS, build_config, config_text, step_settings
from . import options
from .terminal import note

_EVALUATIONS = 5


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
    base: Annotated[
        str | None, typer.Option(help='A trained pipeline to fine-tune, or "starter".')
    ] = None,
    parser: Annotated[
        str | None, typer.Option(help="For LSR and A-GCN, a spaCy pipeline with a parser.")
    ] = None,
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
    if schema:
        read_schema(schema, {})
    for path in filter(None, (train, dev)):
        if path.suffix != ".spacy":
            raise DocRelError(f"spaCy trains on .spacy files. Run `docrel convert` on {path}.")
    paths = {"train": train, "dev": dev, "encoder": encoder, "label_schema": schema}
    paths |= {"base": base, "parser": parser}
    changes = {
        "nlp": {"lang": lang},
        "paths": {key: str(value) for key, value in paths.items() if value},
    }
    config = build_config(*CONFIGS[name], changes=changes, has_ner=ner)
    _check_parser(config, lang, parser)
    if train:
        documents = sum(1 for _ in read_docs(train, nlp))
        config["training"] |= step_settings(config, documents, epochs, _EVALUATIONS)
    text = config_text(config)
    with open_output(output) as stream:
        stream.write(text.encode())
    if output != STANDARD_STREAM:
        missing = "".join(
            f" --paths.{key} {key}.spacy" for key in ("train", "dev") if not paths[key]
        )
        note(f"Wrote {output}. Train with: spacy train {output} -o training{missing}")
        if lang != "en" and config["paths"]["encoder"] and not (encoder or base):
            note("Its encoder is English. Name another with --encoder.")


def _check_parser(config: dict[str, Any], lang: str, parser: str | None) -> None:
    if "parser" not in config["components"]:
        if parser:
            raise DocRelError("This model reads no parse. Leave out --parser.")
    elif not parser and lang != "en":
        raise DocRelError(f"This model reads parses. Name a pipeline for {lang!r} with --parser.")
    elif not (is_package(name := config["paths"]["parser"]) or Path(name).exists()):
        note(f"Before training, install its parser: spacy download {name}")
