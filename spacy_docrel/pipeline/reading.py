"""From a Doc and its entities to the segments that a model reads, within the user's limits."""

import warnings
from collections.abc import Sequence

from spacy.tokens import Doc

from ..annotation import Entity, Offsets, describe
from ..errors import DocRelError
from ..features import count_pairs, featurize, is_long, read_parse
from ..ml import RelationModel, SegmentedDoc
from .labels import Inventory

DEFAULT_REACH = 160


class UnscoredPairsWarning(UserWarning):
    pass


class Reader:
    def __init__(
        self, model: RelationModel, inventory: Inventory, reach: int, max_pair_sentences: int
    ) -> None:
        if reach < 1:
            raise DocRelError(f"The reach must be at least 1 token, not {reach}.")
        self._model, self._inventory = model, inventory
        self.reach, self.max_pair_sentences = reach, max_pair_sentences
        self._has_warned = False

    def read(
        self,
        doc: Doc,
        entities: Sequence[Entity],
        sentences: Sequence[Offsets],
        parsed: Doc | None = None,
    ) -> SegmentedDoc:
        """`parsed` has the same tokens as `doc`, and the parse to use in place of its own."""
        types = [self._inventory.type_number(entity.label) for entity in entities]
        features = featurize(doc, entities, types, sentences)
        if self._model.attrs["reads_parse"]:
            features.parse = read_parse(doc if parsed is None else parsed)
        segments = self._model.attrs["segmenter"](features, self.reach)
        for part in (segment.features for segment in segments):
            if (work := len(part.pairs) * len(part.sentence_chars)) > self.max_pair_sentences:
                raise DocRelError(
                    f"The document {describe(doc)} has {len(part.entity_types):,} entities in "
                    f"{len(part.sentence_chars):,} sentences that are read at once. Pairs times "
                    f"sentences is {work:,}, and max_pair_sentences is "
                    f"{self.max_pair_sentences:,}. Split it, lower the reach, or raise that limit."
                )
        return SegmentedDoc(features, segments)

    def count_unscored(self, document: SegmentedDoc) -> int:
        """The ordered pairs that share no segment. The first long document with any is named."""
        count = len(document.features.entity_types)
        unscored = count * (count - 1) - count_pairs(document.segments, count)
        if unscored and is_long(document.features, self.reach) and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"In the long document {describe(document.features.doc)}, {unscored:,} pairs of "
                "entities lie too far apart to be scored. Each document keeps its own count as "
                "unscored_pairs, and the setting `reach` gives the distance.",
                UnscoredPairsWarning,
                stacklevel=2,
            )
        return unscored
