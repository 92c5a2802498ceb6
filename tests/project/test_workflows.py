"""project.yml, in a copy of the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from email import message_from_bytes

import pytest
import spacy
from support import ROOT, SAMPLE, sample_records, triples

from scripts.corpora import Download, find_corpus
from scripts.parsers import require_parser
from spacy_docrel import DocRelError

PACKAGED = """
import json, sys, spacy
doc = spacy.load("en_docrel")(sys.argv[1])
print(json.dumps([(r.head.text, r.label, r.tail.text) for r in doc._.relations]))
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    for name in ("assets", "configs", "scripts"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "project.yml", folder)
    return folder


def run(project, command, **variables):
    options = [f"--vars.{name}={value}" for name, value in variables.items()]
    command = [sys.executable, "-m", "spacy", "project", "run", command, project, *options]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_own_data_becomes_a_wheel_that_carries_its_encoder_and_parser(project, tiny_bert, tmp_path):
    pytest.importorskip("en_core_web_sm")
    data, encoder = tmp_path / "my data", shutil.copytree(tiny_bert, tmp_path / "encoder")
    data.mkdir()
    for split in ("train", "dev"):
        (data / f"{split}.jsonl").write_bytes(b"\n".join(SAMPLE.read_bytes().splitlines()[:4]))
    result = run(project, "all", corpus="mine", data=data, model="lsr", encoder=encoder, epochs=60)
    assert result.returncode == 0, result.stdout
    assert json.loads((project / "metrics/mine/lsr-dev.json").read_text())["f1"] > 0.8

    text = sample_records()[0]["text"]
    expected = triples(spacy.load(project / "training/mine/lsr/model-best")(text))
    with zipfile.ZipFile(next(project.glob("packages/*/dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        metadata = message_from_bytes(wheel.read("en_docrel-0.1.0.dist-info/METADATA"))
    requirements = " ".join(metadata.get_all("Requires-Dist")).replace("_", "-")
    assert "spacy-docrel" in requirements and "en-core-web-sm" not in requirements
    shutil.rmtree(encoder)
    offline = {"PYTHONPATH": tmp_path / "site", "HF_HOME": tmp_path / "hf", "HF_HUB_OFFLINE": "1"}
    output = subprocess.check_output(
        [sys.executable, "-c", PACKAGED, text], env=os.environ | offline
    )
    assert list(map(tuple, json.loads(output))) == expected != []


def test_a_failed_run_leaves_the_earlier_model(project, tmp_path):
    earlier = project / "training/sample/hin/model-best/meta.json"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("{}")
    result = run(project, "train", encoder=tmp_path)
    assert result.returncode and "Cannot load the encoder" in result.stdout
    assert earlier.read_text() == "{}"


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(DocRelError, match="Choose from sample, docred"):
        find_corpus("docread", None)
    with pytest.raises(DocRelError, match=r"one file train\.\*, and has 0"):
        find_corpus("mine", tmp_path)
    with pytest.raises(DocRelError, match=r"has no cdr/CDR_TestSet.*from https://"):
        find_corpus("cdr", tmp_path).splits["test"][0].locate(tmp_path)


def test_a_download_is_kept_only_if_its_sum_is_right(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "corpus.txt"
    source.write_bytes(b"abc")
    with pytest.raises(DocRelError, match="MD5"):
        Download("mine", source.as_uri(), "0" * 32).locate(None)
    assert not (tmp_path / "downloads").exists()
    download = Download("mine", source.as_uri(), "900150983cd24fb0d6963f7d28e17f72")
    assert download.locate(None).read_bytes() == b"abc"


def test_a_parser_for_another_language_is_refused(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(DocRelError, match="not for the language 'de'"):
        require_parser(str(tmp_path), "de")
