"""The records of a JSON file: one a line, in an array, or indented one after another."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import DocRelError
from .base import located
from .files import as_text

_START = re.compile(rb'(\xef\xbb\xbf)?\s*((\[\s*)?\{\s*["}]|\[\s*\]\s*$)')
# Inside a string, a key's quotes would be escaped.
_KEY = re.compile(rb'[{,]\s*"(\w+)"\s*:')
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_BLANK = re.compile(r"\s*")


def starts_like_json(head: bytes) -> bool:
    return bool(_START.match(head))


def has_key(head: bytes, key: str) -> bool:
    """Whether JSON that starts so has this key, or any of several that are joined by bars."""
    return not _keys(head).isdisjoint(key.encode().split(b"|"))


@lru_cache(maxsize=1)
def _keys(head: bytes) -> frozenset[bytes]:
    return frozenset(_KEY.findall(head) if starts_like_json(head) else ())


def has_foreign_key(head: bytes, key: str) -> bool:
    """The same, unless this is our own JSONL, whose unknown fields may have any name."""
    return has_key(head, key) and not has_key(head, "mentions")


def starts_with_text_record(head: bytes) -> bool:
    """Whether the first line is a record with its own `text`, as ours are."""
    try:
        return "text" in json.loads(head.lstrip().partition(b"\n")[0]).keys()  # noqa: SIM118
    except ValueError, RecursionError, AttributeError:
        return False


def json_records(path: Path, stream: BinaryIO) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each record's place, and a function that gives its value, so that a bad line can be skipped.

    Records that have a line each are read one at a time.
    """
    # Bytes that are not UTF-8 are let through, so that they spoil only their own line.
    with as_text(stream, errors="surrogateescape") as text:
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        for number, line in lines:
            if line.strip() == "{" or line.lstrip().startswith("["):
                values = _parse_all(path, "\n" * (number - 1) + line + text.read())
                for position, value in enumerate(values, 1):
                    yield f"record {position}", partial(_identity, value)
            else:
                for later_number, later_line in chain([(number, line)], lines):
                    yield f"line {later_number}", partial(_parse_line, later_line)


def dump_json(value: Any) -> bytes:
    # Half a surrogate pair has no UTF-8, and its backslash form is its JSON escape.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def write_json_array(values: Iterable[Any], stream: BinaryIO) -> None:
    stream.write(b"[")
    for index, value in enumerate(values):
        stream.write((b",\n" if index else b"") + dump_json(value))
    stream.write(b"]\n")


def _identity(value: Any) -> Any:
    return value


def _parse_line(line: str) -> Any:
    if stray := _STRAY_BYTE.search(line):
        raise _encoding_error(stray)
    try:
        return json.loads(line.rstrip())
    except (ValueError, RecursionError) as error:
        raise _syntax_error(error) from error


def _encoding_error(stray: re.Match[str]) -> DocRelError:
    byte = ord(stray[0]) - 0xDC00
    return DocRelError(f"This is not UTF-8 text: it has the byte {byte:#x}. Save it as UTF-8.")


def _parse_all(path: Path, text: str) -> Iterator[Any]:
    if stray := _STRAY_BYTE.search(text):
        with located(path, f"line {text.count(chr(10), 0, stray.start()) + 1}"):
            raise _encoding_error(stray)
    decoder, end = json.JSONDecoder(), 0
    while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, blank.end())
        except (ValueError, RecursionError) as error:
            with located(path, f"line {getattr(error, 'lineno', 1)}"):
                raise _syntax_error(error) from error
        yield from value if isinstance(value, list) else [value]


def _syntax_error(error: Exception) -> DocRelError:
    if not isinstance(error, json.JSONDecodeError):
        return DocRelError("This JSON is nested too deeply, or has a number with too many digits.")
    return DocRelError(f"Not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}.")
