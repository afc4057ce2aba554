"""Sampling units: the independent observations of a corpus, which the manual calls witnesses."""
