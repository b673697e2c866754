//===- ScalarBody.cpp - The regions of XLA's ops that compute on scalars --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A region is legalized once, on scalars. An ONNX op from scalars to a scalar
// is elementwise, so the same ops then serve for tensors.
//
//===----------------------------------------------------------------------===//

#include "ScalarBody.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

static bool isScalar(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() == 0;
}

ScalarBody::ScalarBody(Node &node, TypeRange argumentTypes,
                       TypeRange resultTypes, size_t region)
    : node(node),
      graph(getRegion(node, region, argumentTypes.size(), resultTypes.size())) {
  if (!graph)
    return;
  auto [given, yielded] = node.trace(*graph, argumentTypes);
  arguments = given;
  for (auto [result, type] : llvm::zip(yielded, resultTypes)) {
    if (result.getType() != RankedTensorType::get({}, type))
      node.error() << "the region does not give a scalar of type "
                   << describeType(type);
    results.push_back(result.getValue());
  }
}

ScalarBody ScalarBody::getCombiner(Node &node, ArrayRef<Expr> tensors) {
  SmallVector<Type> types =
      llvm::map_to_vector(tensors, std::mem_fn(&Expr::getElementType));
  return {node, llvm::to_vector(llvm::concat<Type>(types, types)), types};
}

bool ScalarBody::isInside(Value value) const {
  return value.getParentBlock() == Value(arguments.front()).getParentBlock();
}

std::optional<SmallVector<Operation *>>
ScalarBody::findOps(ValueRange roots) const {
  DenseSet<Value> needed(roots.begin(), roots.end());
  SmallVector<Operation *> ops;
  for (Operation &op :
       llvm::reverse(*Value(arguments.front()).getParentBlock())) {
    if (llvm::none_of(op.getResults(),
                      [&](Value x) { return needed.contains(x); }))
      continue;
    if (op.getNumResults() != 1 || op.getNumRegions() != 0 ||
        !isScalar(op.getResultTypes()[0]) ||
        !llvm::all_of(op.getOperandTypes(), isScalar))
      return std::nullopt;
    needed.insert_range(op.getOperands());
    ops.push_back(&op);
  }
  std::reverse(ops.begin(), ops.end());
  return ops;
}

std::optional<Exprs> ScalarBody::replay(ValueRange roots,
                                        ArrayRef<Expr> tensors) const {
  std::optional<SmallVector<Operation *>> ops = findOps(roots);
  if (!ops)
    return std::nullopt;
  Copies copies;
  for (auto [argument, tensor] : llvm::zip_equal(arguments, tensors))
    copies[argument] = tensor;
  auto getCopies = [&](ValueRange values) {
    return llvm::map_to_vector<4>(values, [&](Value x) {
      return isInside(x) ? copies.lookup(x) : Expr(node, x);
    });
  };
  for (Operation *op : *ops) {
    SmallVector<Attr> attrs;
    for (NamedAttribute attr : op->getAttrs())
      attrs.emplace_back(attr.getName().strref(), attr.getValue());
    auto constant = dyn_cast<onnx::ConstantOp>(op);
    Expr copy = constant ? node.constant(constant.getValue())
                         : node.emit(op->getName().stripDialect(),
                                     getCopies(op->getOperands()), attrs);
    copies[op->getResult(0)] = copy;
  }
  Exprs outputs = getCopies(roots);
  for (Expr &output : outputs)
    if (output.rank() != tensors.front().rank())
      output = output.expand({tensors.front().sizes()});
  return outputs;
}

Exprs ScalarBody::operator()(ArrayRef<Expr> first,
                             ArrayRef<Expr> second) const {
  if (node.hasFailed())
    return Exprs(first);
  Exprs tensors(first);
  llvm::append_range(tensors, second);
  matchAll(tensors);
  if (std::optional<Exprs> outputs = replay(results, tensors))
    return *outputs;

  // Control flow and indexing take one element at a time.
  Expr shape = tensors.front().sizes();
  for (Expr &x : tensors)
    x = x.flatten();
  Exprs outputs = node.loop(
      tensors.front().size(0), {}, results.size(), [&](Expr i, ArrayRef<Expr>) {
        return node.call(*graph, llvm::map_to_vector(tensors, [&](Expr x) {
          return x.gather(0, i);
        }));
      });
  for (Expr &output : outputs)
    output = output.reshape({shape});
  return outputs;
}

StringRef ScalarBody::getOperator() const {
  if (node.hasFailed() || results.size() != 1)
    return "";
  if (results[0] == arguments[1])
    return "Replace";
  Operation *op = results[0].getDefiningOp();
  if (!op || op->getNumOperands() != 2 ||
      !std::is_permutation(arguments.begin(), arguments.end(),
                           op->operand_begin()))
    return "";
  StringRef type = op->getName().stripDialect();
  if (type == "Or" || type == "And")
    return type == "Or" ? "Max" : "Min";
  return llvm::is_contained({"Add", "Mul", "Max", "Min"}, type) ? type : "";
}

/// A comparator's arguments alternate between its two sides.
bool ScalarBody::areMirrored(Value left, Value right) const {
  SetVector<std::pair<Value, Value>> pairs;
  pairs.insert({left, right});
  for (size_t next = 0; next < pairs.size(); ++next) {
    auto [x, y] = pairs[next];
    if (!isInside(x) && x == y)
      continue;
    if (!isInside(x) || !isInside(y))
      return false;
    if (auto argument = dyn_cast<BlockArgument>(x)) {
      if (argument.getArgNumber() % 2 ||
          y != arguments[argument.getArgNumber() + 1])
        return false;
      continue;
    }
    Operation *a = x.getDefiningOp(), *b = y.getDefiningOp();
    if (!b || a->getName() != b->getName() ||
        a->getAttrDictionary() != b->getAttrDictionary() ||
        a->getNumOperands() != b->getNumOperands())
      return false;
    for (auto [p, q] : llvm::zip(a->getOperands(), b->getOperands()))
      pairs.insert({p, q});
  }
  return true;
}

std::optional<ScalarBody::Order>
ScalarBody::getOrder(ArrayRef<Expr> tensors) const {
  Operation *op = node.hasFailed() ? nullptr : results[0].getDefiningOp();
  StringRef type = op ? op->getName().stripDialect() : "";
  if ((type != "Less" && type != "Greater") ||
      !areMirrored(op->getOperand(0), op->getOperand(1)))
    return std::nullopt;
  Exprs doubled;
  for (Expr x : tensors)
    doubled.append(2, x);
  std::optional<Exprs> keys = replay(op->getOperand(0), doubled);
  if (!keys)
    return std::nullopt;
  return Order{keys->front(), type == "Greater"};
}

} // namespace onnxcc::legalize
