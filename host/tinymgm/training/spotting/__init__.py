"""Training a model that spots gestures in everyday motion. docs/gestures.md describes the method."""
