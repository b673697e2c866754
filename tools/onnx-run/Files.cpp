//===- Files.cpp - Tensors in files ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace onnxcc::run;

Expected<OwnedValue> onnxcc::run::readValue(StringRef path, int32_t kind,
                                            StringRef name,
                                            std::optional<size_t> position) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return inFile(path, errorCodeToError(file.getError()));
  StringRef bytes = (*file)->getBuffer();
  Expected<OwnedValue> tensor = path.ends_with(".npy") ? parseNpy(bytes)
                                : path.ends_with(".npz")
                                    ? parseNpz(bytes, name, position)
                                    : parseProto(bytes, kind);
  if (!tensor)
    return inFile(path, tensor.takeError());
  return tensor;
}

std::string onnxcc::run::getDataPath(StringRef folder, StringRef role,
                                     size_t index) {
  SmallString<128> path(folder);
  sys::path::append(path, role + "_" + Twine(index) + ".pb");
  return std::string(path);
}

Error onnxcc::run::checkNoMoreData(StringRef folder, StringRef role,
                                   size_t count) {
  std::string path = getDataPath(folder, role, count);
  if (!sys::fs::exists(path))
    return Error::success();
  return inFile(path, makeError("the model has only {0} {1}{2}", count, role,
                                count == 1 ? "" : "s"));
}

/// Writes `tensor` to a new file beside `path`, which it adds to `drafts`.
static Error writeDraft(const std::string &path, StringRef name,
                        const onnxcc_value &tensor,
                        std::vector<std::string> &drafts) {
  Expected<std::string> bytes = serializeProto(name, tensor);
  if (!bytes)
    return bytes.takeError();
  std::string draft =
      formatv("{0}.{1}.tmp", path, sys::Process::getProcessId());
  std::error_code code;
  raw_fd_ostream out(draft, code);
  if (!code) {
    drafts.push_back(draft);
    out << *bytes;
    out.close();
    code = out.error();
    out.clear_error();
  }
  return errorCodeToError(code);
}

Error onnxcc::run::writeOutputs(StringRef folder, const onnxcc_library &library,
                                ArrayRef<onnxcc_value> outputs) {
  if (std::error_code code = sys::fs::create_directories(folder))
    return inFile(folder, errorCodeToError(code));

  std::vector<std::string> drafts;
  auto removeDrafts = make_scope_exit([&] {
    for (const std::string &draft : drafts)
      consumeError(errorCodeToError(sys::fs::remove(draft)));
  });
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::string path = getDataPath(folder, "output", i);
    if (sys::fs::is_directory(path))
      return inFile(path, makeError("this is a folder"));
    if (Error error =
            writeDraft(path, library.outputs[i]->name, outputs[i], drafts))
      return inFile(path, std::move(error));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::string path = getDataPath(folder, "output", i);
    if (std::error_code code = sys::fs::rename(drafts[i], path))
      return inFile(path, errorCodeToError(code));
  }
  removeDrafts.release();
  return Error::success();
}
