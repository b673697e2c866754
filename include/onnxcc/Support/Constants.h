//===- Constants.h - The bytes of constant tensors ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Small constants are `dense` attributes. Larger ones are numbered
// `dense_resource` blobs, which are neither copied nor uniqued. A blob is
// row-major, and an element of fewer than 8 bits takes a whole byte.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_CONSTANTS_H
#define ONNXCC_SUPPORT_CONSTANTS_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Endian.h"

namespace onnxcc {

constexpr size_t hugePageBytes = 1 << 21;

/// The bytes that one element takes in memory.
int64_t getElementBytes(mlir::Type type);

/// The elements of a numeric constant, in the format of a blob.
class ConstantData {
public:
  /// Fails if `attr` is a resource whose data is missing or of the wrong size.
  static llvm::FailureOr<ConstantData> get(mlir::ElementsAttr attr);

  /// All elements or, for a splat, one.
  llvm::ArrayRef<char> getBytes() const {
    return unpacked.empty() ? borrowed : llvm::ArrayRef<char>(unpacked);
  }
  bool isSplat() const { return splat; }

  /// An element of type `f32`.
  float getFloat(int64_t index) const {
    return readFloat(&getBytes()[splat ? 0 : index * sizeof(float)]);
  }
  /// Whether `test` holds for any. It is run in vectors, on all cores.
  template <typename Test> bool anyFloat(Test test) const {
    return anyPart([&](llvm::ArrayRef<char> part) {
      uint32_t found = 0;
      for (size_t i = 0; i < part.size(); i += sizeof(float))
        found |= test(readFloat(&part[i]));
      return found != 0;
    });
  }

private:
  static float readFloat(const char *bytes) {
    return llvm::support::endian::read<float, llvm::endianness::native>(bytes);
  }
  bool anyPart(llvm::function_ref<bool(llvm::ArrayRef<char>)> test) const;

  llvm::ArrayRef<char> borrowed;
  std::vector<char> unpacked;
  bool splat = false;
};

/// A constant over the bytes of `blob`.
mlir::ElementsAttr createConstant(mlir::ShapedType type,
                                  mlir::AsmResourceBlob blob);

/// A constant whose bytes, zero at first, are written by `fill`.
mlir::ElementsAttr
createConstant(mlir::ShapedType type,
               llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);

/// Makes constants that are freed in about the order in which they were made.
/// They share huge pages, which go back to the system as soon as they are free.
class ConstantArena {
public:
  /// As `createConstant`.
  mlir::ElementsAttr
  create(mlir::ShapedType type,
         llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);

private:
  std::shared_ptr<char> chunk;
  /// The part of it that no constant has yet.
  llvm::MutableArrayRef<char> rest;
};

/// The bytes of `attr` under another type with as many elements of that size.
mlir::ElementsAttr reinterpretConstant(mlir::ElementsAttr attr,
                                       mlir::ShapedType type);

/// Frees the blob of `attr`, to which nothing may refer any more.
void releaseConstant(mlir::DenseResourceElementsAttr attr);

/// Counts the references to each blob, to free it as soon as the last goes.
class LiveBlobs {
public:
  /// A reference from anything but a constant op is never released.
  explicit LiveBlobs(mlir::Operation *root);

  /// For an op that is new, and for one that is about to be erased.
  void retain(mlir::Operation *op);
  void release(mlir::Operation *op);
  int64_t getBytes() const { return bytes; }

private:
  void retain(mlir::DenseResourceElementsAttr attr);

  llvm::DenseMap<const void *, int64_t> references;
  int64_t bytes = 0;
};

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_CONSTANTS_H
