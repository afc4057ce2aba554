"""Concordances and example sentences."""
