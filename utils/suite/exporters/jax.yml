# The newest JAX, which needs a newer Python than the toolchain's.
name: onnxcc-jax
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  - protobuf
  - typing_extensions
  - opt_einsum
  - scipy
  - pip:
      - flatbuffers==26.12.11
      - jax==0.12.2
      - jaxlib==0.12.2
      - ml_dtypes==0.7.0
      - onnx==1.22.0
