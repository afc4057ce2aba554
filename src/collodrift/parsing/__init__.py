"""Prepare a corpus: read unparsed texts, normalize their spelling, and parse them with spaCy."""
