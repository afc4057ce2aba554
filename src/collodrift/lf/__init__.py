"""Lexical functions, after Espinosa-Anke, Codina-Filbà and Wanner (2021). Language models need the extra `[lm]`."""

from collodrift._exports import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__name__, __file__)
