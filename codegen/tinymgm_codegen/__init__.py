"""The integer model and its way to C."""
