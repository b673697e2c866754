# What PyTorch's newer exporter needs beyond ../environment.yml.
dependencies:
  - pip:
      # conda-forge's onnxscript is too old for this PyTorch.
      - onnx-ir==1.2.0
      - onnxscript==0.7.2
