//===- Movement.cpp - Shapes of operators that move elements --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Movement.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferTranspose(TransposeOp op, Inference &s) {
  Facts x = s.get(op.getData());
  Dims given(op.getPerm().begin(), op.getPerm().end());
  if (given.empty())
    for (int64_t axis = x.rank() - 1; axis >= 0; --axis)
      given.push_back(axis);
  if (given.size() != x.shape.size())
    return s.error() << "perm has " << given.size() << " elements, expected "
                     << x.rank();
  Dims perm = s.getAxes(given, x.rank());
  if (s.hasFailed())
    return failure();
  Shape shape;
  for (Dim axis : perm)
    shape.push_back(x.shape[axis.getConstant()]);
  s.setPlan(TransposePlan{perm});
  LogicalResult result = s.setResult(shape, x.elementType);
  if (x.contents)
    s.setContents([&](ArrayRef<int64_t> index) {
      SmallVector<int64_t> source(index.size());
      for (auto [axis, i] : llvm::zip(perm, index))
        source[axis.getConstant()] = i;
      return x.at(source);
    });
  return result;
}

static LogicalResult inferExpand(ExpandOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  Dims target = s.getShape(op.getShape(), "shape");
  s.requireValid(target);
  LogicalResult result =
      s.setResult(s.broadcast(x.shape, target), x.elementType);
  if (x.contents)
    s.setContents([&](ArrayRef<int64_t> index) { return x.at(index); });
  return result;
}

static LogicalResult inferConcat(ConcatOp op, Inference &s) {
  SmallVector<Facts> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(s.get(input));
  Shape shape = inputs[0].shape;
  Type type = inputs[0].elementType;
  FailureOr<int64_t> axis = s.getAxis(op.getAxis(), inputs[0].rank());
  if (failed(axis))
    return failure();
  for (auto [n, input] : llvm::enumerate(inputs))
    if (failed(s.checkRank(input, "input " + std::to_string(n),
                           inputs[0].rank(), inputs[0].rank())))
      return failure();
  // As in ONNX Runtime, the other extents of an empty input do not matter.
  auto isEmpty = [&](const Facts &x) { return x.shape[*axis] == 0; };
  if (s.isGeneral())
    for (const Facts &input : llvm::reverse(inputs))
      for (auto [dim, own] : llvm::zip(shape, input.shape))
        dim = select(isEmpty(input), dim, own);
  shape[*axis] = 0;
  for (auto [n, input] : llvm::enumerate(inputs)) {
    shape[*axis] = shape[*axis] + input.shape[*axis];
    for (int64_t i = 0; i < input.rank(); ++i) {
      if (i == *axis)
        continue;
      Dims extents = {input.shape[i], shape[i]};
      std::string message = llvm::formatv(
          "input {0} has extent {{0} at axis {1}, expected {{1}", n, i);
      if (s.isGeneral())
        s.require(isEmpty(input) || extents[0] == extents[1], message, extents);
      else if ((isEmpty(input) || isEmpty(inputs[0])).isFalse())
        s.require(extents[0] == extents[1], message, extents);
      else
        s.assume(extents[0] == extents[1], message, extents);
    }
  }
  s.setPlan(AxisPlan{*axis});
  if (failed(s.setResult(shape, type)))
    return failure();

  // A list of sizes keeps its known entries beside those read at run time.
  auto isKnown = [](const Facts &x) { return x.contents.has_value(); };
  if (shape.size() == 1 && (shape[0] <= Facts::maxContents).isTrue() &&
      shape[0].isConstant() && type.isSignlessInteger(64) &&
      llvm::any_of(inputs, isKnown))
    for (auto [input, value] : llvm::zip(inputs, op.getInputs()))
      if (input.shape[0].isConstant())
        input.contents = s.getIntegers(value, "input");
  if (llvm::all_of(inputs, isKnown))
    s.setContents([&](ArrayRef<int64_t> index) {
      SmallVector<int64_t> source(index);
      const Facts *input = inputs.begin();
      for (; source[*axis] >= input->shape[*axis].getConstant(); ++input)
        source[*axis] -= input->shape[*axis].getConstant();
      return input->at(source);
    });
  return success();
}

