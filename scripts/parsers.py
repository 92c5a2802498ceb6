"""Install a spaCy pipeline that is missing: `python -m scripts.parsers en_core_web_sm`."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import invalidate_caches
from pathlib import Path

from spacy.util import get_model_meta, get_package_path, is_package

from spacy_docrel import DocRelError


def require_parser(name: str, lang: str) -> None:
    """Install the pipeline `name` if need be, and check that it is for the language `lang`."""
    folder = Path(name)
    if not folder.exists():
        install(name)
        folder = get_package_path(name)
    if get_model_meta(folder)["lang"] != lang:
        raise DocRelError(
            f"The parser {name} is not for the language {lang!r}. Name one that is, with "
            "--vars.parser."
        )


def install(name: str) -> None:
    if is_package(name):
        return
    print(f"Installing {name}", flush=True)
    download = subprocess.run(
        [sys.executable, "-m", "spacy", "download", name], capture_output=True
    )
    if download.returncode and not _install_from_conda_forge(name):
        raise DocRelError(
            f"Cannot get the pipeline {name}. Check the name, and install it with "
            f"`python -m spacy download {name}`, or pass its folder as --vars.parser."
        )
    invalidate_caches()


def _install_from_conda_forge(name: str) -> bool:
    """For networks that reach a package mirror and not GitHub, where spaCy keeps its pipelines."""
    if not shutil.which("micromamba"):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        command = f"micromamba create -y -q -c conda-forge --no-deps spacy-model-{name} -p".split()
        if subprocess.run([*command, str(prefix)]).returncode:
            return False
        for folder in prefix.glob(f"{name}*"):
            shutil.copytree(folder, Path(sysconfig.get_path("purelib"), folder.name))
    return True


if __name__ == "__main__":
    install(sys.argv[1])
