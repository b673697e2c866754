# What exports the benchmark models and trains the demo's. `utils/dev` installs
# it when first needed; building and testing never need it.
name: onnxcc-export
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch 2.13.* cpu*
  - torchvision 0.28.* cpu*
  - transformers=5
  - onnx=1.22
  - scikit-learn
