"""Lexical functions: their catalogue, lexicons and priors."""
