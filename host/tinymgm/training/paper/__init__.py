"""Training the published method."""
