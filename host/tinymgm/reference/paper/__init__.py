"""The reference scorers of the published method."""
