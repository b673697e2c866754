//===- View.cpp - Where a tensor's elements are ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace onnxcc;

MemRefType onnxcc::getFlatType(Type element) {
  return MemRefType::get({ShapedType::kDynamic}, element);
}

Value onnxcc::createFlatView(OpBuilder &b, Location loc, Value bytes,
                             const Poly &byteOffset, Type element) {
  if (byteOffset == 0 && bytes.getType() == getFlatType(element))
    return bytes;
  Value shift = byteOffset.materialize(b, loc);
  Value unread = b.create<arith::ConstantIndexOp>(loc, 0);
  return memref::ViewOp::create(b, loc, getFlatType(element), bytes, shift,
                                unread);
}

View View::getRowMajor(Value bytes, Type element, ArrayRef<Poly> extents) {
  return {bytes, element, 0, Polys(extents), getRowMajorStrides(extents)};
}

static bool stepAlike(ArrayRef<Poly> extents, ArrayRef<Poly> a,
                      ArrayRef<Poly> b) {
  for (size_t axis = 0; axis < extents.size(); ++axis)
    if (extents[axis] != 1 && a[axis] != b[axis])
      return llvm::is_contained(extents, 0);
  return true;
}

bool View::isRowMajor() const {
  return stepAlike(extents, strides, getRowMajorStrides(extents));
}

bool View::coincidesWith(const View &other) const {
  return bytes == other.bytes && offset == other.offset &&
         stepAlike(extents, strides, other.strides);
}

View View::slice(unsigned axis, const Poly &start, const Poly &count) const {
  View part = *this;
  part.offset += start * strides[axis];
  part.extents[axis] = count;
  return part;
}

std::optional<View>
View::collapse(ArrayRef<ReassociationIndices> groups) const {
  View result{bytes, element, offset, {}, {}};
  for (const ReassociationIndices &group : groups) {
    Poly extent = 1, stride = 1;
    for (int64_t axis : llvm::reverse(group)) {
      if (extents[axis] == 1)
        continue;
      if (extent == 1)
        stride = strides[axis];
      else if (strides[axis] != stride * extent &&
               !llvm::is_contained(extents, 0))
        return std::nullopt;
      extent = extent * extents[axis];
    }
    result.extents.push_back(extent);
    result.strides.push_back(stride);
  }
  return result;
}

View View::expand(ArrayRef<ReassociationIndices> groups,
                  ArrayRef<Poly> newExtents) const {
  // The new extents may be known as other values than the old ones. Strides
  // written in terms of them still show that the view is row-major.
  View result = getRowMajor(bytes, element, newExtents);
  result.offset = offset;
  if (isRowMajor())
    return result;
  result.strides.clear();
  for (auto [group, stride] : llvm::zip_equal(groups, strides))
    result.strides.append(getRowMajorStrides(
        newExtents.slice(group.front(), group.size()), stride));
  return result;
}
