import shutil

import numpy as np
import pytest
import spacy
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from support import (
    FACTORIES,
    TINY_CNN,
    as_example,
    entity,
    initialize,
    labelled,
    make_nlp,
    sample_examples,
    sample_records,
    train,
)

from spacy_docrel import DocRelError, Entity
from spacy_docrel.features import PieceSplitter, featurize
from spacy_docrel.ml.tensors import to_pieces
from spacy_docrel.nn.encoders import TransformerEncoder

blank = spacy.blank("en")


@pytest.fixture(scope="module", params=["tiny_bert", "tiny_roberta"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def tokenizer(folder):
    return transformers.AutoTokenizer.from_pretrained(folder)


def split(tokenizer, doc, entities, window=512, markers="around"):
    features = featurize(doc, entities, [1] * len(entities), [(0, len(doc.text))])
    return features, PieceSplitter(tokenizer.backend_tokenizer.to_str(), window, markers)(features)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.05)])
@torch.no_grad()
def test_a_padded_batch_equals_the_reference_model(folder, tokenizer, device, precision, tolerance):
    reference = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager").to(
        device
    )
    encoder = TransformerEncoder(reference.config.to_dict(), 2, folder).to(device).eval()
    docs = [blank("Ada met Bo."), blank(sample_records()[0]["text"])]
    splits = [split(tokenizer, doc, [Entity([doc[2:3]])], markers="none") for doc in docs]
    with torch.autocast(device.type, torch.bfloat16, precision == "bfloat16"):
        outputs = encoder([to_pieces(pieces, features, device) for features, pieces in splits])
    for doc, (_, pieces), output in zip(docs, splits, outputs, strict=True):
        inputs = tokenizer(doc.text, return_tensors="pt").to(device)
        expected = reference(**inputs, output_attentions=True)
        close = {"atol": tolerance, "rtol": 0, "check_dtype": False}
        states = torch.nn.functional.layer_norm(expected.last_hidden_state[0], [32])
        torch.testing.assert_close(output.pieces, states, **close)
        attention = expected.attentions[-1][0, :, pieces.anchors[0]]
        torch.testing.assert_close(output.attention[0], attention, **close)


@given(
    st.data(), st.lists(st.sampled_from(["in", "Norvex", "\n", "🙂", "."]), min_size=1, max_size=60)
)
def test_windows_hold_every_piece_and_marker_once(tokenizer, data, words):
    doc = Doc(blank.vocab, words=words)
    tokens = data.draw(st.sets(st.integers(0, len(doc) - 1), max_size=5))
    _, pieces = split(tokenizer, doc, [Entity([doc[i : i + 1]]) for i in tokens], window=16)
    windows = pieces.piece_windows
    slots = np.arange(len(windows)) - pieces.window_starts[windows]
    ids, markers = pieces.ids[windows, slots], pieces.markers[windows, slots]
    assert ids[markers == 0].tolist() == tokenizer(doc.text).input_ids
    assert (
        markers[pieces.anchors].tolist()
        == [2] * len(tokens)
        == (markers[markers == 3] - 1).tolist()
    )
    assert set(pieces.ids[:, 0]) == {tokenizer.cls_token_id}
    for token, (start, end) in zip(doc, pieces.token_pieces, strict=True):
        if token.text.isalpha():
            assert tokenizer.decode(ids[start:end]).strip().lower() == token.lower_


def test_by_default_a_mention_gets_one_marker_in_its_own_sentence(tokenizer):
    doc = blank("Ada left. Bo came.")
    features = featurize(doc, [entity(doc, "Bo"), entity(doc, "Ada")], [1, 2], [(0, 9), (10, 18)])
    pieces = PieceSplitter(tokenizer.backend_tokenizer.to_str(), 512, "before")(features)
    assert pieces.markers[0, pieces.anchors].tolist() == [2, 4]
    assert np.count_nonzero(pieces.markers) == 2
    assert pieces.piece_sentences[[*pieces.anchors, 0, -1]].tolist() == [1, 0, 2, 2]
    assert pieces.piece_sentences[pieces.token_pieces[:, 0]].tolist() == [0, 0, 0, 1, 1, 1]


