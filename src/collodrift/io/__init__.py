"""File access: compression, atomic writes, the table reader and writer, and terminal formatting."""
