# The oldest Python whose stable interface the wheel can use.
name: onnxcc-wheel
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
