"""The viewer, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import initialize, make_nlp, sample_examples

import spacy_docrel
from spacy_docrel.cli import main
from spacy_docrel.formats import read_docs

NASTY = "</script><img src=x onerror=document.title='run'>$data"
TEXT = f"🙂 Varga left Tarn University. {NASTY} is new."
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def span(part):
    return {"start": TEXT.index(part), "end": TEXT.index(part) + len(part)}


def record(*facts, **fields):
    names = ["Varga", "Tarn University", "Tarn", NASTY]
    relations = [
        {"head": h, "tail": t, "label": label, "score": score, "evidence": [span(TEXT[:29])]}
        for h, t, label, score in facts
    ]
    entities = [{"label": NASTY, "mentions": [span(name)]} for name in names]
    return {"id": NASTY, "text": TEXT, "entities": entities, "relations": relations, **fields}


FOUND = record((0, 1, "left", 0.9), (1, 2, "in", 0.4), (3, 0, NASTY, 0.6))


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, offline])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must raise no error and ask for nothing."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda r: r.url.endswith("page.html") or faults.append(r))

    def run(html=None):
        if html:
            (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield run
    page.close()
    assert faults == []


@pytest.fixture
def saved(tmp_path):
    def write(*records, name="in.jsonl"):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
        return tmp_path / name

    return write


def column(page, number):
    return page.locator(f"#facts td:nth-child({number})").all_text_contents()


def lit(page, role):
    return "".join(page.locator(f"#text .{role}").all_text_contents())


def test_text_stays_text_and_a_fact_lights_up_its_places(show, saved):
    page = show(spacy_docrel.render(read_docs(saved(FOUND))))
    assert page.text_content("#text") == TEXT and page.locator("img").count() == 0
    assert column(page, 2) == ["left", NASTY, "in"]
    page.click("#facts tr >> nth=0")
    assert [lit(page, role) for role in ("head", "tail", "evidence")] == [
        "Varga",
        "Tarn University",
        TEXT[:29],
    ]
    assert page.text_content(".edge.chosen text") == "left"
    page.keyboard.press("ArrowDown")
    assert lit(page, "head") == NASTY and page.title() == "Relations"


def test_the_list_sorts_and_the_slider_and_the_filter_thin_it_and_the_graph(show, saved):
    page = show(spacy_docrel.render(read_docs(saved(FOUND))))
    page.click("th >> text=score")
    assert column(page, 4) == ["0.40", "0.60", "0.90"]
    page.fill("#slider", "0.5")
    assert column(page, 4) == ["0.60", "0.90"] and page.locator(".edge").count() == 2
    page.fill("#search", "university")
    assert column(page, 2) == ["left"] and page.locator(".node").count() == 2


def test_gold_shows_right_wrong_and_missed_facts(show, saved, tmp_path):
    gold = saved(record((0, 1, "left", 1), (1, 2, "in", 1), (0, 2, "born", 1)), name="gold.jsonl")
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(saved(FOUND)), "--gold", str(gold), "-o", str(tmp_path / "page.html")])
    page = show()
    statuses = dict(zip(column(page, 2), column(page, 5), strict=True))
    assert statuses == {"left": "right", "in": "right", NASTY: "wrong", "born": "missed"}
    page.fill("#slider", "0.7")
    assert page.locator("#counts span").all_text_contents() == ["1 right", "0 wrong", "2 missed"]


def test_many_documents_and_empty_ones_can_be_paged_in_a_notebook(show, saved):
    crowded = record(*((n % 4, (n + 1) % 4, f"label {n}", 0.5) for n in range(200)))
    docs = read_docs(saved(crowded, {"text": ""}, *[FOUND] * 300))
    frame = show(spacy_docrel.render(docs)._repr_html_()).frame_locator("iframe")
    expect(frame.locator("#facts tr")).to_have_count(200)
    frame.locator("#next").click()
    expect(frame.locator("#counts")).to_have_text("0 of 0 facts")
    frame.locator("#document").select_option(index=301)
    expect(frame.locator("#facts tr")).to_have_count(3)


@pytest.mark.parametrize(
    ("factory", "tab"), [("docrel_lsr", "Induced tree"), ("docrel_agcn", "layer 2")]
)
def test_a_models_reasoning_is_drawn(show, factory, tab):
    nlp = make_nlp(factory, threshold=0)
    examples = sample_examples(nlp)[:1]
    doc, component = initialize(nlp, examples)(examples[0].text), nlp.get_pipe("docrel")
    page = show(spacy_docrel.render([doc, nlp("")], component=component))
    page.click(f"#tabs >> text={tab}")
    page.click("#facts tr >> nth=0")
    if factory == "docrel_lsr":
        assert page.locator(".node").count() == len(component.induced_graph(doc).nodes)
    assert page.locator("#canvas .chosen").count() >= 2 and page.locator("#canvas .edge").count()
