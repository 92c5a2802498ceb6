"""The parts of the benchmark that need no model but the starter."""

from itertools import cycle, islice
from pathlib import Path

from spacy_docrel.formats import write_docs

from .inputs import read_sizes
from .measuring import run_python
from .parts import Cells


def start_up() -> Cells:
    """The best of three. The ratio is to the time of the imports."""
    imports = ["-c", "import spacy, torch, transformers"]
    extract = ["-m", "spacy_docrel", "extract", "--text", "Ada Lovelace was born in London."]
    turns = [(run_python(*imports), run_python(*extract)) for _ in range(3)]
    theirs, ours = map(min, zip(*turns, strict=True))
    yield "import spacy, torch, transformers", theirs
    yield "extract --text", ours._replace(ratio=ours.seconds / theirs.seconds)


def corpus_commands(data: Path, count: int, folder: Path) -> Cells:
    """At two sizes, to show how time and memory grow. `extract` reads one-sentence documents."""
    sizes = read_sizes(data, count)
    source, target = folder / "corpus.jsonl", folder / "out.jsonl"
    for total in (count, 10 * count):
        write_docs(islice(cycle(sizes["abstract"]), total), source)
        for command in (["convert", "-o", target], ["evaluate", "--predictions", source]):
            yield f"{command[0]}, {total:,}", run_python("-m", "spacy_docrel", *command, source)
    for total in (10 * count, 100 * count):
        write_docs(islice(cycle(sizes["sentence"]), total), source)
        yield (
            f"extract, {total:,}",
            run_python("-m", "spacy_docrel", "extract", source, "-o", target),
        )
