"""The frame that all reports share: headings, text, facts, tables and figures, in the order they are added."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.files import write_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Seven colours of Okabe and Ito's palette, which readers with colour blindness can tell apart, and then three others.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1e", "#6b4c9a", "#8c6d46", "#7d8590")
INK = "#1f2933"
WIDTH_INCHES = 9.5
_NOT_ALLOWED_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#9aa5b1",
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "svg.fonttype": "none",  # the browser draws the text, and has fonts for every script
    "svg.hashsalt": "tinymgm",  # With a fixed salt for the SVG's ids, the same figure always gives the same bytes.
    "text.color": INK,
    "text.parse_math": False,  # a label may hold dollar signs
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
}


def check_report(path: Path) -> None:
    """Raise if matplotlib is missing, or if `path` holds anything but an earlier report.

    Commands call this before they start too, so that a long run does not end in a report that cannot be written.
    """
    require_matplotlib()
    if path.exists() and (path.is_dir() or path.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"{path}: is not a page, so it is not replaced; give --report a name such as report.html")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as page:
            page.seek(max(path.stat().st_size - 200, 0))
            if b"<footer>Made by tinymgm " not in page.read():
                raise InputError(f"{path}: is not a report of tinymgm's, so it is not replaced; choose another name")


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise TinymgmError('a report needs matplotlib; in the tinymgm folder, run: pip install ".[report]"') from error


class Page:
    """A report that is built up block by block. All that it is given is shown as text, never as markup."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        require_matplotlib()
        self._title = title
        self._subtitle = subtitle
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def facts(self, facts: Mapping[str, object]) -> None:
        """A row of cards, each with a name and a short value."""
        self._blocks.append({"kind": "facts", "facts": facts})

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table, with the first column aligned left and the others right."""
        self._blocks.append({"kind": "table", "header": header, "rows": list(rows)})

    @contextmanager
    def figure(self, caption: str, height: float = 3.0, width: float = WIDTH_INCHES) -> Iterator["Figure"]:
        """Yields a matplotlib figure, sized in inches, and adds it to the page once it is drawn."""
        from matplotlib import rcsetup, style
        from matplotlib.figure import Figure

        image = io.StringIO()
        colours = {"axes.prop_cycle": rcsetup.cycler(color=COLOURS)}
        with style.context(["default", _STYLE, colours]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure(figsize=(width, height), layout="constrained")
            yield figure
            figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
        drawing = _NOT_ALLOWED_IN_XML.sub("\ufffd", image.getvalue()).encode(errors="replace")
        self._blocks.append({"kind": "figure", "caption": caption, "svg": base64.b64encode(drawing).decode()})

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("tinymgm.reports"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return environment.get_template("page.html").render(
            title=self._title, subtitle=self._subtitle, blocks=self._blocks, version=version("tinymgm")
        )

    def write(self, path: Path) -> None:
        check_report(path)
        write_file(path, self.html().encode(errors="replace"))
