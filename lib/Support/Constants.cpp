//===- Constants.cpp - The bytes of constant tensors ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/Constants.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Parallel.h"

#include <atomic>
#include <sys/mman.h>

using namespace mlir;
using namespace onnxcc;

/// Constants with more elements than this are resources.
static constexpr int64_t maxDenseElements = 64;

int64_t onnxcc::getElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getElementBytes(complex.getElementType());
  return type.isIndex() ? 8 : (type.getIntOrFloatBitWidth() + 7) / 8;
}

static size_t getByteSize(ShapedType type) {
  return type.getNumElements() * getElementBytes(type.getElementType());
}

FailureOr<ConstantData> ConstantData::get(ElementsAttr attr) {
  ConstantData data;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr)) {
    const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    if (!blob || blob->getData().size() != getByteSize(resource.getType()))
      return failure();
    data.borrowed = blob->getData();
    return data;
  }
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attr);
  if (!dense)
    return failure();
  if (dense.empty())
    return data;
  data.splat = dense.isSplat();
  if (!dense.getElementType().isInteger(1)) {
    data.borrowed = dense.getRawData();
    return data;
  }
  auto bits = dense.getValues<bool>();
  data.unpacked.assign(bits.begin(),
                       data.splat ? std::next(bits.begin()) : bits.end());
  return data;
}

bool ConstantData::anyPart(function_ref<bool(ArrayRef<char>)> test) const {
  constexpr size_t partBytes = 1 << 18;
  ArrayRef<char> bytes = getBytes();
  if (bytes.size() <= 2 * partBytes)
    return test(bytes);
  std::atomic<bool> found = false;
  llvm::parallelFor(
      0, llvm::divideCeil(bytes.size(), partBytes), [&](size_t i) {
        if (!found &&
            test(bytes.drop_front(i * partBytes).take_front(partBytes)))
          found = true;
      });
  return found;
}

ElementsAttr onnxcc::createConstant(ShapedType type, AsmResourceBlob blob) {
  ArrayRef<char> bytes = blob.getData();
  assert(bytes.size() == getByteSize(type) && "wrong size for the type");
  if (type.getNumElements() > maxDenseElements) {
    static std::atomic<uint64_t> count;
    return DenseResourceElementsAttr::get(
        type, "blob" + std::to_string(count++), std::move(blob));
  }
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, SmallVector<bool>(bytes.begin(), bytes.end()));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

/// The faults of small pages would take longer than packing weights does.
static void adviseHugePages(MutableArrayRef<char> block) {
  constexpr size_t hugePage = 1 << 21;
  void *start = block.data();
  size_t size = block.size();
  if (std::align(hugePage, hugePage, start, size))
    madvise(start, llvm::alignDown(size, hugePage), MADV_HUGEPAGE);
}

ElementsAttr
onnxcc::createConstant(ShapedType type,
                       function_ref<void(MutableArrayRef<char>)> fill) {
  // A large block's pages are then first touched by whichever thread fills
  // them.
  size_t size = getByteSize(type);
  AsmResourceBlob blob(
      {static_cast<char *>(llvm::safe_calloc(size, 1)), size}, 16,
      [](void *data, size_t, size_t) { std::free(data); },
      /*dataIsMutable=*/true);
  adviseHugePages(blob.getMutableData());
  fill(blob.getMutableData());
  return createConstant(type, std::move(blob));
}

ElementsAttr onnxcc::reinterpretConstant(ElementsAttr attr, ShapedType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  auto dense = cast<DenseElementsAttr>(attr);
  if (dense.getElementType() == type.getElementType())
    return dense.reshape(type);
  return DenseElementsAttr::getFromRawBuffer(type, dense.getRawData());
}

void onnxcc::releaseConstant(DenseResourceElementsAttr attr) {
  if (AsmResourceBlob *blob = attr.getRawHandle().getResource()->getBlob())
    *blob = AsmResourceBlob();
}

static DenseResourceElementsAttr getResource(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>()
             ? op->getAttrOfType<DenseResourceElementsAttr>("value")
             : nullptr;
}

LiveBlobs::LiveBlobs(Operation *root) {
  AttrTypeWalker others;
  others.addWalk([&](DenseResourceElementsAttr attr) { retain(attr); });
  root->walk([&](Operation *op) {
    if (DenseResourceElementsAttr attr = getResource(op))
      retain(attr);
    else
      others.walk(op->getAttrDictionary());
  });
}

void LiveBlobs::retain(DenseResourceElementsAttr attr) {
  if (references[attr.getRawHandle().getResource()]++ == 0)
    bytes += static_cast<int64_t>(attr.getData().size());
}

void LiveBlobs::retain(Operation *op) {
  if (DenseResourceElementsAttr attr = getResource(op))
    retain(attr);
}

void LiveBlobs::release(Operation *op) {
  DenseResourceElementsAttr attr = getResource(op);
  if (!attr || --references[attr.getRawHandle().getResource()] > 0)
    return;
  bytes -= static_cast<int64_t>(attr.getData().size());
  releaseConstant(attr);
}
