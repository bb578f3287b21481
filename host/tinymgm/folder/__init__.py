"""A folder of recordings as the user keeps it: its settings, its inbox, and changes to it."""
