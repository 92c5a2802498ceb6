"""Three entities and two facts, in each format that can hold them."""

import json

TEXT = "🙂 Varga founded Norvex in Tarn."
SPANS = [(2, 7, "PER"), (16, 22, "ORG"), (26, 30, "LOC")]
LINKS = [(0, 1, "founded"), (1, 2, "seat")]
FACTS = {
    (((2, 7),), "PER", "founded", ((16, 22),), "ORG"),
    (((16, 22),), "ORG", "seat", ((26, 30),), "LOC"),
}


def facts(doc):
    return {
        (f.head.offsets, f.head.label, f.label, f.tail.offsets, f.tail.label)
        for f in doc._.relations
    }


def prodigy():
    spans = [{"start": a, "end": b, "label": label} for a, b, label in SPANS]
    links = [
        {"head_span": {**spans[h]}, "child_span": {**spans[t]}, "label": label}
        for h, t, label in LINKS
    ]
    return {"text": TEXT, "spans": spans, "relations": links, "answer": "accept"}


def doccano():
    spans = [
        {"id": n, "start_offset": a, "end_offset": b, "label": label}
        for n, (a, b, label) in enumerate(SPANS)
    ]
    links = [{"from_id": h, "to_id": t, "type": label} for h, t, label in LINKS]
    return {"text": TEXT, "entities": spans, "relations": links}


def label_studio():
    result = [
        {
            "type": "relation",
            "from_id": f"s{t}",
            "to_id": f"s{h}",
            "direction": "left",
            "labels": [label],
        }
        for h, t, label in LINKS
    ] + [
        {
            "id": f"s{n}",
            "type": "labels",
            "value": {"start": a, "end": b, "text": TEXT[a:b], "labels": [label]},
        }
        for n, (a, b, label) in enumerate(SPANS)
    ]
    return {
        "id": 7,
        "data": {"text": TEXT},
        "annotations": [{"result": result}],
        "predictions": [3],
    }


def bioc_json():
    spans = [
        {"id": n, "infons": {"type": label}, "locations": [{"offset": a, "length": b - a}]}
        for n, (a, b, label) in enumerate(SPANS)
    ]
    links = [
        {"infons": {"type": label}, "nodes": [{"refid": h}, {"refid": t}]} for h, t, label in LINKS
    ]
    passages = [
        {"offset": 0, "text": TEXT[:7]},
        {"offset": 8, "text": TEXT[8:], "annotations": spans},
    ]
    return {"documents": [{"id": "d", "passages": passages, "relations": links}]}


def bioc_xml(doctype='<!DOCTYPE collection SYSTEM "BioC.dtd">', text=TEXT):
    spans = "".join(
        f'<annotation id="{n}"><infon key="type">{label}</infon>'
        f'<infon key="identifier">K{n}</infon>'
        f'<location offset="{a}" length="{b - a}"/><text>{TEXT[a:b]}</text></annotation>\n'
        for n, (a, b, label) in enumerate(SPANS)
    )
    links = "".join(
        f'<relation><infon key="relation">{label}</infon><infon key="A">K{h}</infon>'
        f'<infon key="B">K{t}</infon></relation>\n'
        for h, t, label in LINKS
    )
    passage = f"<passage><offset>0</offset><text>{text}</text>\n{spans}</passage>"
    document = f"<document><id>d</id>{passage}{links}</document>"
    return f'<?xml version="1.0"?>{doctype}\n<collection>{document}</collection>'


def brat(folder, lines, text=TEXT, save=str.encode):
    (folder / "a.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    (folder / "a.ann").write_bytes(save("\n".join(lines) + "\n"))
    return folder


BRAT = [f"R{h}\t{label} Arg1:T{h} Arg2:T{t}" for h, t, label in LINKS] + [
    f"T{n}\t{label} {a} {b}\t{TEXT[a:b]}" for n, (a, b, label) in enumerate(SPANS)
]


def jsonl():
    entities = [{"label": label, "mentions": [{"start": a, "end": b}]} for a, b, label in SPANS]
    links = [
        {"head": h, "tail": t, "label": label, "evidence": [{"start": 0, "end": len(TEXT)}]}
        for h, t, label in LINKS
    ]
    sentences = [{"start": 0, "end": len(TEXT)}]
    return {"text": TEXT, "sentences": sentences, "entities": entities, "relations": links}


def docred():
    words = TEXT.replace(".", " .").split()
    places = [(words.index(TEXT[a:b]), label) for a, b, label in SPANS]
    return {
        "title": "d",
        "sents": [words],
        "vertexSet": [[{"sent_id": 0, "pos": [at, at + 1], "type": kind}] for at, kind in places],
        "labels": [{"h": h, "t": t, "r": label, "evidence": [0]} for h, t, label in LINKS],
    }


PUBTATOR = [
    f"7|t|{TEXT[:7]}",
    f"7|a|{TEXT[8:]}",
    *(f"7\t{a}\t{b}\t{TEXT[a:b]}\t{label}\tK{n}" for n, (a, b, label) in enumerate(SPANS)),
    *(f"7\t{label}\tK{h}\tK{t}" for h, t, label in LINKS),
]
RECORDS = {
    "jsonl": jsonl,
    "docred": docred,
    "prodigy": prodigy,
    "doccano": doccano,
    "label-studio": label_studio,
    "bioc": bioc_json,
}


def write_files(folder):
    """A file for each format, by its name."""
    texts = {f"{name}.json": json.dumps(make()) for name, make in RECORDS.items()}
    texts |= {"bioc.xml": bioc_xml(), "a.pubtator": "\n".join(PUBTATOR)}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [*(folder / name for name in texts), brat(folder, BRAT) / "a.ann"]
