onnxcc_tablegen(Legalize/Passes.td .h.inc "-gen-pass-decls -name Legalize")

file(STRINGS Families.def families REGEX "^ONNXCC_FAMILY")
list(TRANSFORM families REPLACE "^ONNXCC_FAMILY\\((.*)\\)$" "Families/\\1.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Families.def)

onnxcc_add_library(OnnxccLegalize
  Expr.cpp
  Legalizer.cpp
  Node.cpp
  Operators.cpp
  Passes.cpp
  Rounding.cpp
  ScalarBody.cpp
  Schema.cpp
  Unsupported.cpp
  Vendor.cpp
  Window.cpp
  Xla.cpp
  ${families}

  LINK
  OnnxccImport
  OnnxccShapes)
