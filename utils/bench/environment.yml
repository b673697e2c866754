# The runtimes that `utils/dev bench` compares with. It installs them when first
# needed; building and testing never do.
name: onnxcc-peers
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - numpy
  - onnx=1.22
  - sympy
  - pip:
      - onnxruntime==1.32.0
      - flatbuffers==26.12.11
      - openvino==2026.5.1
      - iree-base-compiler==3.14.0
      - iree-base-runtime==3.14.0
