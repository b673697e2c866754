onnxcc_tablegen(Dialect/ONNX/ONNX.td
  Dialect.h.inc "-gen-dialect-decls -dialect=onnx"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=onnx"
  Types.h.inc "-gen-typedef-decls -typedefs-dialect=onnx"
  Types.cpp.inc "-gen-typedef-defs -typedefs-dialect=onnx"
  Ops.h.inc -gen-op-decls
  Ops.cpp.inc -gen-op-defs)

include(Ops/Families.cmake)
foreach(family ${ONNX_OP_FAMILIES})
  onnxcc_tablegen(Dialect/ONNX/Ops/${family}.td
    .h.inc -gen-op-decls .cpp.inc -gen-op-defs)
  list(APPEND families Ops/${family}.cpp)
endforeach()

onnxcc_add_library(OnnxccONNXDialect
  Constraints.cpp
  Effects.cpp
  ElementTypes.cpp
  Folders.cpp
  ONNX.cpp
  Verifiers.cpp
  ${families}

  LINK
  OnnxccSupport)
