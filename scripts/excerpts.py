"""Short texts from a corpus's sentences: `python -m scripts.excerpts CORPUS OUTPUT.jsonl`.

A model that has seen only whole encyclopedia articles misses plain facts in a text that does not
open as they do, such as "Ada Lovelace was born in London. Lovelace married William King."
"""

import json
import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import typer

from spacy_docrel.annotation import DEFAULT_EXTENSION
from spacy_docrel.formats import read_docs
from spacy_docrel.formats.jsonl import to_record

type Record = dict[str, Any]

_SUBJECT_PRONOUNS = {"PER": r"(He|She)\b", "ORG": r"It\b", "LOC": r"It\b", "MISC": r"It\b"}


def write_excerpts(corpus: Path, output: Path, tries: int = 2, seed: int = 0) -> None:
    """Up to TRIES from each document, of one to three sentences after its first."""
    rng, lines = random.Random(seed), []
    for doc in read_docs(corpus):
        record = to_record(doc, DEFAULT_EXTENSION)
        later = range(1, len(record["sentences"]))
        for first in rng.sample(later, min(tries, len(later))):
            others = rng.sample(later[first:], min(rng.randrange(3), len(later[first:])))
            found = excerpt(record, [first, *sorted(others)], rng)
            if len(found["entities"]) > 1:
                lines.append(json.dumps(found) + "\n")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(lines):,} excerpts to {output}")


def excerpt(record: Record, numbers: list[int], rng: random.Random) -> Record:
    """These sentences, with the topic's name for an opening pronoun, and the facts they show."""
    entities, chosen = record["entities"], [record["sentences"][number] for number in numbers]
    topic = min(range(len(entities)), key=lambda row: entities[row]["mentions"][0]["start"])
    name, kind = entities[topic]["text"], entities[topic]["label"]
    text, sentences, mentions = "", [], defaultdict[int, list[Record]](list)
    for sentence in chosen:
        start, end, opening = sentence["start"], sentence["end"], len(text)
        pronoun = re.match(_SUBJECT_PRONOUNS.get(kind, "(?!)"), record["text"][start:end])
        if pronoun and (not mentions[topic] or rng.random() < 0.5):
            text += name.split()[-1] if mentions[topic] and kind == "PER" else name
            mentions[topic].append({"start": opening, "end": len(text)})
            start += pronoun.end()
        shift = len(text) - start
        for row, entity in enumerate(entities):
            inside = (at for at in entity["mentions"] if start <= at["start"] and at["end"] <= end)
            mentions[row] += [{side: at[side] + shift for side in at} for at in inside]
        text += record["text"][start:end] + " "
        sentences.append({"start": opening, "end": len(text) - 1})
    rows = {old: new for new, old in enumerate(row for row in mentions if mentions[row])}
    facts = []
    for fact in record["relations"]:
        # The first sentence is evidence for most facts about the topic only since it names it.
        evidence = [at for at in fact["evidence"] if at != record["sentences"][0]]
        ends = {side: rows.get(fact[side]) for side in ("head", "tail")}
        if evidence and all(at in chosen for at in evidence) and None not in ends.values():
            places = [sentences[chosen.index(at)] for at in evidence]
            facts.append({**ends, "label": fact["label"], "evidence": places})
    return {
        "text": text.rstrip(),
        "sentences": sentences,
        "entities": [{"label": entities[row]["label"], "mentions": mentions[row]} for row in rows],
        "relations": facts,
    }


if __name__ == "__main__":
    typer.run(write_excerpts)
