# ONNX Runtime's own classes, once onnxcc is installed in its place.
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: echo 'void *RegisterCustomOps() { return 0; }' | %cc -xc - -shared -o ops.so
# RUN: timeout 600 %python %s %root/test/Runtime/Inputs/spin.onnxtxt
import multiprocessing
import os
import sys
import tempfile
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import onnxruntime as ort
from numpy.testing import assert_equal
from onnxruntime import InferenceSession
from onnxruntime.capi.onnxruntime_pybind11_state import (
    Fail,
    InvalidArgument,
    NoSuchFile,
)

import onnxcc
from onnxcc._origin import Origin

ort.set_default_logger_severity(4)
EARLY_OPTIONS = ort.SessionOptions()


def parse(text):
    header = '<ir_version: 10, opset_import: ["" : 21]>'
    return onnx.parser.parse_model(header + text).SerializeToString()


SPIN = onnx.parser.parse_model(Path(sys.argv.pop()).read_text()).SerializeToString()
DENSE = parse("""g (float[n, 2] x) => (float[n, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {
    y = MatMul(x, w) }""")
X = np.float32([[1, 0], [0, 1], [1, 1]])
Y = np.float32([[1, 2], [3, 4], [4, 6]])


def await_server(session):
    while session.served_by != "onnxcc":
        session.run(None, {"x": X})
        time.sleep(0.01)


class InstallTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, ONNXCC_CACHE=str(self.folder)))
        self.warnings = self.enterContext(warnings.catch_warnings(record=True))
        warnings.simplefilter("always", onnxcc.FallbackWarning)
        onnxcc.install(wait=True)

    def tearDown(self):
        self.assertEqual([str(warning.message) for warning in self.warnings], [])

    def assert_warned(self, cause):
        (warning,) = self.warnings
        self.assertRegex(str(self.warnings.pop().message), cause)
        self.assertIs(warning.category, onnxcc.FallbackWarning)

    def hold_the_compiler(self):
        """It waits until the function that this gives is called."""
        released, load = threading.Event(), Origin.load

        def load_later(*arguments, **keywords):
            released.wait()
            return load(*arguments, **keywords)

        self.enterContext(mock.patch.object(Origin, "load", load_later))
        self.addCleanup(released.set)
        onnxcc.install()
        return released.set

    def test_its_names_and_subclasses_are_ours(self):
        class Mine(InferenceSession):
            def run(self, feed):
                return super().run(None, feed)[0]

        Path("dense.onnx").write_bytes(DENSE)
        session = Mine(Path("dense.onnx"), providers=["CPUExecutionProvider"], other=1)
        assert_equal(session.run({"x": X}), Y)
        self.assertEqual(
            (session.served_by, session._model_path), ("onnxcc", "dense.onnx")
        )
        self.assertEqual(session.get_inputs()[0].shape, ["n", 2])
        self.assertFalse(hasattr(session, "absent"))
        self.assertIsNone(session._onnxcc.theirs)
        # What we lack is answered there.
        self.assertIsInstance(session.get_input_memory_infos()[0], ort.OrtMemoryInfo)

    def test_its_options(self):
        options, weights = ort.SessionOptions(), np.eye(2, dtype=np.float32)
        options.add_initializer("w", value := ort.OrtValue.ortvalue_from_numpy(weights))
        options.add_free_dimension_override_by_name("n", 3)
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(self.folder / "optimized.onnx")
        session = InferenceSession(DENSE, options)
        assert_equal(session.run(None, {"x": X})[0], X @ value.numpy())
        self.assertEqual(
            (session.served_by, session.get_outputs()[0].shape), ("onnxcc", [3, 2])
        )
        self.assertIs(session.get_session_options(), options)
        onnx.load(options.optimized_model_filepath)

    def test_its_values_on_both_sides_of_the_hand_over(self):
        release = self.hold_the_compiler()
        session = InferenceSession(DENSE)
        x, memory = ort.OrtValue.ortvalue_from_numpy(X), np.zeros_like(Y)
        free, bound = session.io_binding(), ort.IOBinding(session)
        free.bind_ortvalue_input("x", x)
        free.bind_output("y")
        bound.bind_input("x", "cpu", 0, np.float32, X.shape, X.ctypes.data)
        bound.bind_output("y", "cpu", 0, np.float32, Y.shape, memory.ctypes.data)
        for server in "onnxruntime", "onnxcc":
            self.assertEqual(session.served_by, server)
            memory[:] = 0
            assert_equal(session.run(None, {"x": x}), [Y])
            values = session.run_with_ort_values(None, {"x": x})
            for binding in free, bound:
                self.assertIsInstance(binding, ort.IOBinding)
                session.run_with_iobinding(binding)
                values += binding.get_outputs()
            self.assertEqual({type(value) for value in values}, {ort.OrtValue})
            assert_equal([memory, *(value.numpy() for value in values)], [Y] * 4)
            if server == "onnxruntime":
                release()
                await_server(session)

    def test_its_exceptions(self):
        session = InferenceSession(DENSE)
        self.assertRaises(InvalidArgument, session.run, None, {"x": X.astype(int)})
        self.assertRaises(InvalidArgument, session.run, ["z"], {"x": X})
        self.assertRaisesRegex(ValueError, "Required inputs", session.run, None, {})
        self.assertRaises(NoSuchFile, InferenceSession, "absent.onnx")
        self.assertEqual(session.served_by, "onnxcc")

    def test_terminate_and_the_limit(self):
        options, run_options = ort.SessionOptions(), ort.RunOptions()
        options.add_session_config_entry("onnxcc.memory_limit", "8M")
        session = InferenceSession(SPIN, options)
        feed = {"x": np.ones((1, 64), "f"), "steps": np.array(2**62)}
        threading.Timer(0.1, setattr, [run_options, "terminate", True]).start()
        self.assertRaisesRegex(Fail, "terminate", session.run, None, feed, run_options)
        feed = {"x": np.ones((9999, 64), "f"), "steps": np.array(1)}
        self.assertRaisesRegex(Fail, "limit", session.run, None, feed)
        self.assertIsNone(session._onnxcc.theirs)

    def test_a_refused_model(self):
        os.environ["ONNXCC_FLAGS"] = "--dim=absent=1"
        self.assertRaises(onnxcc.CompileError, onnxcc.InferenceSession, DENSE)
        for wait in True, False:
            onnxcc.install(wait=wait)
            session = InferenceSession(DENSE)
            while not self.warnings:
                time.sleep(0.01)
            for _ in range(2):
                assert_equal(session.run(None, {"x": X}), [Y])
            self.assertEqual(session.served_by, "onnxruntime")
            self.assert_warned('no symbolic size is named "absent"')

    def test_options_that_we_cannot_follow(self):
        custom = ort.SessionOptions()
        custom.register_custom_ops_library("./ops.so")
        for options, cause in (custom, "custom operator"), (EARLY_OPTIONS, "install"):
            session = InferenceSession(DENSE, options)
            assert_equal(session.run(None, {"x": X}), [Y])
            self.assertEqual(session.served_by, "onnxruntime")
            self.assert_warned(cause)

    def test_the_hand_over_under_concurrent_calls(self):
        release = self.hold_the_compiler()
        session, started = InferenceSession(DENSE), threading.Barrier(5)

        def work(factor):
            servers = []
            while servers.count("onnxcc") < 50:
                servers.append(session.served_by)
                assert_equal(session.run(None, {"x": factor * X}), [factor * Y])
                if len(servers) == 1:
                    started.wait()
            return servers[0]

        with ThreadPoolExecutor(4) as pool:
            firsts = pool.map(work, range(4))
            started.wait()
            release()
            self.assertEqual(list(firsts), ["onnxruntime"] * 4)

    def test_a_warm_start_and_a_forked_child(self):
        onnxcc.install()
        session = InferenceSession(DENSE)
        child = multiprocessing.get_context("fork").Process(
            target=await_server, args=[session]
        )
        child.start()
        child.join()
        self.assertEqual(child.exitcode, 0)
        self.assertEqual(InferenceSession(DENSE).served_by, "onnxcc")
        await_server(session)

    def test_a_call_does_not_wait_for_its_form(self):
        model = parse(
            "g (float[3, 2] x, float w) => (y) <float w = {1}> { y = Mul(x, w) }"
        )
        InferenceSession(model)
        onnxcc.install()
        session, feed = InferenceSession(model), {"x": X, "w": np.array(2, "f")}
        while not session._onnxcc.ours._forms:
            assert_equal(session.run(None, feed), [2 * X])
        self.assertIsNotNone(session._onnxcc.theirs)
        session._onnxcc.theirs = None
        assert_equal(session.run(None, feed), [2 * X])
        self.assertIsNone(session._onnxcc.theirs)


unittest.main()
