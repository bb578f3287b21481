"""The published method (DDE-MGM: see docs/paper.md) and its nearest-neighbour form, as integer models."""
