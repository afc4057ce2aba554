"""report.html: one file that holds its style, its script and its data, and that asks the network for nothing."""
