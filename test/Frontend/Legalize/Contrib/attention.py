# ONNX Runtime's attention operators, with masks and caches.
# RUN: %python %s
import numpy as np

import onnxcc
from harness.beside import Cases
from harness.reference import onnxruntime_session

M = "com.microsoft."

for dynamic in False, True:
    g = Cases(dynamic=dynamic)

    def tokens(length, width, g=g):
        return g.random([2, length, width], free=[0, 1])

    def cache(heads, length, width, g=g):
        return g.random([2, heads, length, width], free=[0, 2])

    x, w, bias = tokens(5, 24), g.constant(g.draw([24, 72]) / 5), g.stored([72])
    padding = g.given([[1, 1, 1, 0, 0], [0, 1, 1, 1, 1]], "int32", [0, 1])
    for mask in (
        padding,
        g.given([3, 5], "int32", [0]),
        g.given([5, 4, 1, 0], "int32"),
        g.given(np.tri(5)[None][[0, 0]], "int32"),
    ):
        g.case(M + "Attention", x, w, bias, mask, num_heads=3)
    g.case(
        M + "Attention",
        x,
        w,
        bias,
        "",
        "",
        g.random([1, 2, 5, 5]),
        num_heads=2,
        qkv_hidden_sizes=[28, 28, 16],
        scale=0.3,
    )
    past = g.random([2, 2, 3, 7, 8], free=[1, 3])
    g.case(
        M + "Attention", x, w, bias, "", past, num_heads=3, unidirectional=1, count=2
    )
    scale = g.constant(0.004, "float32")
    g.case(
        M + "QAttention",
        g.random([2, 5, 24], "uint8", [0, 1]),
        g.stored([24, 72], "int8"),
        bias,
        scale,
        g.constant(g.rng.uniform(0.002, 0.004, 72), "float32"),
        padding,
        g.constant(120, "uint8"),
        num_heads=3,
    )

    g.case(
        M + "MultiHeadAttention",
        tokens(3, 24),
        x,
        tokens(5, 24),
        bias,
        padding,
        num_heads=3,
    )
    g.case(M + "MultiHeadAttention", x, cache(3, 7, 8), cache(3, 7, 8), num_heads=3)
    g.case(
        M + "MultiHeadAttention",
        x,
        tokens(5, 24),
        tokens(5, 24),
        "",
        "",
        "",
        cache(3, 7, 8),
        cache(3, 7, 8),
        num_heads=3,
        unidirectional=1,
        count=3,
    )

    def tables(pairs, g=g):
        angles = g.draw([20, pairs])
        return g.constant(np.cos(angles)), g.constant(np.sin(angles))

    positions = g.given(g.rng.integers(0, 20, [2, 5]), free=[0, 1])
    g.case(M + "RotaryEmbedding", x, positions, *tables(4))
    g.case(
        M + "RotaryEmbedding",
        x,
        g.given([3]),
        *tables(2),
        interleaved=1,
        num_heads=3,
        rotary_embedding_dim=4,
    )
    g.case(M + "RotaryEmbedding", cache(3, 5, 8), positions, *tables(4))

    def attend(length, past, lengths, *more, packed=False, g=g, **attributes):
        inputs = (
            [tokens(length, 128), "", ""]
            if packed
            else [tokens(length, width) for width in (64, 32, 32)]
        )
        # What lies beyond a sequence's end must not be read.
        kept = (
            np.arange(past)[:, None] < np.subtract(lengths, length)[:, None, None, None]
        )
        inputs += [
            g.given(np.where(kept, g.draw([2, 2, past, 16]), np.nan), free=[0, 2])
            if past
            else ""
            for _ in range(2)
        ]
        inputs += [
            g.given(np.subtract(lengths, 1), "int32", [0]),
            g.given(max(lengths), "int32"),
        ]
        g.case(
            M + "GroupQueryAttention",
            *inputs,
            *more,
            num_heads=4,
            kv_num_heads=2,
            count=3,
            **attributes,
        )

    attend(5, 0, [5, 5], *tables(8), do_rotary=1)
    attend(1, 7, [8, 8], *tables(8), do_rotary=1, rotary_interleaved=1, packed=True)
    attend(1, 12, [4, 9], local_window_size=3, softcap=2.0, scale=0.5)
    attend(5, 12, [5, 5], smooth_softmax=1)
    attend(1, 7, [8, 8], "", "", "", g.random([2, 1, 1, 8]), g.stored([4]))
    attend(5, 0, [5, 3], causal=0)
    attend(1, 12, [4, 9], causal=0)
    attend(5, 12, [5, 2], *tables(8), positions, do_rotary=1)
    attend(1, 12, [4, 9], *tables(8), g.given([[7], [2]]), do_rotary=1)
    for hidden in -np.inf, np.finfo("float32").min:
        left = g.given(np.broadcast_to([hidden] * 2 + [0] * 3, [2, 1, 5, 5]), "float32")
        attend(5, 0, [5, 5], "", "", "", left)
    g.check()

