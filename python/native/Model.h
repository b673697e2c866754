//===- Model.h - A loaded library, for any Python threads -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_PYTHON_NATIVE_MODEL_H
#define ONNXCC_PYTHON_NATIVE_MODEL_H

#include "Values.h"

#include <memory>
#include <string>

namespace onnxcc::python {

/// A failure of the C API, or of loading.
struct Failure {
  onnxcc_status status;
  std::string message;
};

class Model {
public:
  /// `path` is absolute. Zero threads means all that the process may use.
  Model(const std::string &path, int32_t threads, bool flushes,
        Converter converter);
  ~Model();
  Model(const Model &) = delete;
  Model &operator=(const Model &) = delete;

  const onnxcc_library &getLibrary() const { return *library; }

  /// Gives the outputs whose numbers are `wanted`. `bound` maps numbers to the
  /// arrays that those outputs are to be written into; each then gives its
  /// shape.
  nb::list run(const nb::list &inputs, const nb::list &wanted,
               const nb::dict &bound, nb::handle encode);

private:
  class Lease;

  /// The shape that an output had in the last call.
  struct Forecast {
    void note(const std::vector<int64_t> &given, const onnxcc_value &output);

    std::vector<int64_t> inputExtents, shape;
    bool isConfirmed = false, dependsOnData = false;
  };
  nb::object prepareOutput(size_t index, const std::vector<int64_t> *extents);

  struct Unload {
    void operator()(void *handle) const;
  };
  std::unique_ptr<void, Unload> handle;
  const onnxcc_library *library = nullptr;
  onnxcc_model *model = nullptr;
  /// The contexts that no call is using. The GIL guards them.
  std::vector<onnxcc_context *> idle;
  /// Likewise guarded.
  std::vector<Forecast> forecasts;
  Converter converter;
};

} // namespace onnxcc::python

#endif // ONNXCC_PYTHON_NATIVE_MODEL_H
