"""`python -m collodrift`."""

from collodrift.cli.main import main

main()
