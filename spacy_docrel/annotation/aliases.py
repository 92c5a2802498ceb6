"""Rules for the short names by which a text refers back to a long one."""

import re
from collections.abc import Iterator

from .types import common_type

type Words = tuple[str, ...]

_LEGAL_FORMS = {"ag", "co", "corp", "corporation", "gmbh", "inc", "limited", "llc", "ltd", "plc"}
# Numbers and dates have no short forms: "1990" does not stand for "May 1990".
_VALUES = {"TIME", "NUM"}


def name_key(name: str, label: str) -> Words:
    """What two spellings of one name share: no case, article, possessive or legal form."""
    words = name.casefold().split()
    if common_type(label) in _VALUES:
        return tuple(words)
    if len(words) > 1 and words[0] == "the":
        del words[0]
    if common_type(label) == "ORG" and len(words) > 1 and words[-1].rstrip(".") in _LEGAL_FORMS:
        words[-2:] = [words[-2].rstrip(",")]
    if common_type(label) in ("PER", "ORG", "LOC"):
        words = [word.replace(".", "") for word in words]
        words[-1:] = [re.sub(r"(?<=\w)['’]s$", "", word) for word in words[-1:]]
    return tuple(words)


def short_forms(name: str, label: str) -> Iterator[Words]:
    """The keys of the names that may stand for this one, acronyms aside."""
    words = name_key(name, label)
    if common_type(label) == "PER" and len(words) > 1:
        yield from (words[start:] for start in range(1, len(words)))
        yield words[:1]
        if len(words) > 2:
            yield from ((given.strip('"“”'), words[-1]) for given in words[:-1])
    elif common_type(label) == "ORG" and not any(word.isupper() for word in name.split()[:1]):
        # "Norvex" is "Norvex Marine", but "BBC" is not "BBC One".
        yield from (words[:end] for end in range(1, len(words)))


def acronyms(name: str, label: str) -> Iterator[Words]:
    """The keys of a name's initials, with and without its small words and its legal form."""
    if common_type(label) in _VALUES or re.fullmatch(r"(\w\.?)+", name):
        return
    words = re.findall(r"[^\W_]+(?:['’]\w+)?", re.sub(r"(?i)^the\s", "", name))
    for kept in (words, words[:-1] if words and words[-1].casefold() in _LEGAL_FORMS else words):
        for initials in ([w[0] for w in kept], [w[0] for w in kept if not w.islower()]):
            if len(initials) > 1:
                yield ("".join(initials).casefold(),)
