# Optimum's exporter, which needs an older transformers than ../environment.yml.
dependencies:
  - pip:
      - charset-normalizer==3.5.3
      - flatbuffers==26.12.11
      - huggingface_hub==0.36.2
      - onnxruntime==1.32.0
      - optimum==2.1.0
      - optimum-onnx==0.1.0
      - requests==2.34.2
      - tokenizers==0.22.2
      - transformers==4.57.6
      - urllib3==2.8.1
