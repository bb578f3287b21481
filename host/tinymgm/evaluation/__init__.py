"""How good a model is on recordings that it never saw. docs/evaluate.md describes the rules."""
