// A program on ONNX Runtime's header, which is linked with its library.
// REQUIRES: ort-api, python-package
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: cp %S/Inputs/* %root/test/Runtime/Inputs/spin.onnxtxt .
// RUN: %python serialize.py values spin
// RUN: %cxx -pthread -I%ort-prefix/include %s -lonnxruntime \
// RUN:   -Wl,--enable-new-dtags -o program
// RUN: ./program theirs
// RUN: export ONNXCC_CACHE=%t
// RUN: env LD_PRELOAD=%build/ort/libonnxruntime.so ./program ours
//
// The Python package finds what it has compiled.
// RUN: ls compiled/*/*/model.so > before
// RUN: %python -m onnxcc precompile spin.onnx
// RUN: ls compiled/*/*/model.so | cmp before -
//
// A copy in the other's place, with no compiler on the PATH.
// RUN: rm -r compiled && %python -m onnxcc onnxruntime-library > path
// RUN: sh -c 'mkdir copy && cp "$(cat path)" copy/libonnxruntime.so.1'
// RUN: env LD_LIBRARY_PATH=copy PATH=/absent %t/program ours

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <cassert>
#include <chrono>
#include <fstream>
#include <thread>

using Floats = std::vector<float>;
using Shape = std::vector<int64_t>;

static Ort::MemoryInfo getCPU() {
  return Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
}

template <typename T>
static Ort::Value wrap(std::vector<T> &data, const Shape &shape) {
  return Ort::Value::CreateTensor(getCPU(), data.data(), data.size(),
                                  shape.data(), shape.size());
}

template <typename T = float>
static std::vector<T> read(const Ort::Value &value) {
  const T *data = value.GetTensorData<T>();
  return {data, data + value.GetTensorTypeAndShapeInfo().GetElementCount()};
}

template <typename Function>
static bool failsWith(const char *words, Function function) {
  try {
    function();
  } catch (const Ort::Exception &exception) {
    return std::string(exception.what()).find(words) != std::string::npos;
  }
  return false;
}

static Ort::Value runSpin(Ort::Session &session, int64_t rows, int64_t steps,
                          const char *output,
                          const Ort::RunOptions &options = Ort::RunOptions()) {
  Floats x(rows * 64, 1);
  Shape count = {steps};
  const char *names[] = {"x", "steps"};
  Ort::Value inputs[] = {wrap(x, {rows, 64}), wrap(count, {})};
  return std::move(session.Run(options, names, inputs, 2, &output, 1)[0]);
}

static void testDescription(Ort::Session &session) {
  assert(session.GetInputNames() ==
         std::vector<std::string>({"words", "rows", "scores"}));
  assert(session.GetOverridableInitializerNames().at(0) == "bias");
  Ort::TypeInfo scores = session.GetInputTypeInfo(2);
  assert(scores.GetTensorTypeAndShapeInfo().GetShape() == Shape({-1, 2}));
  assert(scores.GetTensorTypeAndShapeInfo().GetSymbolicDimensions()[0] ==
         std::string("m"));
  Ort::TypeInfo maps = session.GetOutputTypeInfo(2);
  Ort::TypeInfo map = maps.GetSequenceTypeInfo().GetSequenceElementType();
  assert(map.GetMapTypeInfo().GetMapKeyType() ==
         ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64);

  Ort::AllocatorWithDefaultOptions allocator;
  Ort::ModelMetadata metadata = session.GetModelMetadata();
  assert(metadata.GetProducerNameAllocated(allocator).get() ==
         std::string("tester"));
  assert(metadata.LookupCustomMetadataMapAllocated("rate", allocator).get() ==
         std::string("16000"));
  assert(!metadata.LookupCustomMetadataMapAllocated("absent", allocator));
  assert(metadata.GetCustomMetadataMapKeysAllocated(allocator).size() == 1);
}

