"""Classifiers and retrieval with language models. Importing these modules requires the extra `[lm]`."""

import collodrift.embeddings.contextual  # noqa: F401
