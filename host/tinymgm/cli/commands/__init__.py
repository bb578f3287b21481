"""One module per command. Each imports the heavy parts inside its function, which keeps `--help` quick."""
