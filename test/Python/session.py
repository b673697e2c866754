# A session beside ONNX Runtime's, given the same calls.
# RUN: %python %s
import pickle
import tempfile
import threading
import unittest
from pathlib import Path

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from numpy.testing import assert_allclose, assert_equal

import onnxcc

HEADER = '<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]>'


def parse(text):
    return onnx.parser.parse_model(HEADER + text)


DENSE = parse("""dense (float[batch, 2] x, int64[?] i) => (float[batch, 3] y, float[?, 3] z)
    <float[2, 3] w = {1, 2, 3, 4, 5, 6}> {
      y = MatMul(x, w)
      z = Gather(y, i)
    }""")
FEED = {"x": np.float32([[1, 2], [3, 4], [5, 6]]), "i": np.int64([2, 0])}
EXPECTED = onnxruntime.InferenceSession(DENSE.SerializeToString()).run(None, FEED)


def both(model):
    data = model.SerializeToString()
    return [
        module.InferenceSession(data, providers=["CPUExecutionProvider"])
        for module in (onnxcc, onnxruntime)
    ]


def describe(session):
    values = session.get_inputs() + session.get_outputs()
    return [(value.name, value.type, value.shape) for value in values]


class SessionTest(unittest.TestCase):
    def assert_alike(self, text, *feeds):
        ours, theirs = both(parse(text))
        self.assertEqual(describe(ours), describe(theirs))
        for feed in feeds:
            assert_equal(ours.run(None, feed), theirs.run(None, feed))

    def test_sources(self):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "-a model.onnx")
            onnx.save(DENSE, file)
            library = onnxcc.compile(file, Path(folder, "dense.so"))
            self.assertTrue(library.with_suffix(".h").exists())
            for source in (
                DENSE,
                file,
                str(file),
                file.read_bytes(),
                library,
                library.read_bytes(),
            ):
                assert_equal(onnxcc.InferenceSession(source).run(None, FEED), EXPECTED)

    def test_a_library_that_was_replaced(self):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.so")
            sessions = [
                onnxcc.InferenceSession(
                    onnxcc.compile(
                        parse(f"g (float x) => (float y) {{ y = {op}(x) }}"), file
                    )
                )
                for op in ("Neg", "Abs")
            ]
        sessions.append(pickle.loads(pickle.dumps(sessions[0])))
        self.assertEqual([s.run(None, {"x": 2.0})[0] for s in sessions], [-2, 2, -2])

    def test_description(self):
        model = onnx.ModelProto()
        model.CopyFrom(DENSE)
        for version in None, 7:
            if version:
                model.model_version, model.producer_name, model.domain = (
                    version,
                    "me",
                    "org",
                )
                model.doc_string, model.graph.doc_string = "A\nmodel", "Ein Gräph"
                onnx.helper.set_model_props(model, {"names": "{0: 'cat'}", "": ""})
            ours, theirs = both(model)
            self.assertEqual(describe(ours), describe(theirs))
            for name, value in vars(ours.get_modelmeta()).items():
                self.assertEqual(value, getattr(theirs.get_modelmeta(), name), name)
        self.assertEqual(ours.get_providers(), theirs.get_providers())

    def test_chosen_outputs(self):
        session = onnxcc.InferenceSession(DENSE)
        assert_equal(session.run(["z", "y"], FEED), EXPECTED[::-1])
        assert_equal(session.run(output_names=[], input_feed=FEED), EXPECTED)

    def test_forms_of_input(self):
        session, x = onnxcc.InferenceSession(DENSE), FEED["x"]
        frozen = x.copy()
        frozen.flags.writeable = False
        strided = np.repeat(x, 2, axis=1)[:, ::2]
        forms = [
            x.tolist(),
            np.asfortranarray(x),
            strided,
            x[::-1].copy()[::-1],
            frozen,
        ]
        for form in (
            *forms,
            x.astype(">f4"),
            jnp.asarray(x),
            onnxcc.OrtValue.ortvalue_from_numpy(x),
        ):
            assert_equal(session.run(None, FEED | {"x": form}), EXPECTED)
        repeated = np.broadcast_to(x[0], (3, 2))
        assert_equal(
            session.run(["y"], FEED | {"x": repeated})[0], EXPECTED[0][[0, 0, 0]]
        )

    def test_outputs_are_the_callers(self):
        for shape in "3", "300, 300":
            session = onnxcc.InferenceSession(
                parse(f"g (float[{shape}] x) => (y) {{ y = Neg(x) }}")
            )
            x = np.ones(session.get_inputs()[0].shape, np.float32)
            first, second = (session.run(None, {"x": n * x})[0] for n in (1, 2))
            del session
            assert_equal(first + second, -3 * x)
            self.assertTrue(first.flags.writeable)

    def test_other_kinds_of_value(self):
        self.assert_alike(
            "g (string[n] s) => (string[n] t) { t = StringConcat(s, s) }",
            {"s": np.array(["a", "äß", ""])},
            {"s": np.array(["x"], object)},
            {"s": ["b", "c"]},
        )
        self.assert_alike(
            "g (seq(float[n]) s, float[n] x) => (seq(float[n]) t) { t = SequenceInsert(s, x) }",
            {"s": [np.float32([1, 2])], "x": np.float32([3, 4])},
        )
        self.assert_alike(
            "g (optional(float[2]) x) => (bool y) { y = OptionalHasElement(x) }",
            {"x": np.float32([1, 2])},
            {"x": None},
            {},
        )
        self.assert_alike(
            """g (float[n, 2] x) => (seq(map(string, float)) y) {
              y = ai.onnx.ml.ZipMap<classlabels_strings = ["a", "b"]>(x)
            }""",
            {"x": FEED["x"]},
        )
        self.assert_alike(
            """g (map(int64, float) m) => (float[1, 3] y) {
              y = ai.onnx.ml.DictVectorizer<int64_vocabulary = [4, 5, 6]>(m)
            }""",
            {"m": {6: 1.5, 4: 2.5}},
        )
        self.assert_alike(
            "g (bool[n] x) => (bool[n] y) { y = Not(x) }",
            {"x": np.bool_([])},
            {"x": [True]},
        )

    def test_types_that_numpy_lacks(self):
        for name, dtype in [
            ("bfloat16", ml_dtypes.bfloat16),
            ("float8e5m2", ml_dtypes.float8_e5m2),
            ("int4", ml_dtypes.int4),
        ]:
            session = onnxcc.InferenceSession(
                parse(f"g ({name}[1, 3] x) => (y) {{ y = Transpose(x) }}")
            )
            x = np.array([[-2, 1, 3]], dtype)
            (y,) = session.run(None, {"x": x})
            self.assertEqual((y.dtype, y.tolist()), (x.dtype, [[-2], [1], [3]]))

    def test_errors(self):
        session = onnxcc.InferenceSession(DENSE)
        for kind, words, names, feed in [
            (onnxcc.InvalidArgument, "'i' is missing", None, {"x": FEED["x"]}),
            (onnxcc.InvalidArgument, "no input is named 'j'", None, FEED | {"j": 1}),
            (onnxcc.InvalidArgument, "no output is named 'w'", ["w"], FEED),
            (
                onnxcc.InvalidArgument,
                '"x".*double',
                None,
                FEED | {"x": np.ones((1, 2))},
            ),
            (
                onnxcc.InvalidArgument,
                '"x" has rank 1',
                None,
                FEED | {"x": [1, 2]},
            ),
            (onnxcc.InvalidArgument, "'x' is not a tensor", None, FEED | {"x": "text"}),
            (onnxcc.RunError, "Gather.*9", None, FEED | {"i": [9]}),
        ]:
            self.assertRaisesRegex(kind, words, session.run, names, feed)
        assert_equal(session.run(None, FEED), EXPECTED)
        with self.assertRaisesRegex(
            onnxcc.CompileError, '^model: error: .*"Nope" is not'
        ):
            onnxcc.InferenceSession(parse("g (float x) => (float y) { y = Nope(x) }"))
        self.assertRaisesRegex(
            onnxcc.LoadError, "absent.onnx", onnxcc.InferenceSession, "absent.onnx"
        )
        with self.assertWarnsRegex(UserWarning, "CUDAExecutionProvider"):
            onnxcc.InferenceSession(DENSE, providers=[("CUDAExecutionProvider", {})])

    def test_options(self):
        options = onnxcc.SessionOptions()
        options.graph_optimization_level = onnxcc.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = 1
        options.add_free_dimension_override_by_name("batch", 3)
        session = onnxcc.InferenceSession(DENSE, options, shapes={"i": [2]})
        self.assertEqual(
            [value.shape for value in session.get_outputs()], [[3, 3], [2, 3]]
        )

    def test_binding(self):
        session = onnxcc.InferenceSession(DENSE)
        binding, memory = session.io_binding(), np.zeros(20, np.float32)
        binding.bind_cpu_input("i", FEED["i"])
        binding.bind_input("x", "cpu", 0, np.float32, [3, 2], FEED["x"].ctypes.data)
        binding.bind_ortvalue_output("y", onnxcc.OrtValue.ortvalue_from_numpy(memory))
        binding.bind_output("z")
        session.run_with_iobinding(binding)
        assert_equal(binding.copy_outputs_to_cpu(), EXPECTED)
        assert_equal(memory[:9], EXPECTED[0].ravel())
        for wrong in np.zeros(8, np.float32), np.zeros(9), memory[::2]:
            binding.bind_ortvalue_output("y", onnxcc.OrtValue(wrong))
            self.assertRaises(
                onnxcc.InvalidArgument, session.run_with_iobinding, binding
            )

    def test_other_threads_run_during_a_call(self):
        # The call cannot end before this thread has changed its input.
        session = onnxcc.InferenceSession(
            parse("""g (float[1] x, int64[2] flag) => (int64 n) {
              one = Constant<value = int64 {1}>()
              yes = Constant<value = bool {1}>()
              n = Loop("", yes, one) <body = b (int64 i, bool c, int64 k) => (bool more, int64 next) {
                next = Gather(flag, k)
                more = Equal(next, one)
              }>
            }""")
        )
        flag, done = np.int64([0, 1]), threading.Event()
        session.run_async(None, {"x": [0], "flag": flag}, lambda *_: done.set(), None)
        self.assertFalse(done.wait(0.2))
        flag[1] = 0
        done.wait()

    def test_threads_share_a_session(self):
        session, results = onnxcc.InferenceSession(DENSE), {}

        def work(n):
            results[n] = [
                session.run(["y"], FEED | {"x": n * FEED["x"]})[0] for _ in range(500)
            ]

        threads = [threading.Thread(target=work, args=[n]) for n in range(4)]
        for step in threading.Thread.start, threading.Thread.join:
            [*map(step, threads)]
        for n in range(4):
            assert_allclose(results[n], np.tile(n * EXPECTED[0], (500, 1, 1)))


unittest.main()
