"""Working with a board: the serial link, recording, teaching, verifying and flashing."""
