# A compile that waits for its input shows its step, but only on a terminal.
# RUN: %python %s
import os
import pty
import subprocess

MODEL = b'<ir_version: 10, opset_import: ["" : 21]> g (float x) => (y) { y = Nope(x) }'


def start(stderr):
    return subprocess.Popen(
        ["onnx-translate", "-", "--check"], stdin=subprocess.PIPE, stderr=stderr
    )


screen, terminal = pty.openpty()
quiet, shown = start(subprocess.PIPE), start(terminal)
text = b""
while b"s: reading the model" not in text:
    text += os.read(screen, 1000)
shown.communicate(MODEL)
while b"\n" not in text:
    text += os.read(screen, 1000)
*_, blank, message = text.partition(b"\r\n")[0].split(b"\r")
assert blank.isspace() and message.startswith(b"-: error:"), text
assert quiet.communicate(MODEL)[1].startswith(b"-: error:")
