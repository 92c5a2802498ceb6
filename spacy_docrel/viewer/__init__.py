"""A page that shows texts, their facts and their graphs. No torch."""

from .page import Page, render

__all__ = ["Page", "render"]
