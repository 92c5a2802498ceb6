"""Finding a Doc's mentions and grouping them into entities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from spacy.tokens import Doc

from ..errors import DocRelError
from .aliases import Words, acronyms, name_key, short_forms
from .objects import Entity, Offsets, covering_span, text_at
from .spans import Mention, read_clusters, read_span_group
from .storage import get_given_entities, has_given_entities
from .types import NO_KB_ID

COREF_PREFIX = "coref_clusters"


@dataclass(frozen=True)
class MentionSource:
    """Where mentions come from: `doc.ents`, or the span group `spans_key`."""

    spans_key: str | None = None
    coref_prefix: str | None = COREF_PREFIX

    def is_annotated(self, doc: Doc) -> bool:
        """Whether anything has looked for entities in this Doc, even if it found none."""
        if not len(doc) or has_given_entities(doc):
            return True
        return self.spans_key in doc.spans if self.spans_key else doc.has_annotation("ENT_IOB")

    def entities(self, doc: Doc) -> tuple[Entity, ...]:
        """The entities given to the Doc, or else its mentions, grouped."""
        given = get_given_entities(doc)
        if given is not None:
            return given
        if not self.is_annotated(doc):
            missing, maker = "doc.ents", "a 'ner' or 'entity_ruler'"
            if self.spans_key:
                missing, maker = f"doc.spans[{self.spans_key!r}]", "a 'spancat' or 'span_ruler'"
            raise DocRelError(
                f"There are no entities to relate: nothing has set {missing}. Add {maker} before "
                "the relation component, or give the Doc entities with spacy_docrel.set_entities."
            )
        return self.group(doc)

    def group(self, doc: Doc, seeds: Sequence[Entity] = ()) -> tuple[Entity, ...]:
        """Group mentions by KB id, coreference, name and then alias, in order of first mention.

        The mentions of each of the `seeds` are added, and stay together. Mentions with different
        KB ids are never joined.
        """
        seeded = [
            [Mention(at, seed.label, seed.kb_id) for at in seed.offsets]
            for seed in dict.fromkeys(seeds)
        ]
        taken = {mention.offsets for seed in seeded for mention in seed}
        found = [mention for mention in self._mentions(doc) if mention.offsets not in taken]
        groups = _Groups([*found, *(mention for seed in seeded for mention in seed)])
        names = {mention: text_at(doc, mention.offsets) for mention in groups.mentions}
        by_id, by_name = defaultdict(list), defaultdict(list)
        for mention, name in names.items():
            if mention.kb_id:
                by_id[mention.kb_id].append(mention)
            by_name[name_key(name, mention.label), mention.label].append(mention)
        clusters = self._coreferent(doc, groups.mentions)
        for mentions in (*seeded, *by_id.values(), *clusters, *by_name.values()):
            groups.join(mentions)
        _join_aliases(groups, names, by_name)
        return tuple(_entity(doc, mentions) for mentions in groups.members())

    def _mentions(self, doc: Doc) -> Iterator[Mention]:
        if self.spans_key:
            found = read_span_group(doc, self.spans_key)
        else:
            found = [Mention((e.start_char, e.end_char), e.label_, e.kb_id_) for e in doc.ents]
        for mention in found:
            yield mention._replace(kb_id="") if mention.kb_id in NO_KB_ID else mention

    def _coreferent(self, doc: Doc, mentions: Sequence[Mention]) -> list[list[Mention]]:
        """The named mentions of each coreference cluster; pronouns and descriptions are not."""
        clusters = read_clusters(doc, self.coref_prefix) if self.coref_prefix else []
        if not clusters:
            return []
        by_core, by_token = defaultdict(list), {}
        # Longest last: a head token stands for the whole of "Tarn University", not for a part.
        for mention in sorted(mentions, key=lambda m: m.offsets[1] - m.offsets[0]):
            by_core[_core(doc, mention.offsets)].append(mention)
            by_token.update({token.i: [mention] for token in covering_span(doc, mention.offsets)})

        def named(at: Offsets | int) -> list[Mention]:
            return by_token.get(at, []) if isinstance(at, int) else by_core[_core(doc, at)]

        return [[mention for at in cluster for mention in named(at)] for cluster in clusters]


def _core(doc: Doc, offsets: Offsets) -> Offsets:
    """The span less outer stop words and punctuation, so that "the Tarn's" matches "Tarn"."""
    words = [t for t in covering_span(doc, offsets) if not (t.is_stop or t.is_punct)]
    if not words:
        return offsets
    return max(offsets[0], words[0].idx), min(offsets[1], words[-1].idx + len(words[-1]))


def _entity(doc: Doc, mentions: list[Mention]) -> Entity:
    return Entity.from_offsets(
        doc,
        [mention.offsets for mention in mentions],
        label=Counter(mention.label for mention in mentions).most_common(1)[0][0],
        kb_id=max(mention.kb_id for mention in mentions),
    )


class _Groups:
    """Disjoint sets of mentions, each with at most one KB id."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        self.mentions = sorted(set(mentions))
        self._parent = {mention: mention for mention in self.mentions}

    def root(self, mention: Mention) -> Mention:
        while (parent := self._parent[mention]) != mention:
            self._parent[mention] = self._parent[parent]
            mention = parent
        return mention

    def join(self, mentions: Iterable[Mention]) -> None:
        """Merge these mentions' groups. Among several KB ids, the unlinked join only each other."""
        roots = dict.fromkeys(map(self.root, mentions))
        ambiguous = len({root.kb_id for root in roots if root.kb_id}) > 1
        leaders: dict[str, Mention] = {}
        # Linked roots come first, so that a group's root always carries its KB id.
        for root in sorted(roots, key=lambda root: not root.kb_id):
            self._parent[root] = leaders.setdefault(root.kb_id if ambiguous else "", root)

    def members(self) -> list[list[Mention]]:
        groups = defaultdict(list)
        for mention in self.mentions:
            groups[self.root(mention)].append(mention)
        return list(groups.values())


def _join_aliases(
    groups: _Groups, names: dict[Mention, str], by_name: dict[tuple[Words, str], list[Mention]]
) -> None:
    """Join each short name to the long one that it stands for, if there is only one."""
    in_capitals = {key for key, found in by_name.items() if any(names[m].isupper() for m in found)}
    meanings = defaultdict(list)
    for mention, name in names.items():
        keys = {(words, mention.label) for words in acronyms(name, mention.label)} & in_capitals
        for key in keys | {(words, mention.label) for words in short_forms(name, mention.label)}:
            meanings[key].append(mention)
    # Longest first, so that "Ilse Varga" has joined "Ilse Maria Varga" before "Varga" must choose.
    for key in sorted(meanings.keys() & by_name.keys(), key=lambda key: (-len(key[0]), key)):
        shorts, longs = by_name[key], meanings[key]
        covered = {char for mention in longs for char in range(*mention.offsets)}
        is_nested = any(mention.offsets[0] in covered for mention in shorts)
        # A name that comes before its longer form, unless an acronym, stands for itself.
        refers_back = longs[0] < shorts[0] or key in in_capitals
        if refers_back and not is_nested and len(set(map(groups.root, longs))) == 1:
            groups.join([longs[0], *shorts])
