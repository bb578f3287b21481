"""The published method and its nearest-neighbour form, as integer models."""
