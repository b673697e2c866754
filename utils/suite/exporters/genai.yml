# The model builder of onnxruntime-genai, beyond ../environment.yml.
dependencies:
  - pip:
      - flatbuffers==26.12.11
      - onnx-ir==1.2.0
      - onnxruntime==1.32.0
      - onnxruntime-genai==0.18.0
