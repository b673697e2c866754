# ONNX Runtime's options and names, beside its own.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import json
import pickle
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.testing import assert_equal

import onnxcc

onnxruntime.set_default_logger_severity(4)
MODEL = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
    g (float[batch, 2] x) => (float[batch, 2] y) { [product] y = MatMul(x, w) }""")
MODEL.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(2, dtype="f"), "w"))
MODEL.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
WHOLE = MODEL.SerializeToString()
onnx.save(MODEL, "m.onnx", save_as_external_data=True, location="w", size_threshold=0)
BARE = Path("m.onnx").read_bytes()
FEED = {"x": np.float32([[1, 2]] * 3)}
WEIGHTS = np.float32([[1, 2], [3, 4]])


class OptionsTest(unittest.TestCase):
    def assert_alike(self, model, change, expected):
        results = []
        for module in onnxcc, onnxruntime:
            options = module.SessionOptions()
            weights = module.OrtValue.ortvalue_from_numpy(WEIGHTS)
            change(options, weights)
            session = module.InferenceSession(model, options, unheard_of=1)
            results.append(session.get_inputs()[0].shape)
            assert_equal(session.run(None, FEED)[0], expected)
        self.assertEqual(*results)

    def test_given_weights(self):
        data = WEIGHTS.tobytes()
        for model, change in [
            (WHOLE, lambda options, w: options.add_initializer("w", w)),
            (BARE, lambda options, w: options.add_external_initializers(["w"], [w])),
            (
                BARE,
                lambda options, _: (
                    options.add_external_initializers_from_files_in_memory(
                        ["w"], [data], [len(data)]
                    )
                ),
            ),
        ]:
            self.assert_alike(model, change, FEED["x"] @ WEIGHTS)

    def test_given_weights_are_part_of_the_key(self):
        for factor in 2, 3:
            options = onnxcc.SessionOptions()
            options.add_initializer("w", onnxcc.OrtValue(factor * WEIGHTS))
            session = pickle.loads(
                pickle.dumps(onnxcc.InferenceSession(WHOLE, options))
            )
            assert_equal(session.run(None, FEED)[0], FEED["x"] @ WEIGHTS * factor)
        options.add_initializer("w", onnxcc.OrtValue(WEIGHTS[0]))
        with self.assertRaisesRegex(onnxcc.CompileError, '"w" has another type or'):
            onnxcc.InferenceSession(WHOLE, options)

    def test_sizes(self):
        for change in (
            lambda o, _: o.add_free_dimension_override_by_name("batch", 3),
            lambda o, _: o.add_free_dimension_override_by_name("absent", 5),
            lambda o, _: o.add_free_dimension_override_by_denotation("data_batch", 3),
        ):
            self.assert_alike(WHOLE, change, FEED["x"])

    def test_profiling(self):
        for module in onnxcc, onnxruntime:
            options = module.SessionOptions()
            options.enable_profiling, options.profile_file_prefix = True, "trace"
            session = module.InferenceSession(WHOLE, options)
            for _ in range(3):
                session.run(None, FEED)
            self.assertGreater(session.get_profiling_start_time_ns(), 0)
            events = json.loads(Path(session.end_profiling()).read_text())
            names = [event["name"] for event in events if event["ph"] == "X"]
            self.assertEqual(names.count("model_run"), 3)
            operators = {
                e["args"]["op_name"]
                for e in events
                if e["name"] == "product_kernel_time"
            }
            self.assertEqual(operators, {"MatMul"})

    def test_the_optimized_model(self):
        options = onnxcc.SessionOptions()
        options.optimized_model_filepath = "optimized.onnx"
        onnxcc.InferenceSession(WHOLE, options)
        session = onnxruntime.InferenceSession("optimized.onnx")
        assert_equal(session.run(None, FEED)[0], FEED["x"])
        self.assertRaises(
            onnxcc.Unsupported, onnxcc.InferenceSession, "m.onnx", options
        )

    def test_set_seed(self):
        model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
            g () => (y) { y = RandomUniform<shape = [4]>() }""")

        def draw(seed):
            onnxcc.set_seed(seed)
            session = onnxcc.InferenceSession(model)
            return [session.run(None, {})[0].tobytes() for _ in range(2)]

        self.assertEqual(draw(0), draw(0))
        self.assertEqual(len({*draw(0), *draw(1)}), 4)

    def test_dlpack(self):
        value = onnxcc.OrtValue.from_dlpack(WEIGHTS.__dlpack__())
        self.assertTrue(np.shares_memory(np.from_dlpack(value), WEIGHTS))
        self.assertEqual(value.tensor_size_in_bytes(), 16)

    def test_every_public_name_is_there(self):
        def list_public(thing):
            return {
                name
                for name in {*dir(thing), *getattr(thing, "__members__", ())}
                if not name.startswith("_")
            }

        # These are of its package, and not of its interface.
        own = {"capi", "contextlib", "import_capi_exception", "onnxruntime_validation"}
        own |= {"cuda_version", "package_name", "version"}
        session = onnxcc.InferenceSession(WHOLE)
        samples = {"NodeArg": session.get_inputs()[0]}
        samples["ModelMetadata"] = session.get_modelmeta()
        for name in list_public(onnxruntime) - own:
            ours, theirs = getattr(onnxcc, name), getattr(onnxruntime, name)
            if type(ours).__name__ == "Missing":
                self.assertRaisesRegex(onnxcc.Unsupported, name, ours)
            elif isinstance(theirs, type) and name != "SessionIOBinding":
                missing = list_public(theirs) - list_public(samples.get(name, ours))
                enumerated = (
                    {"name", "value"} if hasattr(theirs, "__members__") else set()
                )
                self.assertEqual(missing - enumerated, set(), name)
        self.assertEqual(onnxcc.get_version_string(), onnxruntime.__version__)


unittest.main()
