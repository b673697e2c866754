onnxcc_add_tool(onnx-opt onnx-opt.cpp LINK OnnxccDriver)
