# The cache, pickling and forking.
# RUN: %python %s
import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
from numpy.testing import assert_allclose

import onnxcc
from harness.graphs import Graph

X = np.ones((64, 256), np.float32)


def save_model(file, factor, **options):
    graph = Graph()
    weights = graph.constant(factor * np.eye(256), "float32")
    graph.output(graph.node("MatMul", graph.input([64, 256]), weights))
    file.parent.mkdir(exist_ok=True)
    file.with_name("data").unlink(missing_ok=True)
    onnx.save(graph.model(), file, **options)
    time.sleep(0.02)
    return file


def get_factor(session):
    return session.run(None, {session.get_inputs()[0].name: X})[0].mean()


class ProcessTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, ONNXCC_CACHE=str(self.folder)))
        self.compiles = self.enterContext(
            mock.patch("subprocess.run", wraps=subprocess.run)
        )
        self.model = save_model(self.folder / "model.onnx", 2)

    def list_entries(self):
        return list(self.folder.glob("compiled/*/*/model.so"))

    def assert_session(self, model, factor, compiles, **options):
        self.compiles.reset_mock()
        assert_allclose(get_factor(onnxcc.InferenceSession(model, **options)), factor)
        self.assertEqual(self.compiles.call_count, compiles)

    def test_the_key_is_the_content_and_the_options(self):
        self.assert_session(self.model, 2, compiles=1)
        self.assert_session(self.model.read_bytes(), 2, compiles=0)
        self.assert_session(self.model, 2, compiles=1, cpu="x86-64")
        self.assert_session(save_model(self.model, 3), 3, compiles=1)

    def test_external_data_counts(self):
        external = {"save_as_external_data": True, "location": "data"}
        first, second = (
            save_model(self.folder / f"{n}" / "m.onnx", n, **external) for n in (4, 5)
        )
        self.assertEqual(first.read_bytes(), second.read_bytes())
        self.assert_session(first, 4, compiles=1)
        self.assert_session(second, 5, compiles=1)
        self.assert_session(first, 4, compiles=0)
        self.assert_session(save_model(first, 6, **external), 6, compiles=1)
        with self.assertRaisesRegex(onnxcc.CompileError, "external data"):
            onnxcc.InferenceSession(first.read_bytes())

    def test_a_damaged_entry_is_replaced(self):
        self.assert_session(self.model, 2, compiles=1)
        os.truncate(*self.list_entries(), 5000)
        self.assert_session(self.model, 2, compiles=1)
        self.assertEqual(len(self.list_entries()), 1)

    def test_the_oldest_entries_go(self):
        os.environ["ONNXCC_CACHE_SIZE"] = "0.8 MB"
        models = [save_model(self.folder / f"{n}.onnx", n) for n in range(3)]
        for n, compiles in (0, 1), (1, 1), (0, 0), (2, 1), (0, 0), (1, 1):
            self.assert_session(models[n], n, compiles)
        self.assertEqual(len(self.list_entries()), 2)

    def test_no_cache_is_needed(self):
        os.environ["ONNXCC_CACHE"] = str(self.model)
        self.assert_session(self.model, 2, compiles=1)

    def test_processes_compile_once(self):
        code = "import onnxcc, sys; onnxcc.InferenceSession(sys.argv[1])"
        children = [
            subprocess.Popen([sys.executable, "-c", code, self.model]) for _ in range(4)
        ]
        self.assertEqual([child.wait() for child in children], [0] * 4)
        self.assertEqual(len(self.list_entries()), 1)

    def test_a_pickle_holds_the_code(self):
        for flags in [], ["--weights=file"]:
            data = pickle.dumps(onnxcc.InferenceSession(self.model, flags=flags))
            with mock.patch.dict(os.environ, ONNXCC_CACHE=str(self.folder / "other")):
                self.compiles.reset_mock()
                assert_allclose(get_factor(pickle.loads(data)), 2)
                self.compiles.assert_not_called()

    def test_fork(self):
        options = onnxcc.SessionOptions()
        options.intra_op_num_threads = 3
        session = onnxcc.InferenceSession(self.model, options)
        get_factor(session)
        child = multiprocessing.get_context("fork").Process(
            target=lambda: assert_allclose(get_factor(session), 2)
        )
        child.start()
        child.join()
        self.assertEqual(child.exitcode, 0)
        assert_allclose(get_factor(session), 2)


unittest.main()
