"""The command line: thin commands over the public API, which is imported only when a command runs."""
