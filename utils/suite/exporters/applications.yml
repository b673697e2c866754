# The packages that hold the files.
dependencies:
  - pip:
      - basic-pitch==0.4.0
      - ddddocr==1.6.1
      - magika==1.0.3
      - rapidocr==3.10.0
      - silero-vad==6.3
