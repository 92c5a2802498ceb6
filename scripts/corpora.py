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
class Split:
    source: Download | Path
    documents: slice = field(default_factory=lambda: slice(None))


@dataclass(frozen=True)
class Corpus:
    splits: dict[str, Split]
    epochs: int
    label_names: Download | None = None


_docred_train = Download(
    "docred", _DOCRED + "train_annotated.json.gz", "a3843ac870d79c96676f4500ea181ae3"
)
_redocred_dev = Download(
    "redocred", _REDOCRED + "dev_revised.json", "99f5fda2cd7c32fcd974a623fe3b9bcb"
)
_wikidata_names = Download("docred", _SSR_PU + "rel_info.json", "e086ba9cd214bbdde13533916072abdb")

CORPORA = {
    "sample": Corpus(
        {name: Split(Path("assets", "sample", f"{name}.jsonl")) for name in ("train", "dev")},
        epochs=24,
    ),
    "docred": Corpus(
        {
            "train": Split(_docred_train, slice(None, -300)),
            "dev": Split(_docred_train, slice(-300, None)),
        },
        epochs=8,
        label_names=_wikidata_names,
    ),
    "redocred": Corpus(
        {
            "train": Split(_redocred_dev, slice(None, -100)),
            "dev": Split(_redocred_dev, slice(-100, None)),
        },
        epochs=20,
        label_names=_wikidata_names,
    ),
    "docred-official": Corpus(
        {"train": Split(_docred_train), "dev": Split(Download("docred", _DOCRED + "dev.json.gz"))},
        epochs=8,
        label_names=_wikidata_names,
    ),
    "redocred-official": Corpus(
        {
            "train": Split(Download("redocred", _REDOCRED + "train_revised.json")),
            "dev": Split(_redocred_dev),
            "test": Split(Download("redocred", _REDOCRED + "test_revised.json")),
        },
        epochs=8,
        label_names=_wikidata_names,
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
    splits = {}
    for split in ("train", "dev"):
        paths = sorted(data.glob(f"{split}.*"))
        if len(paths) != 1:
            raise DocRelError(f"{data} must hold one file {split}.*, and has {len(paths)}.")
        splits[split] = Split(paths[0])
    return Corpus(splits, epochs=20)
