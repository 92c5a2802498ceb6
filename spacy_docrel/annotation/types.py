"""Entity types and KB ids that mean the same in different corpora."""

UNTYPED = "ENTITY"
"""The label of an untyped mention in `doc.ents`, which cannot hold a span without one."""

NO_KB_ID = {"", "NIL", "-1", "-"}
"""What linkers and corpora write for "not in the knowledge base"."""

# From OntoNotes, which spaCy's English pipelines predict, to DocRED. There "French" is a place.
_TO_DOCRED = {
    source: target
    for target, sources in {
        "PER": "PERSON",
        "LOC": "GPE FAC NORP",
        "TIME": "DATE",
        "NUM": "CARDINAL ORDINAL QUANTITY MONEY PERCENT",
        "MISC": "EVENT LANGUAGE LAW PRODUCT WORK_OF_ART",
    }.items()
    for source in sources.split()
}


def common_type(label: str) -> str:
    """DocRED's name for an OntoNotes type. Any other type keeps its own."""
    return _TO_DOCRED.get(label, label)
