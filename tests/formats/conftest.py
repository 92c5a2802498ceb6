import gzip
import json

import pytest
import spacy

from spacy_docrel.formats import read_docs, write_docs

_SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "boms of joined files": lambda text: text.replace("\n\n", "\n\n\ufeff").encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "more blank lines": lambda text: ("\n" * 20 + text.replace("\n", "\n \n\n")).encode(),
    "no blank lines": lambda text: text.replace("\n\n", "\n").strip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture(params=_SAVED_AS)
def saved_otherwise(request):
    """From a text to bytes that must be read alike."""
    return _SAVED_AS[request.param]


@pytest.fixture(scope="session")
def english():
    return spacy.blank("en")


@pytest.fixture
def docs_of(tmp_path, english):
    """Reads a file whose name says that it is plain text, so the content has to decide."""

    def read(content, **options):
        path = tmp_path / "in.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_docs(path, english, **options))

    return read


@pytest.fixture
def records_of(tmp_path, docs_of):
    """The same, as our JSONL."""

    def convert(content, **options):
        write_docs(docs_of(content, **options), tmp_path / "out.jsonl")
        return list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))

    return convert
