# What ONNX Runtime's quantizer and optimizer need beyond ../environment.yml.
dependencies:
  - pip:
      - onnxruntime==1.32.0
      - flatbuffers==26.12.11
      - onnx-ir==1.2.0
