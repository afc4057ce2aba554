"""The commands, one module for each feature."""
