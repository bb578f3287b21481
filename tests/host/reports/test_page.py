import base64
import re
import sys
from xml.etree import ElementTree

import pytest

from tinymgm.reports.page import Page, require_matplotlib
from tinymgm_codegen.errors import TinymgmError

HOSTILE = '<script>"$x^$" & 走路'


def page_showing(text):
    pytest.importorskip("matplotlib")
    page = Page(text, text)
    page.heading(text)
    page.text(text)
    page.warning(text)
    page.facts({text: text})
    page.table([text], [[text]])
    with page.figure(text) as figure:
        figure.subplots().set_title(text)
    return page


def figure_text(html):
    drawing = base64.b64decode(re.search(r'base64,([^"]+)', html)[1])
    return "".join(ElementTree.fromstring(drawing).itertext())


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text(tmp_path):
    page_showing(HOSTILE).write(tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in html
    assert html.count("&lt;script&gt;&#34;$x^$&#34; &amp; 走路") == 13
    assert HOSTILE in figure_text(html)


def test_a_control_character_does_not_break_a_figure():
    assert "a\ufffdb" in figure_text(page_showing("a\x1bb").html())


def test_a_page_refers_to_nothing_outside_itself():
    targets = re.findall(r'(?:src|href)="([^"]*)', page_showing("walk").html())
    assert [target[:5] for target in targets] == ["#part", "data:"]


def test_the_same_content_gives_the_same_page():
    assert page_showing("walk").html() == page_showing("walk").html()


def test_without_matplotlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(TinymgmError, match=r"pip install \"\.\[report\]"):
        require_matplotlib()
