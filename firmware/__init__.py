"""The C sources, installed as package data."""
