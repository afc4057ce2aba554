"""Find what replaced the pairs that declined."""
