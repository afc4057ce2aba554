"""Word vectors from several sources, and cosine search."""
