"""Runs each page's examples in order, in a folder with the files that they name.

Training takes two steps on a tiny encoder, and `spacy project run` is a dry run. A block that
follows a comment `<!-- not run: REASON -->` is left out. Output that a page shows is compared.
"""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import invalidate_caches
from pathlib import Path

import pytest
from spacy.cli import app
from support import ROOT, SAMPLE, sample_records

from spacy_docrel.cli import main
from spacy_docrel.formats import read_docs, write_docs

BLOCK = re.compile(
    r"(<!-- not run: .+? -->\n)?```(sh|console|python)\n((?s:.*?))```\n"
    r"(?:\n```text\n((?s:.*?))```)?"
)
COMMAND = re.compile(r"^.*<<'END'\n(?s:.*?)^END$|^(?:.*\\\n)*.+", re.MULTILINE)
SCORE = re.compile(r"\b[01]\.\d+")
PAGES = {
    path.name: blocks
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if (blocks := [rest for skip, *rest in BLOCK.findall(path.read_text("utf-8")) if not skip])
}


@pytest.fixture
def folder(tmp_path, monkeypatch, tiny_bert):
    monkeypatch.chdir(tmp_path)
    for name in ("assets", "configs"):
        shutil.copytree(ROOT / name, name)
    shutil.copy(ROOT / "project.yml", ".")
    docs = list(read_docs(SAMPLE))[:6]
    for name in (
        *("Train.PubTator", "Dev.PubTator", "train.spacy", "dev.spacy", "corpus.jsonl.gz"),
        *("gold.jsonl", "predicted.jsonl", "partial.spacy", "complete.spacy", "facts.jsonl"),
    ):
        write_docs(docs, name)
    write_docs(docs, "corrected.json", format="label-studio")
    Path("texts").mkdir()
    for number, record in enumerate(sample_records()[:2]):
        Path("texts", f"{number}.txt").write_text(record["text"], encoding="utf-8")
    short = "--training.max_steps 2 --training.eval_frequency 2"
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "site"))
    monkeypatch.setenv("PIP_NO_DEPS", "1")
    monkeypatch.syspath_prepend(tmp_path / "site")
    return [*short.split(), "--paths.encoder", tiny_bert]


def run_command(line, short_training):
    """In this process where that can be done, since each new one takes seconds to start."""
    program, *arguments = shlex.split(line.replace("\\\n", ""), comments=True)
    if program not in ("docrel", "spacy"):
        line = re.sub("^pip", f"{shlex.quote(sys.executable)} -m pip", line)
        subprocess.run(line, shell=True, check=True)
        invalidate_caches()
        return
    more = {"train": short_training, "project": ["--dry"]}.get(arguments[0], [])
    with pytest.raises(SystemExit) as stop:
        main(arguments) if program == "docrel" else app([*arguments, *more], prog_name="spacy")
    assert stop.value.code == 0, line


def assert_shown(found, shown):
    """Scores may differ a little from one CPU to another."""
    assert SCORE.sub("#", found).split() == SCORE.sub("#", shown).split()
    numbers = [[*map(float, SCORE.findall(text))] for text in (found, shown)]
    assert numbers[0] == pytest.approx(numbers[1], abs=0.03)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run(page, folder, path_of_trained, capsys, monkeypatch):
    if "en_core_web_sm" in str(PAGES[page]):
        pytest.importorskip("en_core_web_sm")
    for model in set(re.findall(r"my_(lsr|agcn)", str(PAGES[page]))):
        shutil.copytree(path_of_trained(f"docrel_{model}"), f"my_{model}")
    names = {}
    for language, code, shown in PAGES[page]:
        capsys.readouterr()
        with monkeypatch.context() as patch:
            if language == "python":
                exec(code, names)
            else:
                if language == "console":
                    code, _, shown = code.removeprefix("$ ").partition("\n")
                    patch.setattr(sys.stdout, "isatty", lambda: True)
                for line in COMMAND.findall(code):
                    run_command(line, folder)
        if shown:
            assert_shown(re.sub(r"\x1b\[\d+m", "", capsys.readouterr().out), shown)


@pytest.mark.parametrize(
    "path", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_to_a_page_and_a_heading(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
