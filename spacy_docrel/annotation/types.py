"""Entity types that mean the same in different corpora."""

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