# A cache that is bound as both input and output is updated where it is.
g = Cases(dynamic=True)
names = [g.random([1, 1, 16]) for _ in range(3)] + [
    g.random([1, 1, 9, 16], free=[2]) for _ in range(2)
]
names += [g.given([3], "int32"), g.given(4, "int32")]
g.case(M + "GroupQueryAttention", *names, num_heads=1, kv_num_heads=1, count=3)
session = onnxcc.InferenceSession(g.model())
expected, binding = session.run(None, g.feeds), session.io_binding()
# The rows that no sequence has reached are then left as they are.
for present, name in zip(expected[1:], names[3:5], strict=True):
    assert not present[:, :, 4:].any()
    present[:, :, 4:] = g.feeds[name][:, :, 4:]
for name, value in g.feeds.items():
    binding.bind_cpu_input(name, value)
outputs = [value.name for value in session.get_outputs()]
binding.bind_output(outputs[0])
for output, name in zip(outputs[1:], names[3:5], strict=True):
    binding.bind_ortvalue_output(output, onnxcc.OrtValue(g.feeds[name]))
session.run_with_iobinding(binding)
np.testing.assert_equal(
    [binding.get_outputs()[0].numpy(), *map(g.feeds.get, names[3:5])], expected
)

binding.bind_ortvalue_output(outputs[1], onnxcc.OrtValue(g.feeds[names[4]]))
with np.testing.assert_raises_regex(onnxcc.InvalidArgument, "overlaps output"):
    session.run_with_iobinding(binding)
for length in -1, 4, 9:
    with np.testing.assert_raises_regex(onnxcc.RunError, "GroupQueryAttention"):
        session.run(None, g.feeds | {names[5]: [length]})


# Token by token, sequences of two lengths get the same from a cache that is full of
# NaN at first, and from one that slides, as ONNX Runtime gives with room for all.
def make_step(room, **attributes):
    g = Cases(dynamic=True)
    names = [g.random([2, 1, 16]) for _ in range(3)]
    names += [g.given(np.full([2, 1, room, 16], np.nan), "float32") for _ in range(2)]
    names += [g.given([0, 0], "int32"), g.given(1, "int32")]
    attributes |= {"num_heads": 1, "kv_num_heads": 1, "local_window_size": 3}
    g.case(M + "GroupQueryAttention", *names, count=3, **attributes)
    return g.model(), names, [g.feeds[name] for name in names[3:5]]


for room, slides in (12, 0), (3, 1), (5, 1):
    model, names, whole = make_step(12)
    reference = onnxruntime_session(
        model.SerializeToString(), threads=1, optimize=False
    )
    model, _, caches = make_step(room, sliding_window_cache=slides)
    session = onnxcc.InferenceSession(model)
    outputs = [value.name for value in session.get_outputs()]
    for step in range(12):
        new = [g.draw([2, 1, 16]) for _ in range(3)]
        lengths = np.int32([step, max(step - 4, 0)]), np.array(step + 1, "int32")
        feeds = dict(zip(names, [*new, *whole, *lengths], strict=True))
        expected, *whole = reference.run(None, feeds)
        binding = session.io_binding()
        for name, value in zip(names, [*new, *caches, *lengths], strict=True):
            binding.bind_cpu_input(name, value)
        binding.bind_output(outputs[0])
        for output, value in zip(outputs[1:], caches, strict=True):
            binding.bind_ortvalue_output(output, onnxcc.OrtValue(value))
        session.run_with_iobinding(binding)
        actual = binding.get_outputs()[0].numpy()
        np.testing.assert_allclose(actual, expected, atol=1e-5, equal_nan=False)

# The same memory also serves the cache of the standard's TensorScatter.
g = Cases(opset=24)
names = g.random([2, 3, 9, 4]), g.random([2, 3, 2, 4]), g.given([7, 1])
g.case("TensorScatter", *names)
g.check()
session = onnxcc.InferenceSession(g.model())
(expected,), binding = session.run(None, g.feeds), session.io_binding()
for name, value in g.feeds.items():
    binding.bind_cpu_input(name, value)
binding.bind_ortvalue_output(
    session.get_outputs()[0].name, onnxcc.OrtValue(g.feeds[names[0]])
)
session.run_with_iobinding(binding)
np.testing.assert_equal(g.feeds[names[0]], expected)
