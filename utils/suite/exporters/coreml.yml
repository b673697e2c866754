# What converts Core ML models, on top of converters.yml.
dependencies:
  - pip:
      # In later releases of these, the Core ML converter fails.
      - onnx==1.17.0
      - onnxconverter-common==1.13.0
      - onnxmltools==1.13.0
