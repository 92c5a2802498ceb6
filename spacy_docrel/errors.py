"""The error for whatever a user can put right."""

from importlib import import_module
from typing import Any


class DocRelError(ValueError):
    """Bad input or settings. The message names the place, the cause and the fix."""


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import a module that only an extra of this package installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise DocRelError(
            f"{purpose} needs spacy-docrel to be installed with its extra [{extra}]. ({error})"
        ) from error
