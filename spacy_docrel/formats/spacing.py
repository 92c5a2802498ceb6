"""Putting natural spacing back between English tokens that were stored without it."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from ..annotation import Offsets

# Whether a token holds on to the one before it, and to the one after it.
type _Grip = tuple[bool, bool]
_FREE, _LEFT, _RIGHT, _BOTH = (False, False), (True, False), (False, True), (True, True)

_CLOSING = re.compile(r"[,.;:!?%‰…)\]}”»’]+|['’](s|m|d|ll|re|ve)|n['’]t", re.IGNORECASE)
_OPENING = re.compile(r"[(\[{“«‘„¿¡#~]|\([;:]|[A-Z]{0,2}[$£€¥₤₽₹]")
_JOINING = re.compile(r"[-/—]|--|\.[-–—]|\s+")
_DEGREE_UNITS = {"C", "F", "N", "E", "S", "W"}
_NAME_PARTICLES = {"d", "l", "o", "dell"}
_NO_OWNERS = {"as", "is", "was", "has", "his", "its", "this"}
# Chinese and Japanese, which are written without spaces.
_UNSPACED_PAIR = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def restore_spacing(sentences: Sequence[Sequence[str]]) -> tuple[str, list[list[Offsets]]]:
    """The text, and each token's characters in it. Nothing but spaces is added."""
    tokens = [token for sentence in sentences for token in sentence]
    edges = list(accumulate(map(len, sentences), initial=0))
    sentence_starts = set(edges)
    text, places, is_held = "", [], True
    for index, (left, right) in enumerate(_grips(tokens, sentence_starts)):
        token = tokens[index]
        # A dash that opens a sentence does not join it to the last.
        if index in sentence_starts and right and token.strip():
            left = False
        if not (left or is_held or _UNSPACED_PAIR.match(text[-1:] + token[:1])):
            text += " "
        places.append((len(text), len(text) + len(token)))
        text += token
        is_held = right
    return text, [places[start:end] for start, end in pairwise(edges)]


def _grips(tokens: Sequence[str], sentence_starts: set[int]) -> Iterator[_Grip]:
    open_quotes: set[str] = set()
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else ""
        after = tokens[index + 1] if index + 1 < len(tokens) else ""
        if token in open_quotes:
            open_quotes.remove(token)
            yield _LEFT
        elif token == '"':
            # One lost quote must not turn all later ones inside out.
            if _CLOSING.fullmatch(after) and after != "..." and index not in sentence_starts:
                yield _LEFT
            else:
                open_quotes.add(token)
                yield _RIGHT
        elif token == "'":
            is_possessive = before.endswith("s") and before not in _NO_OWNERS
            if before.lower() in _NAME_PARTICLES:
                yield _BOTH
            elif not is_possessive and "'" in tokens[index + 1 : index + 30]:
                open_quotes.add(token)
                yield _RIGHT
            else:
                yield _LEFT
        elif token == "–":
            yield _BOTH if _is_tight_range(tokens, index) else _FREE
        elif token == "°":
            yield _BOTH if after in _DEGREE_UNITS else _LEFT
        elif _JOINING.fullmatch(token) or not token:
            yield _BOTH if token else _LEFT
        elif _CLOSING.fullmatch(token) or (before.lower(), token) == ("can", "not"):
            yield _LEFT
        else:
            yield _RIGHT if _OPENING.fullmatch(token) else _FREE


def _is_tight_range(tokens: Sequence[str], dash: int) -> bool:
    """True for "1904–1905", false for "17 June 1913 – 23 November 2001" and for an aside."""
    before, after, then = (
        tokens[index] if 0 <= index < len(tokens) else ""
        for index in (dash - 1, dash + 1, dash + 2)
    )
    if not before[-1:].isdigit():
        return False
    starts_date = len(before) == 4 and len(after) <= 2 and then.istitle()
    return after == "present" or (after[:1].isdigit() and not starts_date)
