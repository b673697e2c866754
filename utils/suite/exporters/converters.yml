# What converts models from Keras, Core ML and scikit-learn. `utils/dev` installs
# it when first needed; building and testing never need it.
name: onnxcc-converters
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - coremltools==9.0
      - keras==3.16.0
      - onnx==1.22.0
      - scikit-learn==1.9.1
      - skl2onnx==1.20.0
      - tensorflow-cpu==2.22.0
      - tf2onnx==1.17.0
      # What those import, since pip installs no dependencies here.
      - absl-py==2.5.1
      - astunparse==1.6.3
      - attrs==26.1.0
      - cattrs==26.2.1
      - certifi==2026.10.19.post1
      - charset-normalizer==3.5.3
      - cloudpickle==3.1.3
      - flatbuffers==26.12.11
      - gast==0.7.0
      - google-pasta==0.2.0
      - grpcio==1.86.1
      - h5py==3.14.0
      - idna==3.22
      - joblib==1.6.0
      - markdown-it-py==4.4.0
      - mdurl==0.1.2
      - ml_dtypes==0.7.0
      - mpmath==1.3.0
      - namex==0.1.0
      - narwhals==2.31.0
      - numpy==2.4.6
      - opt_einsum==3.4.0
      - optree==0.20.0
      - packaging==26.4
      - protobuf==7.37.1
      - pyaml==26.7.0
      - pygments==2.21.1
      - pyyaml==6.0.5
      - requests==2.34.2
      - rich==15.0.0
      - scipy==1.17.1
      - six==1.17.0
      - sympy==1.14.0
      - termcolor==3.4.0
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - typing_extensions==4.16.0
      - urllib3==2.8.1
      - wrapt==2.5.2
