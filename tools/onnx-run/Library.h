//===- Library.h - A compiled model, loaded -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_LIBRARY_H
#define ONNXCC_TOOLS_ONNX_RUN_LIBRARY_H

#include "Values.h"

namespace onnxcc::run {

/// Loads the shared library at `path` for the rest of the process.
llvm::Expected<const onnxcc_library &> loadLibrary(llvm::StringRef path);

/// Prints what the library says about itself.
void printInfo(llvm::raw_ostream &out, const onnxcc_library &library);

/// A model with one context.
class Session {
public:
  /// Zero threads means all that the process may use.
  static llvm::Expected<Session> create(const onnxcc_library &library,
                                        int32_t threads);

  llvm::Error run(llvm::ArrayRef<onnxcc_value> inputs);

  /// The results of the last `run`, valid until the next.
  std::vector<onnxcc_value> getOutputs() const;

  /// The kernel calls of the last `run`.
  /// `tasks` is zero for a library that does not count them.
  struct Span : onnxcc_span {
    int64_t tasks;
  };
  std::vector<Span> getProfile() const {
    const onnxcc_span *spans = nullptr;
    std::vector<Span> all(onnxcc_profile(context.get(), &spans));
    const int64_t *tasks = onnxcc_profile_tasks(context.get());
    for (size_t i = 0; i < all.size(); ++i)
      all[i] = {spans[i], tasks ? tasks[i] : 0};
    return all;
  }

  int32_t getThreadCount() const { return onnxcc_thread_count(model.get()); }

private:
  struct Destroy {
    void operator()(onnxcc_model *model) const { onnxcc_destroy_model(model); }
    void operator()(onnxcc_context *context) const {
      onnxcc_destroy_context(context);
    }
  };
  std::unique_ptr<onnxcc_model, Destroy> model;
  std::unique_ptr<onnxcc_context, Destroy> context;
};

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_LIBRARY_H
