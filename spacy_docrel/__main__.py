"""`python -m spacy_docrel` is the `docrel` command."""

from .cli import run

if __name__ == "__main__":
    run()