static LogicalResult setSliced(Inference &s, const Facts &x,
                               const SlicePlan &plan, ArrayRef<Dim> shape,
                               unsigned result) {
  if (failed(s.setResult(shape, x.elementType, result)))
    return failure();
  if (x.contents)
    s.setContents(
        [&](ArrayRef<int64_t> index) {
          SmallVector<int64_t> source;
          for (auto [start, step, i] :
               llvm::zip(plan.starts, plan.steps, index)) {
            Dim position = start + step * i;
            if (!position.isConstant())
              return Dim::invalid();
            source.push_back(position.getConstant());
          }
          return x.at(source);
        },
        result);
  return success();
}

static LogicalResult inferSlice(SliceOp op, Inference &s) {
  Facts x = s.get(op.getData());
  Dims starts = s.getIntegers(op.getStarts(), "starts");
  Dims ends = s.getIntegers(op.getEnds(), "ends");
  Dims axes = s.getIntegers(op.getAxes(), "axes");
  Dims steps = s.getIntegers(op.getSteps(), "steps");
  if (!isPresent(op.getAxes()))
    llvm::append_range(axes, llvm::seq<int64_t>(starts.size()));
  if (!isPresent(op.getSteps()))
    steps.assign(starts.size(), 1);
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    return s.error() << "starts, ends, axes and steps have " << starts.size()
                     << ", " << ends.size() << ", " << axes.size() << " and "
                     << steps.size() << " elements, expected equal numbers";
  axes = s.getAxes(axes, x.rank());
  for (Dim step : steps)
    s.require(step != 0, "a step is 0, expected any other number");

  SlicePlan plan = {scatter(axes, starts, Dims(x.rank(), 0)),
                    scatter(axes, steps, Dims(x.rank(), 1))};
  ends = scatter(axes, ends, x.shape);
  Shape shape;
  for (auto [size, start, end, step] :
       llvm::zip(x.shape, plan.starts, ends, plan.steps)) {
    // Larger magnitudes mean the same, and could overflow.
    auto resolve = [size = size](Dim i) {
      if ((i >= maxExtent).isTrue())
        return size;
      i = max(i, -maxExtent - 1);
      return select(i < 0, i + size, i);
    };
    step = clamp(step, -maxExtent, maxExtent);
    Condition isForward = step > 0;
    start = select(isForward, clamp(resolve(start), 0, size),
                   clamp(resolve(start), 0, size - 1));
    Dim distance = select(isForward, min(resolve(end), size) - start,
                          start - max(min(resolve(end), size), -1));
    shape.push_back(ceilDiv(max(distance, 0), select(isForward, step, -step)));
  }
  s.setPlan(plan);
  return setSliced(s, x, plan, shape, 0);
}

static LogicalResult inferSplit(SplitOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  FailureOr<int64_t> axis = s.getAxis(op.getAxis(), x.rank());
  if (failed(axis))
    return failure();
  Dim total = x.shape[*axis];
  int64_t count = op.getNumResults();
  if (op.getNumOutputs().value_or(count) != count)
    return s.error() << "num_outputs is " << *op.getNumOutputs()
                     << ", expected the number of outputs, which is " << count;
  Dims sizes = s.getIntegers(op.getSplit(), "split");
  if (sizes.empty()) {
    Dim size = ceilDiv(total, count);
    if (!op.getNumOutputs())
      s.require(size * count == total,
                "the extent along axis is {0}, expected a multiple of {1}",
                {total, count});
    sizes.assign(count, size);
    if (op.getNumOutputs())
      sizes.back() = total - size * (count - 1);
  }
  if (static_cast<int64_t>(sizes.size()) != count)
    return s.error() << "split has " << sizes.size()
                     << " elements, expected one for each of " << count
                     << " outputs";
  Dims starts = {0};
  for (Dim size : sizes) {
    s.require(size >= 0 && size <= total,
              "a part has extent {0}, expected 0 to {1}", {size, total});
    starts.push_back(starts.back() + size);
  }
  s.require(starts.back() == total, "split adds up to {0}, expected {1}",
            {starts.back(), total});

  SplitPlan plans(count, {Dims(x.rank(), 0), Dims(x.rank(), 1)});
  for (auto [i, plan] : llvm::enumerate(plans)) {
    Shape shape = x.shape;
    shape[*axis] = sizes[i];
    plan.starts[*axis] = starts[i];
    if (failed(setSliced(s, x, plan, shape, i)))
      return failure();
  }
  s.setPlan(plans);
  return success();
}

