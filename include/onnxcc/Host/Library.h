//===- Library.h - A compiled library that is loaded ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_LIBRARY_H
#define ONNXCC_HOST_LIBRARY_H

#include "onnxcc/Host/Files.h"
#include "onnxcc/Runtime/API.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <deque>
#include <map>

namespace onnxcc::host {

class Profile;

/// What a library is loaded with.
struct Settings {
  /// Zero means the pool that all sessions share.
  int32_t threads = 0;
  bool flushesSubnormals = false;
  uint64_t seed = 0;
  /// Whether the memory of a call stays for the next.
  bool keepsMemory = true;
  size_t memoryLimit = 0;
  std::shared_ptr<Profile> profile;
};

/// An output's memory, aligned to a cache line.
using Block = std::shared_ptr<void>;

/// Any threads may share it.
class Library : public std::enable_shared_from_this<Library> {
public:
  Library(const Path &path, Settings settings);
  ~Library();
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;

  const onnxcc_library &describe() const { return *description; }
  llvm::ArrayRef<const onnxcc_value_info *> getInputs() const {
    return {description->inputs, description->input_count};
  }
  llvm::ArrayRef<const onnxcc_value_info *> getOutputs() const {
    return {description->outputs, description->output_count};
  }
  /// The rest of the key, and the value, of each property that starts so.
  std::vector<std::pair<llvm::StringRef, llvm::StringRef>>
  getProperties(llvm::StringRef prefix) const;

  /// The library's file, under the empty name, and those beside it.
  const std::map<std::string, Mapping> &getFiles() const { return files; }

  /// Frees what no call is using, and counts it.
  void releaseMemory();
  size_t getHeldMemory() const;

private:
  friend class Call;

  /// Memory that outputs have had. Fresh pages would each cost a fault.
  struct Spare {
    void *data;
    size_t bytes;
  };
  Block allocate(size_t bytes);
  void recycle(Spare spare);

  const Settings settings;
  std::shared_ptr<void> handle;
  const onnxcc_library *description = nullptr;
  std::map<std::string, Mapping> files;
  onnxcc_model *model = nullptr;

  /// One lock, for all libraries, guards these.
  std::vector<onnxcc_context *> idle;
  std::deque<Spare> spares;
  size_t spareBytes = 0, mostSpareBytes = 0;
};

/// One call, which has a context for as long as it lives.
class Call {
public:
  explicit Call(Library &library);
  ~Call();
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;

  void want(size_t output) { wanted.at(output) = 1; }
  /// The memory may also hold inputs.
  void bind(size_t output, void *data, size_t capacity);
  void run(llvm::MutableArrayRef<onnxcc_value> inputs);

  const onnxcc_value &getOutput(size_t output) const {
    return *onnxcc_output(context, output);
  }
  /// The memory of a numeric tensor that can outlive the call, or null.
  Block takeOutput(size_t output);

  /// The call ends once that is set, or once this gives true.
  const std::atomic<bool> *terminate = nullptr;
  llvm::function_ref<bool()> interrupt;
  /// Smaller outputs are left to be copied.
  size_t fewestTakenBytes = 0;
  bool releasesMemory;

private:
  struct Binding {
    size_t output;
    const char *begin, *end;
  };
  void protect(size_t index, onnxcc_value &input);

  Library &library;
  onnxcc_context *context = nullptr;
  std::vector<uint8_t> wanted;
  std::vector<Binding> bindings;
  std::vector<Block> lent, copies;
  size_t lentBytes = 0;
};

/// The bytes of a tensor's elements.
size_t countBytes(int32_t elementType, llvm::ArrayRef<int64_t> shape);

inline llvm::ArrayRef<int64_t> getShape(const onnxcc_value &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

} // namespace onnxcc::host

#endif // ONNXCC_HOST_LIBRARY_H
