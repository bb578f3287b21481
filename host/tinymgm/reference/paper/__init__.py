"""The reference scorers of the published method, which docs/paper.md describes."""
