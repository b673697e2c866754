# The example page reads what is drawn, and a model runs in pages and in workers.
# REQUIRES: chromium
# RUN: rm -rf %t && mkdir %t && cd %t && cp %root/docs/examples/digits.html .
# RUN: onnx-translate %root/utils/demo/digits.onnx --target wasm32 -o digits.wasm
# RUN: onnx-translate %root/test/Runtime/Inputs/spin.onnxtxt -o spin.wasm --weights=file
# RUN: timeout 600 %python %s
import base64
import time
from pathlib import Path

import numpy as np

from harness.browser import open_page, serve

TURN = np.linspace(0, 2 * np.pi, 24)
DRAWINGS = {
    0: [list(zip(128 + 50 * np.sin(TURN), 128 - 85 * np.cos(TURN), strict=True))],
    7: [[(70, 50), (180, 50), (110, 215)], [(85, 135), (190, 135)]],
    3: [
        [(80, 60), (130, 40), (170, 75), (120, 120), (180, 165), (140, 215), (75, 200)]
    ],
}
Path("sum.mjs").write_text("""
import { InferenceSession, Tensor } from "./spin.mjs";
export async function sum() {
  let workers = 0;
  globalThis.Worker = class extends Worker { constructor(...all) { super(...all); ++workers; } };
  const session = await InferenceSession.create("spin.wasm", { intraOpNumThreads: 3 });
  const feeds = {
    x: new Tensor("float32", new Float32Array(64000).fill(1), [1000, 64]),
    steps: new Tensor("int64", [2], []),
  };
  const sums = new Set();
  for (let i = 0; i < 20; ++i) {
    (await session.run(feeds)).sums.data.forEach((sum) => sums.add(sum));
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  await session.release();
  return [workers, ...sums];
}
if (!globalThis.document) postMessage(await sum());
""")
IN_WORKER = """new Promise((resolve, reject) => Object.assign(
    new Worker("sum.mjs", { type: "module" }),
    { onmessage: (event) => resolve(event.data), onerror: reject }))"""


def wait_for_prompt(page):
    while (text := page.evaluate("document.querySelector('output').value")).startswith(
        "Load"
    ):
        time.sleep(0.02)
    assert text == "Draw in the square.", text


def draw(page, stroke):
    left, top = page.evaluate(
        "(({x, y}) => [x, y])(document.querySelector('canvas').getBoundingClientRect())"
    )
    kinds = ["mousePressed", *["mouseMoved"] * len(stroke), "mouseReleased"]
    for kind, (x, y) in zip(kinds, [stroke[0], *stroke, stroke[-1]], strict=True):
        place = {"x": left + x, "y": top + y}
        page.send(
            "Input.dispatchMouseEvent", type=kind, button="left", buttons=1, **place
        )


with open_page() as page:
    for isolated in False, True:
        with serve(Path.cwd(), isolated=isolated) as url:
            page.visit(url + "digits.html")
            assert page.evaluate("crossOriginIsolated") == isolated
            for digit, strokes in DRAWINGS.items():
                wait_for_prompt(page)
                for stroke in strokes:
                    draw(page, stroke)
                answer = page.evaluate("document.querySelector('output').value")
                picture = page.send("Page.captureScreenshot")["data"]
                Path(f"{digit}.png").write_bytes(base64.b64decode(picture))
                assert answer == f"This is a {digit}.", (digit, answer)
                page.evaluate("document.querySelector('button').click()")
            for call in "import('./sum.mjs').then((m) => m.sum())", IN_WORKER:
                assert (found := page.evaluate(call)) == [2 * isolated, 64000], found
