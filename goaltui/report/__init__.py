"""The morning report: its facts, and their layout."""

from goaltui.report.facts import Report, build
from goaltui.report.layout import markdown, overview

__all__ = ["Report", "build", "markdown", "overview"]
