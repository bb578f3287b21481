"""The pieces that screens are made of. Words always go into the page as text, and never as markup."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement


def box(classes: str = "", tag: str = "div", **attributes: Any) -> ui.element:
    """A container. An attribute such as aria-label is given as aria_label, and left out if it is None."""
    element = ui.element(tag).classes(classes)
    element.props.update({name.replace("_", "-"): value for name, value in attributes.items() if value is not None})
    return element


def text(words: str, classes: str = "", tag: str = "p") -> TextElement:
    return TextElement(tag=tag, text=words).classes(classes)


def icon(name: str) -> None:
    text(name, "material-icons-round", "span").props("aria-hidden=true")


def button(words: str, action: Callable[[], Any], classes: str = "", symbol: str = "", **attributes: Any) -> ui.element:
    """`classes` is "main" for a screen's one next step, and "quiet" for what is seldom needed."""
    with box(f"button {classes}", "button", type="button", **attributes).on("click", lambda: action(), []) as element:
        if symbol:
            icon(symbol)
        text(words, tag="span")
    if attributes.get("autofocus"):  # A browser heeds that only while a page loads, or a dialog opens.
        element.client.run_javascript(f"setTimeout(() => getHtmlElement({element.id})?.focus(), 50)")
    return element


def link(words: str, address: str, classes: str = "main") -> None:
    with box(f"button {classes}", "a", href=address):
        text(words, tag="span")
        if classes == "main":
            icon("arrow_forward")


def chips(title: str, choices: Iterable[str], choose: Callable[[str], Any], chosen: str | None = None) -> None:
    """A row of choices. If one is `chosen` at first, the latest to be clicked stays pressed."""

    def press(choice: str) -> Any:
        for each, element in buttons.items() if chosen else ():
            element.props["aria-pressed"] = each == choice
        return choose(choice)

    with box("line tight", role="group", aria_label=title):
        buttons = {
            each: button(each, partial(press, each), "chip", aria_pressed=each == chosen if chosen else None)
            for each in choices
        }


def field(title: str, value: str = "", **options: Any) -> ui.input:
    return ui.input(title, value=value, **options).props("outlined dense stack-label autocomplete=off")


def picture(svg: str, description: str, classes: str = "plot") -> ui.html:
    element = ui.html(svg, sanitize=False).classes(classes)
    element.props.update({"role": "img", "aria-label": description})
    return element


def axes_key(channels: Iterable[str] = "xyz") -> None:
    with box("line tight key"):
        for number, name in zip(range(3), channels, strict=False):
            text(name, f"axis{number}", "span")


def meter(share: float | None, title: str) -> ui.element:
    return box("meter", "progress", max=1, aria_label=title, value=share and round(share, 3))


def callout(words: str, kind: str = "hint") -> ui.element:
    """A sentence that stands out: a "hint", a "doubt", a "problem", or something "good"."""
    with box(f"callout {kind}") as element:
        icon({"hint": "lightbulb", "doubt": "help", "problem": "error", "good": "check_circle"}[kind])
        text(words)
    return element


def empty(symbol: str, title: str, words: str) -> ui.element:
    """What a screen shows when it has nothing yet. Put the way forward inside it."""
    with box("card empty") as element:
        icon(symbol)
        text(title, tag="h2")
        text(words, "soft")
    return element
