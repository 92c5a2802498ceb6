import gzip
import json

import pytest
from one_document import PUBTATOR, RECORDS, bioc_xml

from spacy_docrel import DocRelError
from spacy_docrel.formats import files, read_docs, write_docs

LINE = json.dumps(RECORDS["jsonl"]()) + "\n"
LIMIT = 3_000_000


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", LIMIT)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "start", ['{"text": "', "[" + LINE, PUBTATOR[0], bioc_xml().partition("🙂")[0]]
)
def test_more_than_can_be_read_at_once_is_refused(low_limit, docs_of, start, pack):
    with pytest.raises(DocRelError, match=r"in\.txt has over 3,000,000 bytes"):
        docs_of(pack((start + "a" * LIMIT).encode()))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_larger_file_of_small_records_is_read(low_limit, docs_of, pack):
    assert len(docs_of(pack((LINE + " " * (LIMIT // 4) + "\n").encode() * 6))) == 6


def test_a_spacy_file_is_measured_unpacked(low_limit, docs_of, english, tmp_path):
    write_docs(docs_of(LINE), tmp_path / "a.spacy")
    (doc,) = read_docs(tmp_path / "a.spacy", english)
    doc.user_data["pad"] = "a" * LIMIT
    write_docs([doc], tmp_path / "a.spacy")
    with pytest.raises(DocRelError, match=r"a\.spacy has over"):
        list(read_docs(tmp_path / "a.spacy", english))


@pytest.mark.parametrize(("depth", "cause"), [(101, "'x' is nested over 100"), (10**5, "deeply")])
def test_deep_nesting_is_refused(records_of, depth, cause):
    def nested(depth):
        return '{"text": "a", "x": ' + "[" * depth + "]" * depth + "}"

    assert records_of(nested(100))[0]["x"] == json.loads(nested(100))["x"]
    with pytest.raises(DocRelError, match=f"line 1: .*{cause}"):
        records_of(nested(depth))


def test_spans_that_cover_a_text_over_and_over_are_refused(docs_of):
    entity = {"mentions": [{"start": 0, "end": 100_000}] * 201}
    with pytest.raises(DocRelError, match="cover over 20,000,000 characters"):
        docs_of(json.dumps({"text": "word " * 20_000, "entities": [entity]}))


def test_a_stretch_that_would_stall_the_tokenizer_is_refused(docs_of):
    assert len(docs_of(json.dumps({"text": "ACGT" * 10_000}))[0]) == 1
    with pytest.raises(DocRelError, match="At character 4, the text has over 10,000 symbols"):
        docs_of(json.dumps({"text": "Ada " + "=" * 100_000}))
