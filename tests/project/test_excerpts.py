from support import SAMPLE, triples

from scripts.excerpts import write_excerpts
from spacy_docrel import get_entities
from spacy_docrel.formats import read_docs


def test_excerpts_name_the_topic_and_keep_only_facts_of_their_source(tmp_path):
    write_excerpts(SAMPLE, tmp_path / "out.jsonl")
    docs = list(read_docs(tmp_path / "out.jsonl"))
    opening = "Miriam Okonjo studied civil engineering at Harrowfield University."
    found = next(doc for doc in docs if doc.text.startswith(opening))
    assert ("Miriam Okonjo", "educated at", "Harrowfield University") in triples(found)
    names = " ".join(n for doc in read_docs(SAMPLE) for e in get_entities(doc) for n in e.names)
    assert all(name in names for doc in docs for e in get_entities(doc) for name in e.names)
    assert all(fact.evidence for doc in docs for fact in doc._.relations)
