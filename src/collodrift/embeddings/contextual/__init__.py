"""Contextual embeddings from transformer models. Importing this package requires the extra `[lm]`."""

from importlib.util import find_spec

from collodrift.exceptions import require_extra

with require_extra("lm"):
    for _module_name in ("torch", "transformers", "safetensors"):
        if find_spec(_module_name) is None:
            raise ModuleNotFoundError(name=_module_name)
