"""Checks of a corpus, whose results also feed tracking."""
