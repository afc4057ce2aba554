"""Relations, the scan that counts their pairs, and the immutable `Counts` with its operations and its file."""
