"""A parser that needs no training, in a file that a package can carry."""

import numpy as np
import spacy


@spacy.Language.component("toy_parser")
def toy_parser(doc):
    """A binary tree over each sentence, with labels that no English parser has."""
    if len(doc) and doc.has_annotation("SENT_START"):
        heads = [s.start + max(0, i - 1) // 2 for s in doc.sents for i in range(len(s))]
        for token, head in zip(doc, heads, strict=True):
            token.dep_ = "ROOT" if head == token.i else ("links", "rechts")[token.i % 2]
        offsets = (np.array(heads) - np.arange(len(doc))).astype("uint64")
        doc.from_array(["HEAD", "DEP"], np.stack([offsets, doc.to_array("DEP")], 1))
    return doc
