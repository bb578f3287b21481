"""The studio: pages in a browser, over the same folder and library as the commands."""
