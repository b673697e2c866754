//===- Features.cpp - Finding elements in a constant list -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Features.h"

#include <map>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

/// An integer that is the same for keys that match. This has two forms, for
/// constants and for what a run computes.
static int64_t getCode(double key) {
  return std::isnan(key) ? -1 : llvm::bit_cast<int64_t>(key + 0.0);
}

static Scalar getCode(Scalar key) {
  Builder &b = key.getBuilder();
  if (isa<StringType>(key.getType()))
    return key.bitcast(b.getI64Type());
  if (!key.isFloat())
    return key.to(b.getI64Type());
  Scalar bits = key.to(b.getF64Type()).bitcast(b.getI64Type());
  return select(isNaN(key), -1, select(key == 0, 0, bits));
}

Tensor onnxcc::to_linalg::findPositions(Lowering &l, const Tensor &x,
                                        ElementsAttr keys) {
  std::map<int64_t, int64_t> positions;
  int64_t count = 0;
  if (auto strings = dyn_cast<DenseStringElementsAttr>(keys))
    for (StringRef key : strings.getValues<StringRef>())
      positions[l.getNumber(key)] = count++;
  else
    for (Dim key : readConstant(keys).value_or(Dims()))
      positions[isa<FloatType>(x.type) ? getCode(decodeFloat(key))
                                       : key.getConstant()] = count++;
  Type i64 = l.b.getI64Type();
  if (positions.empty())
    return l.fill(x.shape, l.constant(0, i64));

  // The numbers of strings, and most integer keys, lie close together.
  constexpr uint64_t mostSparse = 8, spare = 1024;
  int64_t first = positions.begin()->first;
  if (uint64_t span = static_cast<uint64_t>(positions.rbegin()->first) - first;
      span < mostSparse * positions.size() + spare) {
    std::vector<int64_t> table(span + 2, count);
    for (auto [code, position] : positions)
      table[code - first] = position;
    Tensor places = l.getConstant<int64_t>(table, i64);
    return l.map(x.shape, {x}, [&](Scalars element) {
      Scalar offset =
          (getCode(element[0]) - first).bitcast(l.b.getIntegerType(64, false));
      return l.extract(places,
                       min(offset, static_cast<int64_t>(span) + 1).toIndex());
    });
  }

  Tensor codes = l.getConstant<int64_t>(
      llvm::to_vector(llvm::make_first_range(positions)), i64);
  Tensor places = l.getConstant<int64_t>(
      llvm::to_vector(llvm::make_second_range(positions)), i64);
  return l.map(x.shape, {x}, [&](Scalars element) {
    // A binary search with no branches, which can be vectorized.
    Scalar code = getCode(element[0]), at = l.index(0);
    for (auto rest = static_cast<int64_t>(positions.size()); rest > 1;
         rest -= rest / 2)
      at = select(l.extract(codes, at + rest / 2) <= code, at + rest / 2, at);
    return select(l.extract(codes, at) == code, l.extract(places, at), count);
  });
}

static void lowerLabelEncoder(LabelEncoderOp op, Lowering &l) {
  const auto &plan = l.getPlan<LookupPlan>();
  Tensor values = l.getConstant(plan.values);
  values = l.concat({l.reshape(values, {product(values.shape)}),
                     l.reshape(l.getConstant(plan.otherwise), {1})},
                    0);
  Tensor positions = findPositions(l, l.get(op.getX()), plan.keys);
  l.setResult(l.map(positions.shape, {positions}, [&](Scalars i) {
    return l.extract(values, i[0].toIndex());
  }));
}

void onnxcc::to_linalg::populateFeaturesLowerings(Lowerings &table) {
  table.add(lowerLabelEncoder);
}
