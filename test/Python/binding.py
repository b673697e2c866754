# What OrtValue and IOBinding share, copy and refuse, beside ONNX Runtime's.
# RUN: %python %s
import unittest

import numpy as np
import onnx
import onnxruntime
from numpy.testing import assert_equal

import onnxcc

MODEL = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
    g (float[n, m] x) => (float[n, m] y, float[n, m] z, float[2, 3] fixed)
      <float[2, 3] w = {1, 2, 3, 4, 5, 6}> {
      y = Neg(x)
      z = Abs(x)
      total = ReduceSum(x)
      fixed = Add(w, total)
    }""").SerializeToString()
SESSIONS = {module: module.InferenceSession(MODEL) for module in (onnxcc, onnxruntime)}
X = np.arange(6, dtype=np.float32).reshape(2, 3)
onnxruntime.set_default_logger_severity(4)


def alike(scenario):
    """A test that `scenario` gives the same in both."""

    def test(self):
        results = []
        for module, session in SESSIONS.items():
            binding = session.io_binding()
            binding.bind_cpu_input("x", X)
            results.append(
                scenario(self, module.OrtValue.ortvalue_from_numpy, session, binding)
            )
        assert_equal(*results)

    return test


def fails(function, *arguments):
    try:
        function(*arguments)
    except RuntimeError:
        return True
    return False


def run_into(x, **memory):
    session = SESSIONS[onnxcc]
    binding = session.io_binding()
    binding.bind_cpu_input("x", x)
    for name, array in memory.items():
        binding.bind_ortvalue_output(name, onnxcc.OrtValue.ortvalue_from_numpy(array))
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


class AlikeTest(unittest.TestCase):
    @alike
    def test_a_value_is_an_array(self, wrap, session, binding):
        value = wrap(X)
        arrays = [np.asarray(value), np.array(value), np.from_dlpack(value)]
        arrays += [np.asarray(value, np.int8), type(value).from_dlpack(X).numpy()]
        return [(a.dtype, a, np.shares_memory(a, X)) for a in arrays]

    @alike
    def test_a_held_output_follows_until_it_is_bound_again(
        self, wrap, session, binding
    ):
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        held, copied = binding.get_outputs()[0], binding.copy_outputs_to_cpu()
        array, seen = held.numpy(), []
        for factor in 2, 3:
            binding.bind_cpu_input("x", factor * X)
            session.run_with_iobinding(binding)
            seen += [held.numpy().copy(), array.copy(), binding.copy_outputs_to_cpu()]
            binding.bind_output("y")
        return seen, copied

    @alike
    def test_a_held_output_as_the_input(self, wrap, session, binding):
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        binding.bind_ortvalue_input("x", binding.get_outputs()[0])
        seen = []
        for _ in range(2):
            session.run_with_iobinding(binding)
            seen.append(binding.copy_outputs_to_cpu())
        return seen

    @alike
    def test_outputs_are_what_is_bound(self, wrap, session, binding):
        binding.bind_output("y")
        before = binding.get_outputs()[0].has_value()
        session.run_with_iobinding(binding)
        binding.bind_ortvalue_output("y", wrap(9 * X))
        return before, binding.copy_outputs_to_cpu()

    @alike
    def test_inputs_that_change_after_binding(self, wrap, session, binding):
        seen = []
        for x in X.copy(), np.asfortranarray(X):
            binding.bind_cpu_input("x", x)
            binding.bind_output("y")
            x[0, 0], x.dtype = 50, np.int32
            session.run_with_iobinding(binding)
            seen.append(binding.copy_outputs_to_cpu())
        return seen

    @alike
    def test_descriptions_are_copies(self, wrap, session, binding):
        value, declared = wrap(X), session.get_inputs()[0]
        declared.shape[0] = value.shape()[0] = 7
        value.numpy().shape = (6,)
        session.get_outputs()[0].shape.clear()
        session.get_modelmeta().custom_metadata_map["a"] = "b"
        return (
            str(declared),
            session.get_outputs()[0].shape,
            value.shape(),
            session.get_modelmeta().custom_metadata_map,
        )

    @alike
    def test_update_inplace(self, wrap, session, binding):
        seen = []
        for data in X[0], X[:1, :1], X.ravel(), X.T, np.asfortranarray(X), wrap(X):
            memory = np.zeros_like(X)
            seen += [fails(wrap(memory).update_inplace, data), memory]
        return seen

    @alike
    def test_rows_that_would_be_misaligned(self, wrap, session, binding):
        seen = []
        for name in "y", "fixed":
            for shape in (2, 3), (3, 2), (2, 4), (1, 6), (2, 3, 2), (5,):
                binding.clear_binding_outputs()
                binding.bind_ortvalue_output(name, wrap(np.zeros(shape, np.float32)))
                seen.append(fails(session.run_with_iobinding, binding))
        return seen

    @alike
    def test_terminate(self, wrap, session, binding):
        module = next(m for m in SESSIONS if SESSIONS[m] is session)
        options = module.RunOptions()
        options.terminate = True
        binding.bind_output("y")
        return fails(session.run_with_iobinding, binding, options)


class OwnTest(unittest.TestCase):
    """Where ONNX Runtime refuses more, or gives garbage."""

    def assert_refused(self, words, function, *arguments, **keywords):
        with self.assertRaisesRegex(onnxcc.InvalidArgument, words):
            function(*arguments, **keywords)

    def test_more_memory_than_is_needed(self):
        for x, shape in (X, (5, 3)), (X, (9,)), (X, (1, 2, 3)), (X[:1], (4, 8)):
            assert_equal(run_into(x, y=np.zeros(shape, np.float32)), [-x])
        column, memory = X[:, :1], np.zeros((2, 8), np.float32)
        self.assert_refused(r"\[2, 1\].*\[2, 8\]", run_into, column, y=memory)

    def test_a_held_output_whose_shape_changes(self):
        session = SESSIONS[onnxcc]
        binding, held = session.io_binding(), []
        binding.bind_output("y")
        for x in X, X.T:
            binding.bind_cpu_input("x", x)
            session.run_with_iobinding(binding)
            held += binding.get_outputs()
        assert_equal([value.numpy() for value in held], [-X, -X.T])

    def test_overlap(self):
        memory = np.zeros(12, np.float32)
        assert_equal(run_into(X, y=memory, z=memory[6:]), [-X, X])
        self.assert_refused("overlaps output", run_into, X, y=memory, z=memory[5:])

    def test_one_buffer_as_input_and_output(self):
        memory = X.copy()
        y, fixed = run_into(memory, y=memory, fixed=np.zeros_like(X))
        assert_equal([memory, y, fixed], [-X, -X, X + 1 + X.sum()])

    def test_types_and_byte_order(self):
        value = onnxcc.OrtValue.ortvalue_from_numpy(X.astype(">f4"))
        self.assertEqual(value.data_type(), "tensor(float)")
        assert_equal(value.numpy(), X)
        value.update_inplace((2 * X).astype(">f4"))
        assert_equal(value.numpy(), 2 * X)
        self.assert_refused("int32", value.update_inplace, X.astype(np.int32))

    def test_read_only_memory(self):
        frozen = np.frombuffer(bytes(24), np.float32)
        self.assert_refused("writable", run_into, X, y=frozen)
        value = onnxcc.OrtValue.ortvalue_from_numpy(frozen)
        self.assert_refused("read-only", value.update_inplace, X)

    def test_pointers(self):
        bind, address = SESSIONS[onnxcc].io_binding().bind_output, X.ctypes.data
        self.assert_refused("buffer_ptr 0", bind, "y", "cpu", 0, np.float32, [2], 0)
        packed = onnx.TensorProto.INT4
        self.assert_refused("int4", bind, "y", "cpu", 0, packed, [2], address)

    def test_a_list_does_not_wrap_around(self):
        session = onnxcc.InferenceSession(
            onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
              g (uint8[1, 1] x) => (y) { y = Identity(x) }""")
        )
        assert_equal(session.run(None, {"x": [np.int64([255])]}), [[[255]]])
        for row in [256], np.int64([256]), np.int8([-1]):
            self.assert_refused("'x' is not", session.run, None, {"x": [row]})


unittest.main()
