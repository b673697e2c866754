onnxcc_tablegen(Frontend/Legalize/Passes.td
  .h.inc "-gen-pass-decls -name Legalize")

file(STRINGS Families.def families REGEX "^ONNXCC_FAMILY")
list(TRANSFORM families REPLACE
  "^ONNXCC_FAMILY\\((.*), (.*)\\)$" "\\1/\\2.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Families.def)
foreach(family ${ONNX_REWRITTEN_FAMILIES})
  list(APPEND families Standard/${family}.cpp)
endforeach()

onnxcc_add_library(OnnxccLegalize
  Complex.cpp
  Expr.cpp
  Forks.cpp
  General.cpp
  InputRanks.cpp
  Legalizer.cpp
  Matrices.cpp
  Node.cpp
  Operators.cpp
  Passes.cpp
  Rewrite.cpp
  Rounding.cpp
  ScalarInputs.cpp
  Schema.cpp
  Ties.cpp
  Unsupported.cpp
  Window.cpp
  Contrib/Advice.cpp
  Contrib/Contrib.cpp
  XLA/Payload/Bytecode.cpp
  XLA/Payload/Encoding.cpp
  XLA/Payload/Functions.cpp
  XLA/Payload/Payload.cpp
  XLA/Payload/Properties.cpp
  XLA/ScalarBody.cpp
  XLA/XLA.cpp
  ${families}

  LINK
  OnnxccImport
  OnnxccShapes)
