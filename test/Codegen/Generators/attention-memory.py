# In these spellings of attention, neither its scores nor a computed mask are stored.
# REQUIRES: python-package
# RUN: %python %s
import numpy as np
import onnx

import onnxcc

LENGTH = 8192
rng = np.random.default_rng(0)
rows = rng.choice(LENGTH, 40)
i, j = rows[:, None], np.arange(LENGTH)


def open_session(nodes, width, shape="b, n"):
    """Its limit is one byte for each of a head's scores."""
    matrix = f"float[{shape}, {width}]"
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 25, "com.microsoft": 1]>
        g ({matrix} q, {matrix} k, {matrix} v, int32[{shape}] keeps) => ({matrix} y)
        <float low = {{-1e30}},
         int64 one = {{1}}, int64[2] middle = {{1, 2}}>
        {{ {nodes} }}""")
    options = onnxcc.SessionOptions()
    options.intra_op_num_threads = 2
    options.add_session_config_entry("onnxcc.memory_limit", str(LENGTH**2))
    return onnxcc.InferenceSession(model.SerializeToString(), options)


def check(nodes, sees=True, width=16, shape="b, n"):
    session = open_session(nodes, width, shape)
    q, k, v = np.float32(rng.normal(size=(3, 1, LENGTH, width)))
    feeds = {"q": q, "k": k, "v": v, "keeps": np.int32([j < 3000])}
    scores = np.where(sees, np.float64(q[0, rows]) @ k[0].T, -np.inf)
    powers = np.exp(scores - scores.max(1, keepdims=True))
    expected = powers / powers.sum(1, keepdims=True) @ v[0]
    found = session.run(None, feeds)[0]
    np.testing.assert_allclose(found[0, rows], expected, atol=2e-4, err_msg=nodes)
    return session, feeds


SCORES = "kt = Transpose<perm = [0, 2, 1]>(k) s = MatMul(q, kt)"
for shape in "b, n", f"1, {LENGTH}":
    check(f"{SCORES} p = Softmax(s) y = MatMul(p, v)", width=256, shape=shape)
    # The values come first, as in networks on images.
    check(
        f"""{SCORES} p = Softmax(s) pt = Transpose<perm = [0, 2, 1]>(p)
        vt = Transpose<perm = [0, 2, 1]>(v) yt = MatMul(vt, pt)
        y = Transpose<perm = [0, 2, 1]>(yt)""",
        shape=shape,
    )
    # So do the keys.
    check(
        """s = Einsum<equation = "bjc,bic->bji">(k, q) p = Softmax<axis = 1>(s)
        y = Einsum<equation = "bji,bjc->bic">(p, v)""",
        shape=shape,
    )

    CAUSAL = "Attention<q_num_heads = 1, kv_num_heads = 1, scale = 1.0, is_causal = 1"
    check(f"y = {CAUSAL}>(q, k, v)", j <= i, shape=shape)
    check(
        f"y = {CAUSAL}, left_window_size = 70>(q, k, v)",
        (j <= i) & (j >= i - 70),
        shape=shape,
    )
    check(
        f"""isKept = Cast<to = 9>(keeps) mask = Unsqueeze(isKept, middle)
        y = {CAUSAL}>(q, k, v, mask)""",
        (j <= i) & (j < 3000),
        shape=shape,
    )
    check(
        """y = com.microsoft.MultiHeadAttention<num_heads = 1, scale = 1.0,
        unidirectional = 1>(q, k, v, "", keeps)""",
        (j <= i) & (j < 3000),
        shape=shape,
    )

session, feeds = check(
    f"""{SCORES} n = Shape<start = 1, end = 2>(q) square = Concat<axis = 0>(n, n)
    full = Expand(low, square) mask = Trilu(full, one) masked = Add(s, mask)
    p = Softmax(masked) y = MatMul(p, v)""",
    j <= i,
)
# Nothing that was found about the last call's keys or values still holds.
for name in "k", "v":
    session.run(None, feeds)
    spoiled = feeds[name].copy()
    spoiled[0, -1] = np.nan
    assert np.isnan(session.run(None, feeds | {name: spoiled})[0]).all()
