"""Chips and boards modelled on their makers' documents, to run the very files that users flash."""
