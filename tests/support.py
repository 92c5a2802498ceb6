"""Small corpora, encoders and pipelines for the tests."""

import json
from pathlib import Path

import spacy
import torch
from spacy.pipeline import Sentencizer
from spacy.training import Example
from spacy.util import filter_spans, minibatch, registry
from toy_parsing import toy_parser

from spacy_docrel import Entity, Relation, get_relations, set_entities
from spacy_docrel.formats import read_docs

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "assets" / "sample" / "train.jsonl"
FACTORIES = ["relation_extractor", "docrel_hin", "docrel_lsr", "docrel_agcn"]

TINY_CNN = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "pretrained_vectors": None,
    "width": 32,
    "depth": 1,
    "embed_size": 500,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": True,
}
TOK2VEC = {"@architectures": "docrel.Tok2VecEncoder.v1", "tok2vec": TINY_CNN}


def sample_records():
    return [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]


def save_tiny_transformer(family, folder, pieces=2000, width=32):
    """A random two-layer model, with a tokenizer of its family's kind learned from the sample."""
    import transformers

    prefix = {"bert": "Bert", "roberta": "Roberta"}[family]
    tokenizer = getattr(transformers, prefix + "Tokenizer")()
    tokenizer = tokenizer.train_new_from_iterator(
        [record["text"] + " *" for record in sample_records()], pieces, show_progress=False
    )
    tokenizer.model_max_length = 512
    tokenizer.save_pretrained(folder)
    config = getattr(transformers, prefix + "Config")(
        vocab_size=len(tokenizer),
        hidden_size=width,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=514,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def make_nlp(factory="docrel_hin", encoder=TOK2VEC, *, model=(), lang="en", **settings):
    """A sentencizer, a ruler for the sample's names, a parser if need be, and "docrel"."""
    nlp = spacy.blank(lang)
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("entity_ruler")
    encoder = {"name": encoder} if isinstance(encoder, str) else encoder
    config = {"model": {"width": 48, "encoder": encoder, **dict(model)}, **settings}
    if nlp.add_pipe(factory, name="docrel", config=config).reads_parse:
        nlp.add_pipe("toy_parser", before="docrel")
    return nlp


def initialize(nlp, examples):
    optimizer = registry.optimizers.get("docrel.AdamW.v1")(learn_rate=0.005)
    nlp.initialize(lambda: examples, sgd=optimizer)
    if "entity_ruler" in nlp.pipe_names:
        ents = {(ent.text, ent.label_) for eg in examples for ent in eg.reference.ents}
        # Token patterns, since the ruler loses phrase patterns in nlp.from_bytes.
        patterns = [
            {"pattern": [{"ORTH": token.text} for token in nlp.make_doc(text)], "label": label}
            for text, label in sorted(ents)
        ]
        nlp.get_pipe("entity_ruler").add_patterns(patterns)
    return nlp


def train(nlp, examples, epochs):
    """Returns each epoch's loss."""
    initialize(nlp, examples)
    return resume(nlp, examples, epochs)


def resume(nlp, examples, epochs):
    history = []
    for _ in range(epochs):
        losses = {}
        for batch in minibatch(examples, 4):
            nlp.update(batch, losses=losses)
        history.append(losses["docrel"])
    return history


def as_example(nlp, gold):
    if "toy_parser" in nlp.pipe_names:
        return Example(toy_parser(Sentencizer()(nlp.make_doc(gold.text))), gold)
    return Example(nlp.make_doc(gold.text), gold)


def sample_examples(nlp):
    return [as_example(nlp, gold) for gold in read_docs(SAMPLE, nlp)]


def entity(doc, *names, label="", kb_id=""):
    """The entity with a mention at the first place where each name stands."""
    places = [(doc.text.index(name), doc.text.index(name) + len(name)) for name in names]
    return Entity.from_offsets(doc, places, label=label, kb_id=kb_id)


def labelled(nlp, text, types, triples):
    """A gold Doc, from {name: type} and (head name, label, tail name) triples."""
    doc = nlp.get_pipe("sentencizer")(nlp.make_doc(text))
    entities = {name: entity(doc, name, label=label) for name, label in types.items()}
    set_entities(doc, entities.values())
    doc.ents = filter_spans(found.mentions[0] for found in entities.values() if found.label)
    doc._.relations = [Relation(entities[h], entities[t], label) for h, label, t in triples]
    return doc


def triples(doc, name="relations"):
    return [(fact.head.text, fact.label, fact.tail.text) for fact in get_relations(doc, name)]


def scores(doc):
    return dict(zip(triples(doc), (fact.score for fact in doc._.relations), strict=True))
