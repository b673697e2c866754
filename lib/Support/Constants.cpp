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
static constexpr size_t blobAlignment = 16;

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

/// The pages of a large block are first touched by whichever thread fills them.
static std::shared_ptr<char> allocateZeros(size_t size) {
  void *start = llvm::safe_calloc(size, 1);
  std::shared_ptr<char> block(static_cast<char *>(start), std::free);
  // The faults of small pages would take longer than packing weights does.
  if (std::align(hugePageBytes, hugePageBytes, start, size))
    madvise(start, llvm::alignDown(size, hugePageBytes), MADV_HUGEPAGE);
  return block;
}

/// A constant in `bytes`, which are a part of `block`.
static ElementsAttr
createWithin(std::shared_ptr<char> block, MutableArrayRef<char> bytes,
             ShapedType type, function_ref<void(MutableArrayRef<char>)> fill) {
  fill(bytes);
  return createConstant(
      type, AsmResourceBlob(
                bytes, blobAlignment,
                [block = std::move(block)](void *, size_t, size_t) {},
                /*dataIsMutable=*/true));
}

ElementsAttr
onnxcc::createConstant(ShapedType type,
                       function_ref<void(MutableArrayRef<char>)> fill) {
  size_t size = getByteSize(type);
  std::shared_ptr<char> block = allocateZeros(size);
  return createWithin(block, {block.get(), size}, type, fill);
}

ElementsAttr
ConstantArena::create(ShapedType type,
                      function_ref<void(MutableArrayRef<char>)> fill) {
  // `malloc` never keeps a block of this size for later.
  constexpr size_t chunkBytes = 32 << 20;
  size_t size = getByteSize(type), room = llvm::alignTo(size, blobAlignment);
  if (size > chunkBytes / 2)
    return createConstant(type, fill);
  if (room > rest.size()) {
    chunk = allocateZeros(chunkBytes);
    rest = {chunk.get(), chunkBytes};
  }
  MutableArrayRef<char> bytes = rest.take_front(size);
  rest = rest.drop_front(room);
  return createWithin(chunk, bytes, type, fill);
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
