"""The stages of `track`. Each is a function of frozen data, and `pipeline` composes them."""
