# Calls that ONNX Runtime takes, and that the first library does not.
# RUN: %python %s
import pickle
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.testing import assert_equal

import onnxcc


def parse(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]>' + text)


def count(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


SHAPELESS = parse("g (float[] x) => (float[] y) { t = Transpose(x)  y = Neg(t) }")
DEFAULT = parse(
    "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
)
ALIKE = parse("g (float[n, 2] a, float[n, 2] b) => (float[?, 2] y) { y = Add(a, b) }")


class Forms(unittest.TestCase):
    def check(self, model, *feeds, **options):
        theirs = onnxruntime.InferenceSession(model.SerializeToString())
        ours = onnxcc.InferenceSession(model, **options)
        for feed in feeds:
            for actual, expected in zip(
                ours.run(None, feed), theirs.run(None, feed), strict=True
            ):
                assert_equal(actual, expected, strict=True)
        return ours, theirs

    def test_any_rank(self):
        ours, theirs = self.check(
            SHAPELESS,
            *({"x": count(*s)} for s in [(2, 3), (4,), (2, 1, 3), (), (5, 1)]),
        )
        self.assertEqual(ours.get_inputs()[0].shape, theirs.get_inputs()[0].shape)
        copy = pickle.loads(pickle.dumps(ours))
        assert_equal(copy.run(None, {"x": count(1, 2, 3, 4)})[0], -count(1, 2, 3, 4).T)

    def test_a_declared_scalar(self):
        model = parse("g (float s, float[2] x) => (float[] y) { y = Mul(x, s) }")
        self.check(
            model,
            *(
                {"x": count(2), "s": np.array(count(*s) + 2)}
                for s in [(), (1,), (2,), (3, 1)]
            ),
        )

    def test_an_initializer(self):
        sessions = self.check(
            DEFAULT,
            {"x": count(2)},
            {"x": count(2), "w": count(2) * 9},
            {"x": count(2)},
        )
        ours, theirs = (
            [(v.name, v.type, v.shape) for v in s.get_overridable_initializers()]
            for s in sessions
        )
        self.assertEqual(ours, theirs)
        with self.assertRaisesRegex(onnxcc.InvalidArgument, '"w" has shape'):
            sessions[0].run(None, {"x": count(2), "w": count(3)})

    def test_a_bound_initializer(self):
        session = onnxcc.InferenceSession(DEFAULT)
        binding = session.io_binding()
        binding.bind_cpu_input("x", count(2))
        binding.bind_cpu_input("w", count(2))
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        assert_equal(binding.copy_outputs_to_cpu()[0], [0, 2])

    def test_sizes_of_one_name(self):
        feeds = [
            {"a": count(m, 2), "b": count(n, 2)} for m, n in [(3, 3), (1, 3), (3, 1)]
        ]
        for flags in [], ["--general-program=never"]:
            session, _ = self.check(ALIKE, *feeds, flags=flags)
            with self.assertRaisesRegex(onnxcc.RunError, "Add"):
                session.run(None, {"a": count(2, 2), "b": count(3, 2)})

    def test_outputs_that_share_no_memory(self):
        model = parse(
            "g (float[n] x, int64[1] end) => (float[?] y) <int64[1] start = {0}> { y = Slice(x, start, end) }"
        )
        session, x = onnxcc.InferenceSession(model), count(99999)
        for last in 70000, 20000:
            ends = [50000] * 4 + [last] + [50000] * 3
            feeds = [{"x": x + n, "end": np.array([end])} for n, end in enumerate(ends)]
            results = [session.run(None, feed)[0] for feed in feeds]
            for feed, y in zip(feeds, results, strict=True):
                assert_equal(y, feed["x"][: feed["end"][0]], strict=True)
            session = onnxcc.InferenceSession(model)

    def test_a_file_that_has_changed(self):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.onnx")
            model = onnx.ModelProto(doc_string=f"No cache has a form of {folder}.")
            model.MergeFrom(DEFAULT)
            onnx.save(model, file)
            session = onnxcc.InferenceSession(file)
            onnx.save(SHAPELESS, file)
            with self.assertRaisesRegex(onnxcc.Error, "has changed since"):
                session.run(None, {"x": count(2), "w": count(2)})


unittest.main()
