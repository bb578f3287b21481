"""Training the "paper" preset: the published method, DDE-MGM, which docs/paper.md describes."""
