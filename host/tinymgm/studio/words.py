"""Figures and messages, in the words of the page."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def sentence(words: str) -> str:
    """One of the library's messages, as a sentence. One that starts with a file's name keeps its spelling."""
    starts_with_a_word = words.partition(" ")[0].isalpha()
    return (words[:1].upper() + words[1:] if starts_with_a_word else words) + "." * (not words.endswith((".", "?")))
