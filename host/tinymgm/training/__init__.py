"""From labelled recordings to a model. Training works in floats, but the model that it gives holds only integers."""
