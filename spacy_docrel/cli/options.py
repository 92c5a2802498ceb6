"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..formats import READABLE

Model = Annotated[
    str | None,
    typer.Option("--model", "-m", help="A pipeline's folder or package. By default the starter."),
]
Component = Annotated[
    str | None, typer.Option(help="The relation component, if the pipeline has several.")
]
GpuId = Annotated[int, typer.Option("--gpu-id", "-g", help="The GPU to use; -1 is the CPU.")]
InputFormat = Annotated[
    str | None,
    typer.Option(
        "--from", help=f"{', '.join(READABLE)}. By default the content or suffix decides."
    ),
]
SkipInvalid = Annotated[
    bool, typer.Option("--skip-invalid", help="Leave out bad records, and say which.")
]
Lang = Annotated[str, typer.Option(help="The language whose tokenizer splits the texts.")]
Threshold = Annotated[
    float | None, typer.Option(help="The lowest score to keep. By default the tuned one.")
]
Precision = Annotated[
    float | None,
    typer.Option(help="In place of a threshold, the share of facts that should be right: 0 to 1."),
]
Corpus = Annotated[Path, typer.Argument(metavar="INPUT", help="A file, a folder, or - for stdin.")]
Json = Annotated[
    Path | None, typer.Option("--json", help="A file for all the figures, or - for stdout.")
]
LabelNames = Annotated[
    Path | None, typer.Option(help='A JSON file of names, such as {"P17": "country"}.')
]
