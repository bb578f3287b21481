"""Turning sources into firmware: boards, compilers, images and sizes."""
