"""Corpus files: their discovery, columns and sentences, and their documents with fields, dates and periods."""
