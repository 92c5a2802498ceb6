"""`python -m spacy_docrel` is the `docrel` command."""

from .cli import main

if __name__ == "__main__":
    main()
