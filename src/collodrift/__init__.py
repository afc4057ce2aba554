"""Find the collocations that were born, died or were replaced in a parsed historical corpus.

The public names are listed in `__init__.pyi`, and are imported on first use.
"""

from collodrift._exports import attach_exports

__getattr__, __dir__, __all__ = attach_exports(__name__, __file__)
