onnxcc_tablegen(Dialect/Runtime/Runtime.td
  Dialect.h.inc "-gen-dialect-decls -dialect=runtime"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=runtime"
  Ops.h.inc -gen-op-decls
  Ops.cpp.inc -gen-op-defs)
onnxcc_add_library(OnnxccRuntimeDialect
  Runtime.cpp)
