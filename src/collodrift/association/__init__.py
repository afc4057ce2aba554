"""Contingency tables, association measures, and the evaluation of rankings."""
