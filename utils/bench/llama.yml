# llama.cpp, on top of ../suite/environment.yml. It is built here, for this CPU:
# the packaged builds leave out its vector instructions.
dependencies:
  - pip:
      - --no-binary=llama-cpp-python
      - --config-settings=cmake.define.LLAVA_BUILD=OFF
      - diskcache==5.6.4
      - gguf==0.19.0
      - llama-cpp-python==0.3.38
