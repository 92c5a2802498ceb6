"""The labels and entity types that a component learns."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import srsly

from ..annotation import Annotation
from ..errors import DocRelError


def collect_label_data(corpus: Iterable[Annotation]) -> dict[str, list[str]]:
    relations: set[str] = set()
    types: set[str] = set()
    for gold in corpus:
        relations.update(fact.label for fact in gold.relations)
        types.update(entity.label for entity in gold.entities if entity.label)
    return {"relations": sorted(relations), "entity_types": sorted(types)}


def read_label_names(source: Mapping[str, str] | str | Path | None) -> dict[str, str]:
    """Readable names by corpus label, given as such or as the path of a JSON file."""
    if isinstance(source, Mapping):
        return dict(source)
    if not source:
        return {}
    try:
        names = srsly.json_loads(Path(source).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DocRelError(f"Cannot read label names from {source}: {error}") from error
    if not (isinstance(names, dict) and all(isinstance(n, str) and n for n in names.values())):
        raise DocRelError(f'{source} must hold one JSON object, such as {{"P17": "country"}}.')
    return names