static LogicalResult inferPad(PadOp op, Inference &s) {
  Facts x = s.get(op.getData());
  if (failed(s.checkChoice(op.getMode(), "mode",
                           {"constant", "reflect", "edge", "wrap"})))
    return failure();
  if (isPresent(op.getConstantValue()))
    s.requireOneElement(op.getConstantValue(), "constant_value");
  Dims pads = s.getIntegers(op.getPads(), "pads");
  Dims axes = s.getAxes(op.getAxes(), x.rank());
  if (!isPresent(op.getAxes()))
    llvm::append_range(axes, llvm::seq(x.rank()));
  if (pads.size() != 2 * axes.size())
    return s.error() << "pads has " << pads.size() << " elements, expected "
                     << 2 * axes.size();
  for (Dim pad : pads)
    if (pad.isConstant() || pad.dependsOnData())
      s.require(pad >= -maxExtent && pad <= maxExtent,
                "pads holds {0}, which is too large", {pad});

  Dims zeros(x.rank(), 0);
  PadPlan plan = {scatter(axes, ArrayRef(pads).take_front(axes.size()), zeros),
                  scatter(axes, ArrayRef(pads).take_back(axes.size()), zeros)};
  Shape shape;
  for (auto [axis, size, before, after] :
       llvm::enumerate(x.shape, plan.before, plan.after)) {
    Dim extent = size + before + after;
    // A crop may reach into the constants that the other side adds.
    Condition mayReach = (before < 0 && after > 0) || (before > 0 && after < 0);
    bool isExact = before.dependsOnData() || after.dependsOnData() ||
                   s.isGeneral() || mayReach.isTrue();
    if (op.getMode() == "constant" && isExact) {
      Condition isAllPadding = extent >= 0 && min(before, after) < -size;
      before = select(isAllPadding, -size, before);
      after = select(isAllPadding, extent, after);
    }
    Dim kept = size + min(before, 0) + min(after, 0);
    std::string message = "pads crop {0} elements from axis " +
                          std::to_string(axis) + ", expected at most {1}";
    if (op.getMode() == "constant" && !isExact && !mayReach.isFalse())
      s.assume(kept >= 0, message, {size - kept, size});
    else
      s.require(kept >= 0, message, {size - kept, size});
    if (op.getMode() != "constant")
      s.require(kept > 0 || (before <= 0 && after <= 0),
                "axis " + Twine(axis) + " has no element to repeat");
    shape.push_back(extent);
  }
  s.setPlan(plan);
  return s.setResult(shape, x.elementType);
}

static LogicalResult inferAppend(AppendOp op, Inference &s) {
  Facts past = s.get(op.getPast()), update = s.get(op.getUpdate()),
        starts = s.get(op.getStarts());
  if (past.rank() != 4 || update.rank() != 4 || starts.rank() != 1 ||
      !starts.elementType.isSignlessInteger(64) ||
      past.elementType != update.elementType ||
      !past.elementType.isIntOrFloat())
    return s.error()
           << "expected a cache and new rows of one type, and of rank 4";
  for (int64_t axis : {0, 1, 3})
    s.require(past.shape[axis] == update.shape[axis],
              "the cache's extent at axis " + Twine(axis) +
                  " is {0}, expected {1}",
              {past.shape[axis], update.shape[axis]});
  s.require(starts.shape[0] == update.shape[0],
            "there are {0} lengths for {1} sequences",
            {starts.shape[0], update.shape[0]});
  Dim length = s.getInteger(op.getLength(), "the length");
  s.require(length >= past.shape[2], "the cache would shrink to {0} rows",
            {length});
  s.setPlan(AppendPlan{
      op.getUsed() ? s.getInteger(op.getUsed(), "the rows in use") : Dim(-1)});
  update.shape[2] = length;
  return s.setResult(update.shape, update.elementType);
}

void onnxcc::populateMovementRules(ShapeRules &rules) {
  rules.add<AppendOp, inferAppend>();
  rules.add<ConcatOp, inferConcat>();
  rules.add<ExpandOp, inferExpand>();
  rules.add<PadOp, inferPad>();
  rules.add<SliceOp, inferSlice>();
  rules.add<SplitOp, inferSplit>();
  rules.add<TransposeOp, inferTranspose>();
}
