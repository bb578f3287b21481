"""From labelled recordings to an integer model. Floats end here."""
