"""Serves the screens, to this computer alone."""

import secrets
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import app, ui

from tinymgm.studio import screen_data, screen_marks, screen_record, screen_train, screen_try, screen_use
from tinymgm.studio.frame import Tab
from tinymgm.studio.guard import Guard
from tinymgm.studio.workbench import Workbench
from tinymgm_codegen.compilers import cache_folder

_SCREENS = {
    "/": screen_record,
    "/data": screen_data,
    "/marks": screen_marks,
    "/train": screen_train,
    "/try": screen_try,
    "/use": screen_use,
}
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f6b62"/>'
    '<path d="M5 16h5l3-8 6 16 3-8h5" fill="none" stroke="#fff" stroke-width="3" stroke-linejoin="round"/></svg>'
)


def serve(folder: Path, announce: Callable[[str], None]) -> None:
    """Run until Ctrl-C. `announce` gets the address, with its token, once the studio listens."""
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="studio-", dir=cache_folder()))
        bench = stack.enter_context(closing(Workbench(folder, Path(scratch))))
        tempfile.tempdir = scratch  # Large uploads pass through it.
        host, token = f"127.0.0.1:{listener.getsockname()[1]}", secrets.token_hex(16)
        for path, screen in _SCREENS.items():
            _add_page(path, screen.show, bench)
        ui.add_css(Path(__file__).with_name("look.css"), shared=True)
        app.config.quasar_config["loadingBar"] = {"skipHijack": True}  # Its bar has no name for a screen reader.
        app.on_startup(lambda: announce(f"http://{host}/{token}/"))
        app.on_shutdown(stack.close)  # After SIGTERM, uvicorn ends the process before this block does.

        site = FastAPI(openapi_url=None)
        ui.run_with(
            site,
            mount_path=f"/{token}",
            favicon=_ICON,
            language="en-US",
            tailwind=False,
            binding_refresh_interval=None,
            gzip_middleware_factory=None,
            reconnect_timeout=20,  # A laptop that is busy training may answer slowly.
            show_welcome_message=False,
        )
        guarded = Guard(site, host, token)
        config = uvicorn.Config(guarded, log_level="error", ws="wsproto", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _add_page(path: str, show: Callable[[Tab], None], bench: Workbench) -> None:
    @ui.page(path, response_timeout=60)
    def page() -> None:
        with Tab(bench, path) as tab:
            show(tab)
