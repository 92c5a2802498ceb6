"""Reading and writing Docs in any of the formats."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation import DEFAULT_EXTENSION, MentionSource
from ..errors import DocRelError
from . import docbin, docred, docred_results, jsonl, parquet, pubtator, semeval, text
from .base import Format, Reading, ReadReport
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
        jsonl.FORMAT,
        pubtator.FORMAT,
        semeval.FORMAT,
        text.FORMAT,
    )
}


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
    """The documents of a file, or of standard input for "-", gzipped or not.

    `nlp` gives the tokenizer and the vocab, by default English. Without `format`, the content
    decides, then the suffix, then `default_format`. `mentions` says where a .spacy file without
    given entities has them. What is skipped or trimmed is counted in `report`. `gold` holds
    the documents that a file of predictions without texts refers to.
    """
    path = Path(path)
    nlp = spacy.blank("en") if nlp is None else nlp
    with open_input(path) as stream:
        reader = format_named(format) if format else _detect(path, stream.peek(), default_format)
        reading = Reading(
            path, stream, nlp.vocab, mentions, skip_invalid, report or ReadReport(), gold
        )
        for place, content in reader.read(reading):
            with reading.record(place):
                yield (
                    content if isinstance(content, Doc) else build_doc(content, nlp, reading.report)
                )


def read_parcels(
    path: Path, vocab: Vocab, format: str | None, mentions: MentionSource, report: ReadReport
) -> Iterator[Parcel]:
    """`read_docs` without tokenizing. It skips bad records, and takes unknown files as text."""
    with open_input(path) as stream:
        reader = format_named(format) if format else _detect(path, stream.peek(), "text")
        for place, content in reader.read(
            Reading(path, stream, vocab, mentions, True, report, None)
        ):
            yield Parcel.of(f"{input_name(path)}, {place}", content)


def write_docs(
    docs: Iterable[Doc],
    path: str | Path,
    *,
    format: str | None = None,
    extension: str = DEFAULT_EXTENSION,
) -> None:
    """Write a file, or standard output for "-". A name that ends in ".gz" is gzipped.

    Without `format`, the suffix decides. An existing file is replaced only once all is written.
    `extension` names the relations to write.
    """
    path = Path(path)
    writable = ", ".join(name for name, known in FORMATS.items() if known.write)
    if not format:
        claims = [jsonl.FORMAT] if path == STANDARD_STREAM else formats_with_suffix(path)
        if len(claims) != 1:
            raise DocRelError(
                f"The name {path} does not say which format to write. End it in .jsonl or .spacy, "
                f"or name one of {writable} (--to)."
            )
        format = claims[0].name
    write = format_named(format).write
    if write is None:
        raise DocRelError(f"The format {format} cannot be written. Choose from {writable}.")
    with open_output(path) as stream:
        write(docs, stream, extension)


def formats_with_suffix(path: Path) -> list[Format]:
    return [known for known in FORMATS.values() if format_suffix(path) in known.suffixes]


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise DocRelError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]


def _detect(path: Path, head: bytes, default: str | None) -> Format:
    for known in FORMATS.values():
        if known.recognises(head):
            return known
    # Formats that share a suffix share a syntax, so any of them can say where it is broken.
    if claims := formats_with_suffix(path):
        return claims[0]
    if default:
        return format_named(default)
    raise DocRelError(
        f"Cannot tell the format of {input_name(path)}. Name one of {', '.join(FORMATS)} (--from)."
    )
