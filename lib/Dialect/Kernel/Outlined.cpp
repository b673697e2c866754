//===- Outlined.cpp - The tensors of an outlined kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Outlined.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace onnxcc;
using bufferization::MaterializeInDestinationOp;
using bufferization::ToTensorOp;
using linalg::GenericOp;

Value onnxcc::findMemRef(Value tensor) {
  if (auto read = tensor.getDefiningOp<ToTensorOp>())
    return read.getBuffer();
  for (Operation *user : tensor.getUsers())
    if (auto store = dyn_cast<MaterializeInDestinationOp>(user))
      return store.getDest();
  return {};
}

static Poly readExtent(Value tensor, unsigned axis) {
  std::optional<Poly> extent =
      findExtent(tensor, axis, [](Value source, unsigned sourceAxis) {
        return cast<Value>(findMemRef(source)
                               .getDefiningOp<memref::ReinterpretCastOp>()
                               .getMixedSizes()[sourceAxis]);
      });
  if (extent)
    extent = extent->substitute([](Value value) { return Poly::of(value); });
  assert(extent && "a kernel states the extents of its buffers");
  return *extent;
}

Polys onnxcc::readExtents(Value tensor) {
  Polys extents;
  for (int64_t axis : llvm::seq(cast<ShapedType>(tensor.getType()).getRank()))
    extents.push_back(readExtent(tensor, axis));
  return extents;
}

Polys onnxcc::readLoopExtents(GenericOp op) {
  Polys extents;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    auto [tensor, axis] = getLoopSource(op, loop);
    extents.push_back(readExtent(tensor, axis));
  }
  return extents;
}
