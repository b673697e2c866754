//===- Values.h - Tensors in memory ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_VALUES_H
#define ONNXCC_TOOLS_ONNX_RUN_VALUES_H

#include "onnxcc/Runtime/API.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace onnxcc::run {

using Shape = llvm::SmallVector<int64_t>;

template <typename... Values>
llvm::Error makeError(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// Puts the file's name before the message of `error`.
llvm::Error inFile(llvm::StringRef path, llvm::Error error);

/// The size of a numeric tensor. Fails on other types and impossible shapes.
llvm::Expected<size_t> getByteSize(int32_t type, llvm::ArrayRef<int64_t> shape);

/// A numeric tensor that owns its data.
class Tensor {
public:
  /// Makes a tensor of zeros.
  static llvm::Expected<Tensor> create(int32_t type,
                                       llvm::ArrayRef<int64_t> shape);

  llvm::MutableArrayRef<char> getBytes() { return data->getBuffer(); }

  /// Valid until the tensor is moved or destroyed.
  onnxcc_value getValue() const {
    return onnxcc_tensor(type, static_cast<int64_t>(shape.size()), shape.data(),
                         data->getBufferStart());
  }

private:
  int32_t type = 0;
  Shape shape;
  std::unique_ptr<llvm::WritableMemoryBuffer> data;
};

/// Reads the numbers of a tensor. A complex element counts as two.
class Numbers {
public:
  explicit Numbers(const onnxcc_value &tensor);

  int64_t size() const { return count; }
  int getBitWidth() const { return width; }
  bool isComplex() const { return complex; }
  /// Null for integers and bool.
  const llvm::fltSemantics *getSemantics() const { return semantics; }

  uint64_t getBits(int64_t index) const;
  /// Wide enough to hold every integer exactly.
  long double get(int64_t index) const;
  /// Exact for integers; otherwise with at most `digits` significant digits.
  std::string format(int64_t index, int digits) const;

private:
  const uint8_t *data;
  const llvm::fltSemantics *semantics;
  int64_t count = 1;
  int width;
  bool complex;
  bool isSigned;
};

inline llvm::ArrayRef<int64_t> getShape(const onnxcc_value &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

/// "[1, 3, 224, 224]"
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// "float[1, 3, 224, 224]"
std::string formatType(const onnxcc_value &tensor);

/// The first numbers of a tensor and, if there are more, their range.
std::string summarize(const onnxcc_value &tensor);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_VALUES_H
