"""brat's standoff format: a text in NAME.txt, and its annotations in NAME.ann."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import index
from pathlib import Path
from urllib.parse import quote, unquote

from spacy.tokens import Doc

from ..annotation import read_label_names
from ..errors import DocRelError
from .base import Entry, Format, Reading
from .files import STANDARD_STREAM, as_text, open_input, open_new_folder
from .jsonl import to_record
from .linked_spans import Fields, LinkedSpans, links_of, mentions_of
from .records import covering

# brat's labels are single words. This file, beside ours, has the labels that they stand for.
_LABELS_FILE = "labels.docrel"
_ROLE_NUMBER = re.compile(r"\d+$")
_LINES = {
    "T": re.compile(r"(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)"),
    "R": re.compile(r"(\S+) (\S+):([^\s:]+) (\S+):([^\s:]+)"),
    "E": re.compile(r"(\S+):([^\s:]+)((?: \S+:[^\s:]+)*)"),
    "N": re.compile(r"\S+ (\S+) (\S+)"),
    "*": re.compile(r"\S+((?: \S+){2,})"),
    **dict.fromkeys("AM#", re.compile(r"(\S+) (\S+)(?: (\S+))?")),
}
# The database of a KB id that names none.
_NO_DATABASE = "kb:"


class _Annotations:
    """The lines of one file, by their kind. A line may refer to a later one."""

    def __init__(self, reading: Reading) -> None:
        self._rows: dict[str, list[tuple[str, str, tuple[str, ...], str]]] = defaultdict(list)
        with as_text(reading.stream) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    with reading.record(place := f"line {number}"):
                        self._add(place, line)

    def _add(self, place: str, line: str) -> None:
        key, body, rest = [*line.strip().split("\t", 2), "", ""][:3]
        found = key[0] in _LINES and _LINES[key[0]].fullmatch(" ".join(body.split()))
        if not found:
            raise DocRelError(f"This is no line of brat's, with a tab after its id: {line!r:.60}.")
        self._rows[key[0]].append((place, key, found.groups(), rest))

    def of(self, kinds: str) -> list[tuple[str, str, tuple[str, ...], str]]:
        """Each line's place, id, the parts of its second column, and its third."""
        return [row for kind in kinds for row in self._rows[kind]]


def read(reading: Reading) -> Iterator[Entry]:
    if reading.path == STANDARD_STREAM:
        raise DocRelError("brat has two files for a document. Give a folder or an .ann file.")
    faults = len(reading.report.skipped)
    lines = _Annotations(reading)
    fields = {
        "id": reading.path.stem,
        "all_relations_listed": faults == len(reading.report.skipped),
    }
    source = _text_file(reading.path)
    if source is None:
        with reading.record("line 1"):
            raise DocRelError(f"Its text, {reading.path.with_suffix('.txt')}, is missing.")
        return
    found, labels = LinkedSpans(_read_text(source, lines), reading), _read_labels(reading.path)
    remarks: dict[str, Fields] = defaultdict(dict)
    for _, _, (name, target, value), note in lines.of("AM#"):
        remarks[target].setdefault("attributes", {})[name] = note or value or True
    _add_spans(found, lines, labels, remarks)
    _add_links(found, lines, labels, remarks)
    with reading.record("line 1"):
        yield "line 1", found.to_record(fields)


def _text_file(path: Path) -> Path | None:
    return next(filter(Path.is_file, map(path.with_suffix, (".txt", ".TXT"))), None)


def _read_text(path: Path, lines: _Annotations) -> str:
    """brat counts a CR as a character, but the text may have gained them after it was labelled."""
    with open_input(path) as stream:
        saved = stream.read().decode("utf-8-sig")

    def fitting(text: str) -> int:
        rows = lines.of("T")
        return sum(
            _words(text, _fragments(places)) == name.split() for *_, (_, places), name in rows
        )

    return max(saved, re.sub("\r\n?", "\n", saved), key=fitting)


def _read_labels(path: Path) -> dict[str, str]:
    saved = path.with_name(_LABELS_FILE)
    return read_label_names(saved) if saved.exists() else {}


def _fragments(places: str) -> list[Fields]:
    pairs = (map(int, fragment.split()) for fragment in places.split(";"))
    return [{"start": start, "end": end} for start, end in pairs]


def _words(text: str, fragments: list[Fields]) -> list[str]:
    return " ".join(text[at["start"] : at["end"]] for at in fragments).split()


def _add_spans(
    found: LinkedSpans, lines: _Annotations, labels: dict[str, str], remarks: dict[str, Fields]
) -> None:
    # Imported late, like all of networkx, which would slow the start of every command.
    from networkx.utils import UnionFind

    kb_ids = {key: unquote(kb.removeprefix(_NO_DATABASE)) for _, _, (key, kb), _ in lines.of("N")}
    same = UnionFind()
    for _, _, (members,), _ in lines.of("*"):
        same.union(*members.split())
    joined = set(same)
    for place, key, (label, places), name in lines.of("T"):
        with found.reading.record(place):
            fragments = _fragments(places)
            if name and (words := _words(found.text, fragments)) != name.split():
                raise DocRelError(f"The text at {places} is {' '.join(words)!r}, not {name!r}.")
            span = {**covering(fragments), **remarks[key]}
            entity = same[key] if key in joined else None
            found.add_span(key, span, labels.get(label, label), kb_ids.get(key, ""), entity)


