"""One self-contained HTML page."""

import base64
import hashlib
import html
import json
from collections.abc import Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import Any

from spacy.tokens import Doc

from .contents import describe_documents

_SCRIPTS = ("elements.js", "graph.js", "arcs.js", "viewer.js")


class Page(str):
    """The page's HTML. Jupyter shows it in a frame, which keeps it apart from the notebook."""

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self)}"></iframe>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"<Page of {len(self):,} characters>")


def render(
    docs: Doc | Iterable[Doc],
    *,
    gold: Doc | Iterable[Doc] | None = None,
    component: Any = None,
    label_names: Mapping[str, str] | None = None,
) -> Page:
    """A page for Docs that have relations. With `gold` it shows right, wrong and missed facts.

    With the `component` that found them, it shows LSR's induced trees and A-GCN's arc weights.
    """
    known = None if gold is None else _listed(gold)
    data = describe_documents(_listed(docs), known, component, label_names or {})
    script = "\n".join(map(_asset, _SCRIPTS))
    return Page(
        Template(_asset("page.html")).substitute(
            style=_asset("viewer.css"),
            script=script,
            # The page's policy lets no other script run, and nothing be fetched.
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        )
    )


def _listed(docs: Doc | Iterable[Doc]) -> list[Doc]:
    return [docs] if isinstance(docs, Doc) else list(docs)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
