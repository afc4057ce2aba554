"""Normalize historical spelling with a noisy channel model."""
