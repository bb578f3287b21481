"""The Python interface: the classifier, its settings and its streams."""
