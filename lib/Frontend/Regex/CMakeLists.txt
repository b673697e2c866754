onnxcc_add_library(OnnxccRegex
  Regex.cpp

  LINK
  OnnxccSupport)
