# What the applications' own environment starts from. PyPI's torch brings CUDA.
name: onnxcc-users
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pytorch 2.13.* cpu*
