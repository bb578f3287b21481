"""Recordings in memory, and what can be told from their samples. Nothing here reads a file."""
