# The package that holds the files.
dependencies:
  - pip:
      - silero-vad==6.2.0