def _add_links(
    found: LinkedSpans, lines: _Annotations, labels: dict[str, str], remarks: dict[str, Fields]
) -> None:
    """An event stands for its trigger, which has a relation to each argument."""
    triggers = {key: trigger for _, key, (_, trigger, _), _ in lines.of("E")}

    def link(key: str, label: str, *ends: str) -> None:
        head, tail = (triggers.get(end, end) for end in ends)
        found.add_link(head, tail, {"label": labels.get(label, label), **remarks[key]})

    for place, key, (label, role, first, _, second), _ in lines.of("R"):
        with found.reading.record(place):
            link(key, label, *((second, first) if role.lower() == "arg2" else (first, second)))
    for place, key, (_, trigger, arguments), _ in lines.of("E"):
        with found.reading.record(place):
            for role, _, target in (argument.rpartition(":") for argument in arguments.split()):
                link(key, _ROLE_NUMBER.sub("", role) or role, trigger, target)
            found.reading.report.count("Events read as relations from their trigger")


def write_folder(docs: Iterable[Doc], folder: Path, extension: str) -> None:
    types = _Words(Counter())
    relations, names = _Words(types.taken), _Words(Counter())
    with open_new_folder(folder) as draft:
        for number, doc in enumerate(docs, 1):
            record = to_record(doc, extension)
            name = names.new(record.get("id", str(number))[-100:])
            (draft / f"{name}.txt").write_bytes(record["text"].encode())
            lines = _to_lines(record, types, relations)
            (draft / f"{name}.ann").write_bytes("".join(f"{line}\n" for line in lines).encode())
        labels = {word: label for kind in (types, relations) for label, word in kind.items()}
        (draft / _LABELS_FILE).write_text(json.dumps(labels))
        (draft / "annotation.conf").write_bytes(_configuration(types, relations).encode())


class _Words(dict[str, str]):
    """A distinct word for each text, of the characters that brat and any file system take."""

    def __init__(self, taken: Counter[str]) -> None:
        self.taken = taken

    def new(self, text: str) -> str:
        word = stem = re.sub(r"[^\w-]+", "_", text) or "_"
        while self.taken[word.casefold()]:
            self.taken[stem.casefold()] += 1
            word = f"{stem}_{self.taken[stem.casefold()]}"
        self.taken[word.casefold()] = 1
        return word

    def __missing__(self, text: str) -> str:
        return self.setdefault(text, self.new(text))


def _to_lines(record: Fields, types: _Words, relations: _Words) -> Iterator[str]:
    mentions, members = mentions_of(record), defaultdict(list)
    for mention in mentions:
        key, fragments = f"T{mention.number + 1}", _fragments_of(mention.span)
        places = ";".join(f"{at['start']} {at['end']}" for at in fragments)
        name = " ".join(
            re.sub(r"\s", " ", record["text"][at["start"] : at["end"]]) for at in fragments
        )
        yield f"{key}\t{types[mention.label]} {places}\t{name}"
        if kb_id := re.sub(r"[\s%]", lambda found: quote(found[0]), mention.entity["kb_id"]):
            has_database = ":" in kb_id and not kb_id.startswith(_NO_DATABASE)
            reference = kb_id if has_database else _NO_DATABASE + kb_id
            yield f"N{key[1:]}\tReference {key} {reference}\t{name}"
        members[mention.entity_number].append(key)
    yield from (f"*\tEquiv {' '.join(keys)}" for keys in members.values() if len(keys) > 1)
    for number, (head, tail, fact) in enumerate(links_of(record, mentions), 1):
        ends = f"Arg1:T{head.number + 1} Arg2:T{tail.number + 1}"
        yield f"R{number}\t{relations[fact['label']]} {ends}"


def _fragments_of(span: Fields) -> list[Fields]:
    """A field of this name that does not describe the span is a user's own."""
    with suppress(TypeError, KeyError, ValueError):
        fragments = [
            {side: index(at[side]) for side in ("start", "end")} for at in span["fragments"]
        ]
        if covering(fragments).items() >= {"start": span["start"], "end": span["end"]}.items():
            return fragments
    return [span]


def _configuration(types: _Words, relations: _Words) -> str:
    any_two = "Arg1:<ENTITY>, Arg2:<ENTITY>"
    lines = [
        "[entities]",
        *types.values(),
        "[relations]",
        *(f"{word}\t{any_two}" for word in relations.values()),
        f"Equiv\t{any_two}, <REL-TYPE>:symmetric-transitive",
        f"<OVERLAP>\t{any_two}, <OVL-TYPE>:<ANY>",
        "[events]",
        "[attributes]",
    ]
    return "\n".join(lines) + "\n"


FORMAT = Format("brat", (".ann",), read, write_folder=write_folder)
