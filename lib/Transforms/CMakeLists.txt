onnxcc_tablegen(Transforms/Passes.td
  .h.inc "-gen-pass-decls -name Transforms")
onnxcc_add_library(OnnxccTransforms
  AxisOrder.cpp
  ChooseLayout.cpp
  FormKernels.cpp
  FuseElementwise.cpp
  HoistBroadcasts.cpp
  HoistSlices.cpp
  QuantizedProducts.cpp
  LowerToUpstream.cpp
  ScaleSubnormals.cpp
  SinkReshapes.cpp
  StoredTensors.cpp
  Fold/FoldConstants.cpp
  Fold/Generic.cpp
  Fold/Movement.cpp
  Fold/Program.cpp
  Fold/Scalars.cpp
  Normalize/Expand.cpp
  Normalize/Inline.cpp
  Normalize/NormalizeLinalg.cpp
  Normalize/SizeChecks.cpp
  Normalize/Structured.cpp

  LINK
  OnnxccModuleDialect
  OnnxccLegalize)
