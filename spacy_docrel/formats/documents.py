"""Reading and writing Docs in any of the formats."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation import DEFAULT_EXTENSION, MentionSource
from ..errors import DocRelError
from . import (
    bioc,
    brat,
    docbin,
    doccano,
    docred,
    docred_results,
    graph_tables,
    graphml,
    jsonl,
    label_studio,
    parquet,
    prodigy,
    pubtator,
    semeval,
    text,
    turtle,
)
from .base import Entry, Format, Reading, ReadReport
from .files import STANDARD_STREAM, format_suffix, input_name, open_input, open_output
from .parcels import Parcel
from .records import build_doc

# The first that recognises a file reads it, so jsonl, which takes any JSON, follows the other
# JSON formats. It precedes those made of lines, whose lines a JSON string may quote.
FORMATS = {
    known.name: known
    for known in (
        docbin.FORMAT,
        parquet.FORMAT,
        docred.FORMAT,
        docred_results.FORMAT,
        bioc.FORMAT,
        label_studio.FORMAT,
        prodigy.FORMAT,
        doccano.FORMAT,
        jsonl.FORMAT,
        pubtator.FORMAT,
        semeval.FORMAT,
        brat.FORMAT,
        text.FORMAT,
        graph_tables.CSV,
        graph_tables.NEO4J,
        graphml.FORMAT,
        turtle.FORMAT,
    )
}
READABLE = [name for name, known in FORMATS.items() if known.read]
WRITABLE = [name for name, known in FORMATS.items() if known.write or known.write_folder]
_OTHER_NAMES = {"rdf": "turtle", "ttl": "turtle", "labelstudio": "label-studio"}


def read_docs(
    path: str | Path,
    nlp: Language | None = None,
    *,
    format: str | None = None,
    default_format: str | None = None,
    mentions: MentionSource = MentionSource(),  # noqa: B008
    skip_invalid: bool = False,
    report: ReadReport | None = None,
    gold: Sequence[Doc] | None = None,
) -> Iterator[Doc]:
    """The documents of a file or a folder, or of standard input for "-", gzipped or not.

    `nlp` gives the tokenizer and the vocab, by default English. Without `format`, the content
    decides, then the suffix, then `default_format`. `mentions` says where a .spacy file without
    given entities has them. What is skipped or trimmed is counted in `report`. `gold` holds
    the documents that a file of predictions without texts refers to.
    """
    nlp, report = spacy.blank("en") if nlp is None else nlp, report or ReadReport()
    for file in files_at(Path(path), format, labelled=True):
        with open_input(file) as stream:
            reading = Reading(file, stream, nlp.vocab, mentions, skip_invalid, report, gold)
            for place, content in _entries(reading, format, default_format):
                with reading.record(place):
                    yield content if isinstance(content, Doc) else build_doc(content, nlp, report)


def read_parcels(
    path: Path, vocab: Vocab, format: str | None, mentions: MentionSource, report: ReadReport
) -> Iterator[Parcel]:
    """`read_docs` without tokenizing. It skips bad records, and takes unknown files as text."""
    with open_input(path) as stream:
        reading = Reading(path, stream, vocab, mentions, True, report, None, needs_facts=False)
        for place, content in _entries(reading, format, "text"):
            yield Parcel.of(f"{input_name(path)}, {place}", content)


def files_at(path: Path, format: str | None, *, labelled: bool) -> list[Path]:
    """The path itself or, in a folder and below it, the files with a known suffix, if not hidden.

    Where `labelled` data is wanted and there are brat's files, only those are taken.
    """
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    wanted = format_named(format) if format else None
    annotations = [file for file in files if brat.FORMAT in formats_with_suffix(file)]
    if wanted is brat.FORMAT or (labelled and annotations and not wanted):
        found = annotations
    else:
        suffixes = {s for name in READABLE if name != "brat" for s in FORMATS[name].suffixes}
        suffixes |= {".xml"} if wanted is bioc.FORMAT else set()
        found = [file for file in files if format_suffix(file) in suffixes]
    if not found:
        raise DocRelError(f"The folder {path} has no file with the suffix of a known format.")
    return found


def write_docs(
    docs: Iterable[Doc],
    path: str | Path,
    *,
    format: str | None = None,
    extension: str = DEFAULT_EXTENSION,
) -> None:
    """Write a file or a folder, or standard output for "-". A name that ends in ".gz" is gzipped.

    Without `format`, the suffix decides. An existing file is replaced only once all is written.
    `extension` names the relations to write.
    """
    path = Path(path)
    known = format_to_write(path, format)
    if known.write_folder:
        known.write_folder(docs, path, extension)
    elif known.write:
        with open_output(path) as stream:
            known.write(docs, stream, extension)


def format_to_write(path: Path, name: str | None) -> Format:
    claims = [jsonl.FORMAT] if path == STANDARD_STREAM else formats_with_suffix(path)
    if not name and len(claims) != 1:
        raise DocRelError(
            f"The name {path} does not say which format to write. End it in .jsonl or .spacy, "
            f"or name one of {', '.join(WRITABLE)} (--to)."
        )
    known = format_named(name) if name else claims[0]
    if known.name not in WRITABLE:
        raise DocRelError(
            f"The format {known.name} cannot be written. Choose from {', '.join(WRITABLE)}."
        )
    return known


def formats_with_suffix(path: Path) -> list[Format]:
    return [known for known in FORMATS.values() if format_suffix(path) in known.suffixes]


def format_named(name: str) -> Format:
    key = name.lower().replace("_", "-")
    if (key := _OTHER_NAMES.get(key, key)) not in FORMATS:
        raise DocRelError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[key]


def _entries(reading: Reading, name: str | None, default: str | None) -> Iterator[Entry]:
    known = format_named(name) if name else _detect(reading.path, reading.stream.peek(), default)
    if known.read is None:
        raise DocRelError(
            f"The format {known.name} cannot be read. Choose from {', '.join(READABLE)}."
        )
    for entry in known.read(reading):
        reading.stream.held = 0
        yield entry


def _detect(path: Path, head: bytes, default: str | None) -> Format:
    for known in FORMATS.values():
        if known.recognises(head):
            return known
    # Formats that share a suffix share a syntax, so any of them can say where it is broken.
    if claims := [known for known in formats_with_suffix(path) if known.read]:
        return claims[0]
    if default:
        return format_named(default)
    raise DocRelError(
        f"Cannot tell the format of {input_name(path)}. Name one of {', '.join(READABLE)} (--from)."
    )
