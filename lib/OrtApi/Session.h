//===- Session.h - ONNX Runtime's session -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_ORTAPI_SESSION_H
#define ONNXCC_LIB_ORTAPI_SESSION_H

#include "Options.h"
#include "Values.h"
#include "onnxcc/Host/Forms.h"

#include <mutex>

/// Any threads may share it.
struct OrtSession {
  using Feeds = std::map<std::string, const OrtValue *>;
  struct Fetch {
    std::string name;
    /// The tensor to write into, if there is one.
    const OrtValue *memory = nullptr;
  };

  OrtSession(onnxcc::host::Origin origin, const OrtSessionOptions &options);

  std::vector<OrtValue> run(const OrtRunOptions *options, const Feeds &feeds,
                            llvm::ArrayRef<Fetch> fetches);

  const onnxcc::host::Origin origin;
  std::shared_ptr<onnxcc::host::Library> library;

private:
  onnxcc::host::Library &getForm(const std::vector<std::string> &flags,
                                 const OrtRunOptions *options);

  std::mutex mutex;
  std::map<std::vector<std::string>, std::shared_ptr<onnxcc::host::Library>>
      forms;
};

namespace onnxcc::ort {

void addCalls(OrtApi &api);
void addMetadata(OrtApi &api);

} // namespace onnxcc::ort

#endif // ONNXCC_LIB_ORTAPI_SESSION_H
