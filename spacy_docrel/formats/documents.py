"""Reading and writing Docs in any of the formats."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import DEFAULT_EXTENSION, MentionSource
from ..errors import DocRelError
from . import docbin, docred, docred_results, jsonl, pubtator, semeval, text
from .base import Format, Reading, ReadReport
from .files import STANDARD_STREAM, format_suffix, input_name, open_input, open_output

# The first that recognises a file reads it, so jsonl, which takes any JSON, follows the other
# JSON formats. It precedes those made of lines, whose lines a JSON string may quote.
FORMATS = {
    known.name: known
    for known in (
        docbin.FORMAT,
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
    with open_input(path) as stream:
        reader = _named(format) if format else _detect(path, stream.peek(), default_format)
        nlp = spacy.blank("en") if nlp is None else nlp
        yield from reader.read(
            Reading(path, stream, nlp, mentions, skip_invalid, report or ReadReport(), gold)
        )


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
    write = _named(format).write
    if write is None:
        raise DocRelError(f"The format {format} cannot be written. Choose from {writable}.")
    with open_output(path) as stream:
        write(docs, stream, extension)


def formats_with_suffix(path: Path) -> list[Format]:
    return [known for known in FORMATS.values() if format_suffix(path) in known.suffixes]


def _named(name: str) -> Format:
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
        return _named(default)
    raise DocRelError(
        f"Cannot tell the format of {input_name(path)}. Name one of {', '.join(FORMATS)} (--from)."
    )
