"""MakeCode's own compiler, and the micro:bit v1 that it builds for, in QEMU."""

import json
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager

from tests.runtimes.installed import node
from tests.tools import require
from tinymgm_codegen.targets.makecode_project import project_text, read_project

_BUTTON_PINS = (17, 26)


def project_files(path):
    return json.loads(json.loads(path.read_text("ascii"))["source"])


def edit_project(path, files, editor="blocksprj"):
    """Adds files to a project, as a pupil's work would."""
    project = read_project(path)
    settings = json.loads(project.files["pxt.json"])
    settings["files"] = list(dict.fromkeys([*settings["files"], *files]))
    files = project.files | files | {"pxt.json": json.dumps(settings)}
    path.write_text(project_text(project._replace(files=files, editor=editor, is_starter=False)))


def build(files, folder):
    """Runs MakeCode's compiler on a project."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    node("pxt.js", "install", cwd=folder)
    node("pxt.js", "build", cwd=folder)


def _hold_buttons_up(connection, stop):
    """QEMU reads both buttons as pressed, which starts Bluetooth pairing. Setting them once is not enough."""
    while not stop.wait(0.01):
        for pin in _BUTTON_PINS:
            connection.sendall(f"set_irq_in /machine/nrf51 unnamed-gpio-in {pin} 1\n".encode())
        connection.recv(4096)


@contextmanager
def on_microbit_v1(folder):
    """Runs the project that was built in the folder, and yields the pyserial URL of its serial port."""
    require("qemu-system-arm")
    with socket.create_server(("127.0.0.1", 0)) as pins, socket.create_server(("127.0.0.1", 0)) as serial:
        command = ["qemu-system-arm", "-M", "microbit", "-accel", "tcg", "-display", "none", "-monitor", "none"]
        command += ["-device", "loader,file=built/mbdal-binary.hex", "-qtest-log", "none"]
        command += ["-qtest", f"tcp:127.0.0.1:{pins.getsockname()[1]}", "-serial", "chardev:serial"]
        command += ["-chardev", f"socket,id=serial,fd={serial.fileno()},server=on,wait=on,nodelay=on"]
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, pass_fds=[serial.fileno()])
        stop = threading.Event()
        holder = threading.Thread(target=lambda: _hold_buttons_up(pins.accept()[0], stop), daemon=True)
        holder.start()
        try:
            yield f"socket://127.0.0.1:{serial.getsockname()[1]}"
        finally:
            stop.set()
            holder.join(5)
            process.kill()
            process.wait()


def open_in_editor(project, folder, presses=0):
    """The texts of the program and of our toolbox, and what the simulator prints while button A is pressed.

    A picture of the editor, and the HEX that it saves, are left in the folder.
    """
    require("chromium")
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        ports = [str(each.getsockname()[1]) for each in (one, other)]
    node("editor.js", shutil.which("chromium"), project, *ports, str(presses), cwd=folder)
    return json.loads((folder / "texts.json").read_text("utf-8").replace("\N{NO-BREAK SPACE}", " "))