def test_inline_markers_add_no_piece_and_tag_type_case_and_entity(tokenizer):
    doc = blank("NML met Tarn University in Tarn")
    entities = [Entity([doc[2:3], doc[5:6]]), Entity([doc[2:4]])]
    features = featurize(doc, entities, [1, 2], [(0, len(doc.text))])
    pieces = PieceSplitter(tokenizer.backend_tokenizer.to_str(), 512, "inline")(features)
    assert pieces.ids[0].tolist() == tokenizer(doc.text).input_ids
    firsts = pieces.token_pieces[:, 0]
    assert pieces.markers[0, firsts].tolist() == [0, 0, 2, 5, 0, 2]
    assert pieces.tags[0, firsts].T.tolist() == [[2, 0, 1, 1, 0, 1], [0, 0, 1, 0, 0, 1]]


def test_the_transformers_dropout_has_its_rate_and_keeps_the_mean(folder):
    config = transformers.AutoConfig.from_pretrained(folder).to_dict()
    dropout = TransformerEncoder(config, 2).transformer.dropout.train()
    result = dropout(torch.ones(333, 301))
    assert (result == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert result.mean() == pytest.approx(1, abs=0.005)


def test_a_special_tokens_name_in_the_text_is_text(tokenizer):
    doc = blank(f"Ada {tokenizer.sep_token} Bo")
    _, pieces = split(tokenizer, doc, [entity(doc, "Ada")])
    assert (pieces.ids == tokenizer.sep_token_id).sum() == 1


@pytest.mark.parametrize("factory", FACTORIES)
def test_facts_are_learned_at_both_ends_of_a_long_text(factory, folder):
    nlp = make_nlp(factory, encoder={"name": folder, "window": 32})
    text = "Varga founded Norvex. " + "It was in the city. " * 30 + "Oduya was born in Tarn."
    types = {"Varga": "PER", "Norvex": "ORG", "Oduya": "PER", "Tarn": "LOC"}
    facts = [("Varga", "founded", "Norvex"), ("Varga", "knows", "Oduya"), ("Oduya", "born", "Tarn")]
    examples = [as_example(nlp, labelled(nlp, text, types, facts))]
    train(nlp, examples, epochs=50)
    assert nlp.evaluate(examples)["rel_f"] == 1


def test_a_saved_model_does_not_need_its_encoders_source(folder, tmp_path):
    nlp = make_nlp(encoder=str(shutil.copytree(folder, tmp_path / "source")), threshold=0)
    examples = sample_examples(nlp)[:2]
    initialize(nlp, examples).to_disk(tmp_path / "model")
    shutil.rmtree(tmp_path / "source")
    text = examples[0].text
    assert spacy.load(tmp_path / "model")(text)._.relations == nlp(text)._.relations != ()


def test_an_encoder_that_cannot_be_loaded_is_named(tmp_path):
    nlp = make_nlp(encoder=str(tmp_path))
    with pytest.raises(DocRelError, match="Cannot load the encoder"):
        initialize(nlp, sample_examples(nlp))


@pytest.mark.parametrize("upstream", ["tok2vec", "transformer"])
@pytest.mark.parametrize("factory", FACTORIES)
def test_a_shared_encoder_learns_from_the_component(factory, upstream, tiny_bert, spacy_device):
    if upstream == "tok2vec":
        model, listener = TINY_CNN, {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}
    else:
        model = {"name": tiny_bert}
        listener = {
            "@architectures": "spacy-transformers.TransformerListener.v1",
            "pooling": {"@layers": "reduce_mean.v1"},
        }
    nlp = make_nlp(factory, {"@architectures": "docrel.Tok2VecEncoder.v1", "tok2vec": listener})
    shared = nlp.add_pipe(upstream, first=True, config={"model": model})
    examples = [*sample_examples(nlp)[:3], as_example(nlp, labelled(nlp, "It rained.", {}, []))]
    optimizer = initialize(nlp, examples).create_optimizer()
    optimizer.L2 = 0.0
    before = shared.model.to_bytes()
    losses = {}
    for _ in range(3):
        nlp.update(examples, sgd=False, losses=losses)
        shared.finish_update(optimizer)
    assert shared.model.to_bytes() != before and losses[upstream] > 0
    with pytest.raises(DocRelError, match="that it listens to"):
        nlp(examples[0].text, disable=[upstream])
