"""Finding each gold document's predictions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from spacy.tokens import Doc

from ..annotation import Annotation, describe, get_doc_id
from ..errors import DocRelError
from .matching import check_same_text, letters


def pair_documents(
    gold: Sequence[Annotation], predicted: Iterable[Annotation]
) -> list[Annotation | None]:
    """The predictions for each of `gold`, or None. Texts are matched, and ids settle ties."""
    waiting = defaultdict(list)
    for index, annotation in enumerate(gold):
        waiting[letters(annotation.doc)].append(index)
    paired: list[Annotation | None] = [None] * len(gold)
    for annotation in predicted:
        candidates = waiting[letters(annotation.doc)]
        if not candidates:
            raise _unpaired(annotation.doc, [known.doc for known in gold])
        doc_id = get_doc_id(annotation.doc)
        index = next((i for i in candidates if get_doc_id(gold[i].doc) == doc_id), candidates[0])
        candidates.remove(index)
        paired[index] = annotation
    return paired


def _unpaired(doc: Doc, gold: Sequence[Doc]) -> DocRelError:
    if any(letters(known) == letters(doc) for known in gold):
        return DocRelError(
            f"The predictions hold the document {describe(doc)} more often than the gold file "
            "does. Remove the repeats."
        )
    for known in gold:
        if get_doc_id(doc) is not None and get_doc_id(known) == get_doc_id(doc):
            check_same_text(known, doc)
    return DocRelError(
        f"The predictions hold the document {describe(doc)}, which is not in the gold file. "
        "Check that they were made for this gold file."
    )
