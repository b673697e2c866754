# Two independent loops that take equally long run at the same time.
# REQUIRES: python-package
# RUN: rm -rf %t && mkdir %t && cd %t && timeout 600 %python %s
import json
import os
import signal
import threading
import unittest
from pathlib import Path

import numpy as np
import onnx
from numpy.testing import assert_equal

import onnxcc
from harness import tools
from harness.check import Options, check
from harness.compare import Tolerance
from harness.graphs import Graph

HIDDEN = 24


def add_lstm(graph, x, direction="forward", states=()):
    sides = 1 + (direction == "bidirectional")
    weights = [graph.weight([sides, 4 * HIDDEN, HIDDEN]) for _ in "WR"]
    rest = ["", "", *states] if states else []
    return graph.node_with_results(
        3, "LSTM", x, *weights, *rest, hidden_size=HIDDEN, direction=direction
    )


def make_layers(batch):
    """The second starts from the first one's states."""
    graph, states = Graph(), []
    x = graph.input(["steps", batch, HIDDEN])
    for _ in range(2):
        y, *states = add_lstm(graph, x, "bidirectional", states)
        x = graph.node("ReduceMax", y, graph.constant([1], "int64"), keepdims=0)
    for result in x, *states:
        graph.output(result)
    return graph.model()


def make_two_nodes(is_chained):
    graph = Graph()
    x = graph.input(["steps", "batch", HIDDEN])
    y, *states = add_lstm(graph, x)
    graph.output(graph.node("Neg", y))
    graph.output(add_lstm(graph, x, "reverse", states if is_chained else ())[0])
    return graph.model()


def make_loop(name, row, again="Identity(more)"):
    return f"""{name} = Loop(steps, yes, x) <body = {name}_step (int64 i, bool more,
            float[1, 32] before) => (bool again, float[1, 32] after) {{
        again = {again}
        weights = Gather(table, {row})
        after = MatMul(before, weights) }}>"""


def make_loops(again="Identity(more)"):
    return onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 21]>
        g (float[1, 32] x, float[2, 32, 32] table, int64 steps, int64 j, int64 k)
            => (float[1, 32] y, float[1, 32] z) <bool yes = {{1}}> {{
        {make_loop("y", "j", again)} {make_loop("z", "k", again)} }}""")


def count_pairs(model):
    onnx.save(model, "model.onnx")
    text = tools.call("onnx-translate", "model.onnx", "--emit=affine", "-o", "-")
    return text.count("runtime.strands")


class StrandsTest(unittest.TestCase):
    def open(self):
        options = onnxcc.SessionOptions(intra_op_num_threads=2)
        return onnxcc.InferenceSession(make_loops().SerializeToString(), options)

    def run_loops(self, session, steps=3, j=0, k=1, options=None):
        table = np.float32([np.eye(32), -np.eye(32)])
        feed = {"x": np.ones((1, 32), "f"), "table": table}
        feed |= {"steps": np.array(steps), "j": np.array(j), "k": np.array(k)}
        y, z = session.run(None, feed, options)
        assert_equal([y, z], [feed["x"], -feed["x"]])

    def test_results(self):
        # On five threads, the largest batch runs in turn.
        sizes = [(1, 1), (300, 3), (4, 300)]
        options = Options(
            dims=[{"steps": steps, "batch": batch} for steps, batch in sizes],
            flags=[["--verify-each"]],
            threads=[1, 2, 5],
            tolerance=Tolerance(atol=2e-5),
        )
        for model, pairs in [
            (make_layers("batch"), 2),
            (make_layers(2), 2),
            (make_two_nodes(is_chained=False), 1),
            (make_two_nodes(is_chained=True), 0),
        ]:
            self.assertEqual(count_pairs(model), pairs)
            check(model, options)

    def test_loops_that_may_end_early_stay_apart(self):
        self.assertEqual(count_pairs(make_loops()), 1)
        self.assertEqual(count_pairs(make_loops("Less(i, j)")), 0)

    def test_the_first_failure_counts(self):
        session = self.open()
        for steps, j, k, index in (2**62, 7, 1, 7), (9, 0, 8, 8), (9, 7, 8, 7):
            with self.assertRaisesRegex(onnxcc.RunError, f"an index is {index}"):
                self.run_loops(session, steps, j, k)
            self.run_loops(session)

    def test_cancelling(self):
        session, options = self.open(), onnxcc.RunOptions()
        threading.Timer(0.1, setattr, [options, "terminate", True]).start()
        with self.assertRaises(onnxcc.Cancelled):
            self.run_loops(session, 2**62, options=options)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        self.assertRaises(KeyboardInterrupt, self.run_loops, session, 2**62)
        self.run_loops(session)

    def test_the_profile_has_two_tasks(self):
        onnx.save(make_layers(1), "model.onnx")
        tools.compile_model(Path("model.onnx"), Path("model.so"), ["--profile"])
        words = ["--dim=steps=9", "--profile", "--trace=trace.json", "--bench=1"]
        for threads, expected in (1, set()), (16, {2}):
            tools.call("onnx-run", "./model.so", *words, f"--threads={threads}")
            events = json.loads(Path("trace.json").read_text())
            tasks = {e["args"]["tasks"] for e in events if e["name"] == "strands"}
            self.assertEqual(tasks, expected)


unittest.main()
