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

/// An input or an output that owns its data.
class OwnedValue {
public:
  /// Makes a numeric tensor of zeros.
  static llvm::Expected<OwnedValue> create(int32_t type,
                                           llvm::ArrayRef<int64_t> shape);
  static llvm::Expected<OwnedValue>
  createStrings(llvm::ArrayRef<int64_t> shape,
                std::vector<std::string> strings);
  /// A sequence, an optional, or a map of its keys and its values.
  static OwnedValue createList(int32_t kind, std::vector<OwnedValue> items);

  llvm::MutableArrayRef<char> getBytes() { return data->getBuffer(); }
  /// Valid until this is destroyed.
  onnxcc_value getValue() const { return value; }

private:
  onnxcc_value value = {};
  std::vector<int64_t> shape;
  std::unique_ptr<llvm::WritableMemoryBuffer> data;
  std::vector<std::string> strings;
  std::vector<onnxcc_string> stringViews;
  std::vector<OwnedValue> items;
  std::vector<onnxcc_value> itemViews;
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

/// What a value holds that is not a tensor.
inline llvm::ArrayRef<onnxcc_value> getItems(const onnxcc_value &list) {
  return {static_cast<const onnxcc_value *>(list.data),
          static_cast<size_t>(list.kind == ONNXCC_MAP ? 2 : list.count)};
}

std::vector<llvm::StringRef> getStrings(const onnxcc_value &tensor);

/// "seq", "optional" or "map".
llvm::StringRef getKindName(int32_t kind);

/// "[1, 3, 224, 224]"
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// "float[1, 3, 224, 224]", or "seq of 3"
std::string formatType(const onnxcc_value &tensor);

/// The first numbers of a tensor and, if there are more, their range.
std::string summarize(const onnxcc_value &tensor);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_VALUES_H
