"""Synthetic corpora with planted changes, for the demo and for measuring the tracker."""
