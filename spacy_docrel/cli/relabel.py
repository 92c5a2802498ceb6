"""`docrel relabel`."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc

from ..annotation import Annotation, Relation, get_entities, get_relations, set_relations
from ..errors import DocRelError
from ..formats import ReadReport, input_name, read_docs, write_docs
from ..jobs.models import Model, load_model
from . import options
from .terminal import counted, note, note_reading, progress


def relabel(
    source: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="A JSONL or .spacy file.")],
    model: options.Model = None,
    threshold: options.Threshold = None,
    precision: options.Precision = None,
    from_format: options.InputFormat = None,
    skip_invalid: options.SkipInvalid = False,
    component: options.Component = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Add the facts that a model finds to those that a corpus lists, to train another model on."""
    loaded = load_model(model, component, gpu_id, threshold=threshold, precision=precision)
    report, counts = ReadReport(), Counter[str]()
    docs = read_docs(
        source,
        loaded.nlp,
        format=from_format,
        mentions=loaded.component.mentions,
        skip_invalid=skip_invalid,
        report=report,
    )

    def results() -> Iterator[Doc]:
        yield from progress(_relabelled(docs, loaded, counts), "Relabelling")
        note_reading(report)
        if not counts:
            raise DocRelError(f"{input_name(source)} holds no documents.")

    write_docs(results(), output)
    note(
        f"Kept {counted(counts['listed'], 'fact')} and added {counts['added']:,}, in "
        f"{counted(counts['documents'], 'document')}."
    )


def _relabelled(docs: Iterable[Doc], model: Model, counts: Counter[str]) -> Iterator[Doc]:
    waiting: deque[tuple[Relation, ...]] = deque()

    def noting_facts() -> Iterator[Doc]:
        for doc in docs:
            listed = Annotation(doc, (), get_relations(doc)).renamed(model.component.label_names)
            waiting.append(listed.relations)
            yield doc

    extension = model.component.extension
    for doc in model.pipe(noting_facts()):
        listed = waiting.popleft()
        known = {(fact.head, fact.tail, fact.label) for fact in listed}
        found = get_relations(doc, extension)
        added = [fact for fact in found if (fact.head, fact.tail, fact.label) not in known]
        entities = get_entities(doc, extension)
        set_relations(doc, None, extension)
        set_relations(doc, [*listed, *added], entities=entities)
        counts.update(documents=1, listed=len(listed), added=len(added))
        yield doc
