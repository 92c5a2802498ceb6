"""The corpora that project.yml knows, and where their files come from."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import urlopen

from spacy_docrel import DocRelError

_DOCRED = "https://huggingface.co/datasets/thunlp/docred/resolve/main/data/"
_REDOCRED = (
    "https://raw.githubusercontent.com/tonytan48/Re-DocRED/"
    "ccfb54f5ddf5836027c87badda10f6dfc56efaac/data/"
)
_SSR_PU = (
    "https://raw.githubusercontent.com/www-Ye/SSR-PU/938e87e448ad3f0aae7f02500546d8a6041252c7/meta/"
)
_BRAN = (
    "https://raw.githubusercontent.com/patverga/bran/"
    "32378da8ac339393d9faa2ff2d50ccb3b379e9a2/data/cdr/"
)
_SEMEVAL = (
    "https://raw.githubusercontent.com/sahitya0000/Relation-Classification/"
    "8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus/SemEval2010_task8_"
)


@dataclass(frozen=True)
class Download:
    folder: str
    url: str
    md5: str | None = None

    def locate(self, data: Path | None) -> Path:
        """The file in the user's `data` folder or, without one, a checked download."""
        name = self.url.rpartition("/")[2]
        if data is None:
            path = Path("downloads", self.folder, name)
            if not path.exists():
                self._fetch(path)
            return path
        for path in (data / self.folder / name, data / name):
            if path.exists():
                return path
        raise DocRelError(f"{data} has no {self.folder}/{name}. Save it there from {self.url}")

    def _fetch(self, path: Path) -> None:
        try:
            with urlopen(self.url, timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise DocRelError(
                f"Cannot download {self.url} ({error}). Save it as "
                f"FOLDER/{self.folder}/{path.name} and pass --vars.data FOLDER."
            ) from error
        if self.md5 not in (None, hashlib.md5(content, usedforsecurity=False).hexdigest()):
            raise DocRelError(f"{self.url} does not have the MD5 sum {self.md5}. Try again.")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(path.name + ".partial")
        draft.write_bytes(content)
        draft.replace(path)


@dataclass(frozen=True)
class Part:
    source: Download | Path
    documents: slice = field(default_factory=lambda: slice(None))

    def locate(self, data: Path | None) -> Path:
        return self.source.locate(data) if isinstance(self.source, Download) else self.source


@dataclass(frozen=True)
class Corpus:
    splits: dict[str, list[Part]]
    epochs: int
    label_names: Download | None = None
    evaluations: int = 3


_docred_train = Download(
    "docred", _DOCRED + "train_annotated.json.gz", "a3843ac870d79c96676f4500ea181ae3"
)
_redocred_dev = Download(
    "redocred", _REDOCRED + "dev_revised.json", "99f5fda2cd7c32fcd974a623fe3b9bcb"
)
_wikidata_names = Download("docred", _SSR_PU + "rel_info.json", "e086ba9cd214bbdde13533916072abdb")
_cdr_train, _cdr_dev, _cdr_test = (
    Download("cdr", f"{_BRAN}CDR_{name}Set.PubTator.txt.gz", md5)
    for name, md5 in (
        ("Training", "b9505452e350172e663d32b6f4a52d96"),
        ("Development", "e26ac94e22d5aa679061d29a0887c41f"),
        ("Test", "cd70f4039634d8eb75a38f2d7dd0d538"),
    )
)
_semeval_train = Download(
    "semeval", _SEMEVAL + "training/TRAIN_FILE.TXT", "00313246d2c0987371ec18478a69ebdc"
)
_semeval_test = Download(
    "semeval", _SEMEVAL + "testing_keys/TEST_FILE_FULL.TXT", "992ced37aa4d4da04eba94ad29639b18"
)


def _hold_out(source: Download, count: int) -> dict[str, list[Part]]:
    """A file's last `count` documents as dev, and the others to train on."""
    return {"train": [Part(source, slice(-count))], "dev": [Part(source, slice(-count, None))]}


def _whole(**sources: Download | Path) -> dict[str, list[Part]]:
    return {split: [Part(source)] for split, source in sources.items()}


CORPORA = {
    "sample": Corpus(
        _whole(train=Path("assets/sample/train.jsonl"), dev=Path("assets/sample/dev.jsonl")), 24
    ),
    "docred": Corpus(_hold_out(_docred_train, 300), 5, _wikidata_names),
    "redocred": Corpus(_hold_out(_redocred_dev, 100), 20, _wikidata_names),
    # DocRED's last document is among Re-DocRED's last 100.
    "docred-both": Corpus(
        {
            "train": [Part(_docred_train, slice(-1)), Part(_redocred_dev, slice(-100))],
            "dev": [Part(_redocred_dev, slice(-100, None))],
        },
        3,
        _wikidata_names,
    ),
    "docred-official": Corpus(
        _whole(train=_docred_train, dev=Download("docred", _DOCRED + "dev.json.gz")),
        5,
        _wikidata_names,
    ),
    "redocred-official": Corpus(
        _whole(
            train=Download("redocred", _REDOCRED + "train_revised.json"),
            dev=_redocred_dev,
            test=Download("redocred", _REDOCRED + "test_revised.json"),
        ),
        5,
        _wikidata_names,
    ),
    "cdr": Corpus(
        {
            "train": [Part(_cdr_train), Part(_cdr_dev, slice(-150))],
            "dev": [Part(_cdr_dev, slice(-150, None))],
            "test": [Part(_cdr_test)],
        },
        3,
    ),
    # The file's last sentences have twice the share of Other and almost none of three labels.
    # They can set the threshold, but should not choose among checkpoints.
    "semeval": Corpus(
        _hold_out(_semeval_train, 500) | _whole(test=_semeval_test), 4, evaluations=1
    ),
}


def find_corpus(name: str, data: Path | None) -> Corpus:
    """A known corpus, or else the user's own: the files train.* and dev.* in `data`."""
    if name in CORPORA:
        return CORPORA[name]
    if data is None:
        raise DocRelError(
            f"There is no corpus {name!r}. Choose from {', '.join(CORPORA)}, or pass "
            "--vars.data FOLDER, where FOLDER holds your own train.* and dev.* files."
        )
    files = {}
    for split in ("train", "dev"):
        paths = sorted(data.glob(f"{split}.*"))
        if len(paths) != 1:
            raise DocRelError(f"{data} must hold one file {split}.*, and has {len(paths)}.")
        files[split] = paths[0]
    return Corpus(_whole(**files), epochs=20)
