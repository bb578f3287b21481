"""Keeps out everyone but the user: other sites in the same browser, and other people on the same computer."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# The browser itself then refuses to load anything from elsewhere, or to show the studio inside another page.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Lets a request or a socket through only if it names our host, comes from our page and starts with the token.

    The token is in every path, and not in a cookie, since a browser sends its cookies to every port of a host.
    """

    def __init__(self, app: ASGIApp, host: str, token: str) -> None:
        self.app, self._host, self._token = app, host, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or self._admits(scope):
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Open the whole address that tinymgm studio printed.", 403)(scope, receive, send)

    def _admits(self, scope: Scope) -> bool:
        headers, first = Headers(scope=scope), scope["raw_path"].removeprefix(b"/").partition(b"/")[0]
        return (
            headers.getlist("host") == [self._host]
            and headers.getlist("origin") in ([], [f"http://{self._host}"])
            and secrets.compare_digest(first, self._token)
        )
