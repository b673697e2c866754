"""Every element type, from raw bytes and from its typed field."""

# RUN: %python %s %t.onnx
# RUN: onnx-translate %t.onnx --emit=import -o - | onnx-opt | FileCheck %s

import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

tensors = []


def add(type_name, values):
    code = getattr(TensorProto, type_name)
    array = np.array(values).astype(helper.tensor_dtype_to_np_dtype(code))
    tensors.append(numpy_helper.from_array(array))
    tensors.append(helper.make_tensor("", code, array.shape, array))


# CHECK-COUNT-2: dense<[-2, 0, 1]> : tensor<3xi2>
add("INT2", [-2, 0, 1])
# CHECK-COUNT-2: dense<[-2, 0, 1]> : tensor<3xi4>
add("INT4", [-2, 0, 1])
# CHECK-COUNT-2: dense<[-2, 0, 1]> : tensor<3xi8>
add("INT8", [-2, 0, 1])
# CHECK-COUNT-2: dense<[-2, 0, 1]> : tensor<3xi16>
add("INT16", [-2, 0, 1])
# CHECK-COUNT-2: dense<[-2, 0, 1]> : tensor<3xi32>
add("INT32", [-2, 0, 1])
# CHECK-COUNT-2: dense<[-2, 0, 1]> : tensor<3xi64>
add("INT64", [-2, 0, 1])
# CHECK-COUNT-2: dense<[3, 0, 1]> : tensor<3xui2>
add("UINT2", [2**2 - 1, 0, 1])
# CHECK-COUNT-2: dense<[15, 0, 1]> : tensor<3xui4>
add("UINT4", [2**4 - 1, 0, 1])
# CHECK-COUNT-2: dense<[255, 0, 1]> : tensor<3xui8>
add("UINT8", [2**8 - 1, 0, 1])
# CHECK-COUNT-2: dense<[65535, 0, 1]> : tensor<3xui16>
add("UINT16", [2**16 - 1, 0, 1])
# CHECK-COUNT-2: dense<[4294967295, 0, 1]> : tensor<3xui32>
add("UINT32", [2**32 - 1, 0, 1])
# CHECK-COUNT-2: dense<[18446744073709551615, 0, 1]> : tensor<3xui64>
add("UINT64", np.array([2**64 - 1, 0, 1], np.uint64))
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf32>
add("FLOAT", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf64>
add("DOUBLE", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf16>
add("FLOAT16", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xbf16>
add("BFLOAT16", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf8E4M3FN>
add("FLOAT8E4M3FN", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf8E4M3FNUZ>
add("FLOAT8E4M3FNUZ", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf8E5M2>
add("FLOAT8E5M2", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf8E5M2FNUZ>
add("FLOAT8E5M2FNUZ", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf4E2M1FN>
add("FLOAT4E2M1", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[5.000000e-01, 1.000000e+00, 4.000000e+00]> : tensor<3xf8E8M0FNU>
add("FLOAT8E8M0", [0.5, 1, 4])
# CHECK-COUNT-2: dense<[true, false, true]> : tensor<3xi1>
add("BOOL", [1, 0, 1])
# CHECK-COUNT-2: dense<["a", "", "b"]> : tensor<3x!onnx.string>
add("STRING", ["a", "", "b"])
# CHECK-COUNT-2: dense<(1.000000e+00,2.000000e+00)> : tensor<1xcomplex<f32>>
add("COMPLEX64", [1 + 2j])
# CHECK-COUNT-2: dense<(1.000000e+00,2.000000e+00)> : tensor<1xcomplex<f64>>
add("COMPLEX128", [1 + 2j])
# CHECK-COUNT-2: dense<> : tensor<0xf32>
add("FLOAT", [])

# A blob has one byte for each element, and a bool is 0 or 1.
# CHECK: dense_resource<[[BOOLS:.*]]> : tensor<66xi1>
tensors.append(helper.make_tensor("", TensorProto.BOOL, [66], b"\xff\0" * 33, True))
# CHECK: dense_resource<[[NIBBLES:.*]]> : tensor<66xi4>
tensors.append(helper.make_tensor("", TensorProto.INT4, [66], b"\xe1" * 33, True))

for index, tensor in enumerate(tensors):
    tensor.name = f"w{index}"

# CHECK-COUNT-2: dense<{{\[}}[0, 7, 0], [0, 0, 9]]> : tensor<2x3xi32>
sparse = [
    helper.make_sparse_tensor(
        numpy_helper.from_array(np.array([7, 9], np.int32), name),
        numpy_helper.from_array(np.array(indices)),
        [2, 3],
    )
    for name, indices in [("linear", [1, 5]), ("coordinates", [[0, 1], [1, 2]])]
]

# CHECK: [[BOOLS]]: "0x{{[0-9]+00000(0100)+}}"
# CHECK: [[NIBBLES]]: "0x{{[0-9]+00000(010E)+}}"

output = helper.make_empty_tensor_value_info("w0")
graph = helper.make_graph([], "g", [], [output], tensors, sparse_initializer=sparse)
onnx.save(helper.make_model(graph), sys.argv[1])
