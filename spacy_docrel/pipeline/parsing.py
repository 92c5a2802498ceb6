"""Parses for training: made once, by the pipeline's own parser."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.util import minibatch, registry

from ..errors import DocRelError

_PARSE_ATTRS: list[int | str] = ["HEAD", "DEP"]
_BATCH_DOCS = 64

# `spacy train` reads a corpus once for each component that it initializes and again to train, and
# makes a new reader in between. So the parses stay with the pipeline, by their tokens' digest.
_PARSES: WeakKeyDictionary[Language, dict[int, Any]] = WeakKeyDictionary()


@registry.readers("docrel.ParsedCorpus.v1")
def build_parsed_corpus(
    path: Path | str | None, parser: str = "parser", limit: int = 0
) -> Callable[[Language], Iterable[Example]]:
    """A .spacy corpus whose predicted Docs have the parse of the frozen component `parser`."""
    if path is None:
        raise DocRelError("The corpus has no path. Set it, for example with --paths.train.")
    return partial(_read_parsed, Corpus(path, limit=int(limit)), parser)


def _read_parsed(corpus: Corpus, parser: str, nlp: Language) -> Iterator[Example]:
    if parser not in nlp.component_names:
        raise DocRelError(
            f"The corpus reader needs a trained component {parser!r}, and the pipeline has "
            f"{', '.join(nlp.component_names)}. Source one, as configs/lsr.cfg does."
        )
    parses = _PARSES.setdefault(nlp, {})
    for batch in minibatch(corpus(nlp), _BATCH_DOCS):
        keys = [_digest(example.predicted) for example in batch]
        new = {key: eg.predicted for key, eg in zip(keys, batch, strict=True) if key not in parses}
        docs: Iterable[Doc] = (doc.copy() for doc in new.values())
        for name in (*_upstream(nlp, parser), parser):
            docs = nlp.get_pipe(name).pipe(docs)  # type: ignore[attr-defined]
        parses.update(zip(new, (doc.to_array(_PARSE_ATTRS) for doc in docs), strict=True))
        for key, example in zip(keys, batch, strict=True):
            example.predicted.from_array(_PARSE_ATTRS, parses[key])
            _keep_names_whole(example)
            yield example


def _keep_names_whole(example: Example) -> None:
    """Remove sentence boundaries inside gold names. A `ner` stops training at the first one."""
    starts: Any = example.predicted.to_array("SENT_START")
    for token, tag in enumerate(example.get_aligned_ner()):
        if tag and tag[0] in "IL":
            starts.view("int64")[token] = -1
    example.predicted.from_array(["SENT_START"], starts)


def _digest(doc: Doc) -> int:
    return hash(doc.to_array(["ORTH", "SPACY"]).tobytes())


def _upstream(nlp: Language, listener: str) -> list[str]:
    """The components whose vectors this one listens to."""
    return [
        name
        for name, component in nlp.components
        if listener in getattr(component, "listening_components", ())
    ]


def check_annotating_parsers(nlp: Language) -> None:
    """Without its tok2vec a parser gives nonsense, and spaCy no error."""
    annotating = nlp.config["training"]["annotating_components"]
    for name in annotating:
        if name in nlp.component_names and "token.dep" in nlp.get_pipe_meta(name).assigns:
            for upstream in _upstream(nlp, name):
                if upstream not in annotating:
                    raise DocRelError(
                        f"{name!r} parses during training, but {upstream!r}, which it listens to, "
                        f"does not run. Add {upstream!r} to [training] annotating_components."
                    )
