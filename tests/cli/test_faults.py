"""Full disks, damaged models and encoders that cannot be had."""

import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
import spacy
import torch
from support import initialize, make_nlp, sample_examples

from spacy_docrel import DocRelError
from spacy_docrel.formats import files
from spacy_docrel.ml import shim, shim_of

TEXT = "Ada was born in London."


@contextmanager
def room_for(size):
    """Writes past this size fail, as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("convert", f"out.{kind}") for kind in ("jsonl", "jsonl.gz", "spacy", "parquet", "ttl")),
        *(("extract", "out.jsonl"), ("relabel", "out.jsonl"), ("render", "out.html")),
    ],
)
def test_a_full_disk_is_named_and_leaves_the_earlier_output(
    docrel, jsonl, record, models, command, name
):
    source = jsonl("in.jsonl", *(record | {"id": str(n**9)} for n in range(200)))
    options = [] if command == "convert" else ["--model", models / "full"]
    Path(name).write_text("earlier")
    with room_for(1000):
        outcome = docrel(command, source, "-o", name, *options)
    assert outcome.error == f"Error: {name}: File too large."
    assert Path(name).read_text() == "earlier"
    assert not [*Path().glob(".docrel-*")]
    assert docrel(command, source, "-o", name, *options).status == 0


def test_a_lack_of_memory_is_one_message(docrel, jsonl, record, monkeypatch):
    monkeypatch.setattr(files.Input, "read1", lambda *_: bytes(1 << 60))
    assert "not enough memory" in docrel("convert", jsonl("a.jsonl", record), "-o", "-").error


@pytest.fixture
def model(models, tmp_path):
    return shutil.copytree(models / "full", tmp_path / "model")


@pytest.mark.parametrize("share", [0, 0.5, None])
@pytest.mark.parametrize("name", ["docrel_hin/model", "docrel_hin/cfg"])
def test_a_component_that_is_cut_short_is_named(docrel, model, name, share):
    content = (model / name).read_bytes()
    (model / name).unlink()
    if share is not None:
        (model / name).write_bytes(content[: int(share * len(content))])
    message = docrel("extract", "--text", TEXT, "--model", model).error
    assert "damaged" in message and str(model / "docrel_hin") in message


def test_a_pipeline_from_a_later_release_says_so(docrel, model, monkeypatch):
    nlp = spacy.load(model)
    with monkeypatch.context() as patch:
        patch.setattr(shim, "FORMAT_VERSION", shim.FORMAT_VERSION + 1)
        nlp.to_disk(model)
    with pytest.raises(DocRelError, match=r"docrel_hin: This model is in format .* Upgrade"):
        spacy.load(model)
    config = model / "config.cfg"
    config.write_text(config.read_text().replace("HIN.v1", "HIN.v9"))
    assert "a release that is not" in docrel("extract", "--text", TEXT, "--model", model).error


def test_a_package_that_is_no_pipeline_is_one_message(docrel):
    assert "Name an installed pipeline" in docrel("extract", "--text", TEXT, "-m", "numpy").error


def test_weights_that_are_not_numbers_give_no_empty_result(docrel, model):
    nlp = spacy.load(model)
    with torch.no_grad():
        shim_of(nlp.get_pipe("docrel_hin").model).network.architecture.words.bias[0] = torch.nan
    nlp.to_disk(model)
    assert "output is NaN" in docrel("extract", "--text", TEXT, "--model", model).error


@pytest.mark.parametrize("kept", [None, 100])
def test_an_encoder_without_its_weights_is_named(tiny_bert, tmp_path, kept):
    weights = shutil.copytree(tiny_bert, tmp_path / "encoder") / "model.safetensors"
    if kept:
        weights.write_bytes(weights.read_bytes()[:kept])
    else:
        weights.unlink()
    nlp = make_nlp(encoder=str(weights.parent))
    with pytest.raises(DocRelError, match="Cannot load the encoder"):
        initialize(nlp, sample_examples(nlp)[:2])
