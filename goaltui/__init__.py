"""Keeps OpenCode working on a goal overnight, and accepts "done" only on proof."""
