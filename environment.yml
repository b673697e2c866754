# The toolchain. `utils/dev` installs it; any conda tool can too.
name: onnxcc
channels:
  - conda-forge
dependencies:
  - mlir=21.1.8
  - llvmdev=21.1.8
  - lld=21.1.8
  - clangxx=21.1.8
  - clang-tools=21.1.8
  - clangdev=21.1.8
  - libprotobuf
  # For its headers, whose C API we implement.
  - onnxruntime-cpp ==1.24.2 *cpu*
  - python=3.11
  - pip
  # What the package onnx needs.
  - ml_dtypes
  - numpy
  - protobuf
  - typing_extensions
  - wheel
  - lit
  - cmake
  - ninja
  - ccache
  - zlib
  - zstd
  - libxml2-devel
  - ruff=0.16
  - mypy=2.3
  - sysroot_linux-64=2.34
  # For the example of batch inference.
  - distributed
  - pip:
      # These are installed without their dependencies, so that pip replaces no
      # conda package. libonnx is built from the sources in the first.
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - flatbuffers==26.12.11
      - nanobind==3.1.0
      # The tests export StableHLO payloads with JAX, and compare with it.
      - jax==0.10.2
      - jaxlib==0.10.2
      - opt_einsum==3.4.0
      - scipy==1.17.1
