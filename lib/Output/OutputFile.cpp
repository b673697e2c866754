//===- OutputFile.cpp - Files that appear whole or not at all -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Output/OutputFile.h"

#include "onnxcc/Support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
using namespace onnxcc;
namespace fs = llvm::sys::fs;

OutputFile::OutputFile(StringRef destination) : destination(destination) {
  fs::file_status status;
  inPlace = destination == "-" ||
            (!fs::status(destination, status) && !fs::is_regular_file(status));
  // Being absolute, the name also cannot be taken for an option of the linker.
  SmallString<128> resolved;
  if (fs::real_path(destination, resolved)) {
    resolved = destination;
    (void)fs::make_absolute(resolved);
  }
  target = resolved.str();
}

OutputFile::~OutputFile() {
  if (inPlace || path.empty())
    return;
  (void)fs::remove(path);
  sys::DontRemoveFileOnSignal(path);
}

Error OutputFile::describe(std::error_code error) const {
  if (!error)
    return Error::success();
  return createStringError("cannot write " + quote(destination) + ": " +
                           error.message());
}

Error OutputFile::create() {
  if (inPlace)
    path = destination;
  if (!path.empty())
    return Error::success();
  // Not `createUniqueFile`, which would replace a `%` in the folder's name.
  std::string name = (sys::path::parent_path(target) + "/.onnxcc-" +
                      Twine(sys::Process::getProcessId()) + "-" +
                      Twine(sys::Process::GetRandomNumber()))
                         .str();
  std::error_code error;
  raw_fd_ostream empty(name, error, fs::CD_CreateNew);
  if (!error) {
    path = name;
    sys::RemoveFileOnSignal(path);
  }
  return describe(error);
}

Error OutputFile::write(function_ref<void(raw_ostream &)> fill) {
  if (Error error = create())
    return error;
  std::error_code error;
  raw_fd_ostream os(path, error, fs::OF_Append);
  if (error)
    return describe(error);
  fill(os);
  if (path == "-")
    os.flush();
  else
    os.close();
  error = os.error();
  os.clear_error();
  return describe(error);
}

Error OutputFile::rewriteStart(StringRef bytes) {
  std::error_code error;
  raw_fd_ostream os(path, error, fs::CD_OpenExisting);
  if (error)
    return describe(error);
  os << bytes;
  os.close();
  error = os.error();
  os.clear_error();
  return describe(error);
}

Error OutputFile::commit() {
  if (inPlace)
    return Error::success();
  if (std::error_code error = fs::rename(path, target))
    return describe(error);
  sys::DontRemoveFileOnSignal(path);
  path.clear();
  return Error::success();
}
