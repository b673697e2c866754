onnxcc_tablegen(Dialect/Core/Core.td
  Dialect.h.inc "-gen-dialect-decls -dialect=core"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=core"
  Ops.h.inc -gen-op-decls
  Ops.cpp.inc -gen-op-defs)
onnxcc_add_library(OnnxccCoreDialect Core.cpp)
