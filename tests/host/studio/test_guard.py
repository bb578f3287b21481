"""Who may talk to a studio. Every request here goes to the one that the test started."""

import http.client
import sys
from urllib.parse import urlsplit

import psutil

from tests.commands import tinymgm

SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="


def test_only_its_own_page_with_the_token_gets_in(studio):
    address = urlsplit(studio.address)

    def ask(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=120)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            connection.close()
            return response

    page = ask(address.path)
    assert page.status == 200 and "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")
    listening = [each.laddr for each in psutil.Process(studio.process.pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", address.port)]
    strangers = [
        {"Host": "example.test"},
        {"Host": f"example.test:{address.port}"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{address.port + 1}"},
        {"Origin": "null"},
    ]
    for path, headers, welcome in (("data", {}, 200), (SOCKET, UPGRADE, 101)):
        assert ask(address.path + path, Origin=f"http://{address.netloc}", **headers).status == welcome
        for stranger in strangers:
            assert ask(address.path + path, **headers, **stranger).status == 403, stranger
        for start in ("/", address.path[:-2] + "/", "/" + "0" * 32 + "/", "/%C3%A9/"):
            assert ask(start + path, **headers).status == 403, start


def test_without_the_extra_the_command_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    result = tinymgm("studio", "--no-browser")
    assert result.exit_code == 1 and 'pip install ".[studio]"' in result.output