static void testValues(Ort::Session &session) {
  Ort::AllocatorWithDefaultOptions allocator;
  int64_t two = 2;
  const char *words[] = {"a", "\u00e4b"};
  Floats row = {1, 2}, scores = {3, 4}, bias = {5, 6};
  std::vector<Ort::Value> rows, inputs;
  rows.push_back(wrap(row, {2}));
  inputs.push_back(Ort::Value::CreateTensor(
      allocator, &two, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING));
  inputs[0].FillStringTensor(words, 2);
  inputs.push_back(Ort::Value::CreateSequence(rows));
  inputs.push_back(wrap(scores, {1, 2}));
  inputs.push_back(wrap(bias, {2}));
  const char *names[] = {"words", "rows", "scores", "bias"},
             *wanted[] = {"twice", "more", "maps"};
  for (size_t count : {3, 4}) {
    std::vector<Ort::Value> outputs =
        session.Run(Ort::RunOptions(), names, inputs.data(), count, wanted, 3);
    assert(outputs[0].GetStringTensorElement(1) == "\u00e4b\u00e4b");
    assert(outputs[1].GetCount() == 2);
    assert(read(outputs[1].GetValue(1, allocator)) ==
           (count == 4 ? bias : Floats({7, 8})));
    Ort::Value map = outputs[2].GetValue(0, allocator);
    assert(read<int64_t>(map.GetValue(0, allocator)) == Shape({4, 5}));
    assert(read(map.GetValue(1, allocator)) == scores);
  }
  assert(failsWith("scores", [&] {
    session.Run(Ort::RunOptions(), names, inputs.data(), 2, wanted, 3);
  }));
}

static void testBinding(Ort::Session &session) {
  Floats x(128, 1), y(128);
  Shape steps = {3};
  Ort::IoBinding binding(session);
  binding.BindInput("x", wrap(x, {2, 64}));
  binding.BindInput("steps", wrap(steps, {}));
  binding.BindOutput("y", wrap(y, {2, 64}));
  binding.BindOutput("sums", getCPU());
  session.Run(Ort::RunOptions(), binding);
  assert(y == Floats(128, -1) && binding.GetOutputNames().at(1) == "sums");
  assert(read(binding.GetOutputValues().at(1)) == Floats({128, 128}));
}

static void testCancelling(Ort::Session &session) {
  Ort::RunOptions options;
  std::thread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    options.SetTerminate();
  });
  assert(failsWith("", [&] { runSpin(session, 1, INT64_MAX, "y", options); }));
  other.join();
  options.UnsetTerminate();
  assert(read(runSpin(session, 1, 1, "sums", options)) == Floats({64}));
}

static void testOwn(Ort::Env &env) {
  assert(Ort::GetBuildInfoString().find("onnxcc") != std::string::npos);
  Ort::SessionOptions options;
  options.AddConfigEntry("onnxcc.memory_limit", "1M");
  Ort::Session session(env, "spin.onnx", options);
  assert(failsWith("limit", [&] { runSpin(session, 1000, 1, "square"); }));
  assert(failsWith("CreateCustomOpDomain is not implemented",
                   [] { Ort::CustomOpDomain domain("mine"); }));

  // The tables of later releases are longer.
  const auto *slots = reinterpret_cast<void *const *>(
      OrtGetApiBase()->GetApi(ORT_API_VERSION + 5));
  for (size_t i = 0; i < sizeof(OrtApi) / sizeof(void *) + 200; ++i)
    assert(slots[i]);
}

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int, char **argv) {
  Ort::Env env(ORT_LOGGING_LEVEL_FATAL);
  Ort::SessionOptions options;
  std::ifstream file("values.onnx", std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  Ort::Session values(env, bytes.data(), bytes.size(), options);
  testDescription(values);
  testValues(values);

  options.SetIntraOpNumThreads(2);
  Ort::Session spin(env, "spin.onnx", options);
  testBinding(spin);
  testCancelling(spin);
  assert(
      failsWith("absent", [&] { Ort::Session(env, "absent.onnx", options); }));
  if (argv[1] == std::string("ours"))
    testOwn(env);
}
