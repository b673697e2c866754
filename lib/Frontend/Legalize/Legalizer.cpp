//===- Legalizer.cpp - The sweep from imported nodes to typed ops ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalizer.h"
#include "Contrib/Contrib.h"

#include "onnxcc/Frontend/Legalize/Payload.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/Iterators.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace onnxcc::legalize {

Route getRoute(StringRef domain, StringRef type, int64_t version) {
  if (std::optional<Versions> known = Schema::getOpsets(domain);
      known && version != Node::newest && !known->contains(version))
    return Route::Unsupported;
  bool isStandard = Schema::find(domain, type).has_value();
  if (isStandard && !Schema::find(domain, type, version) &&
      Operators::get().getUpgrades(getFullName(domain, type), version).empty())
    return Route::Unsupported;
  if (Operators::get().getExpansion(getFullName(domain, type), version))
    return Route::Expansion;
  if ((isStandard || version == Node::newest) &&
      Inference::hasRule(("onnx." + type).str()))
    return Route::Primitive;
  std::optional<Schema> newest = Schema::find(domain, type);
  return newest && newest->hasFunctionBody() ? Route::FunctionBody
                                             : Route::Unsupported;
}

int64_t getOpset(onnx::NodeOp node) {
  int64_t version = std::min(node.getVersionAttr().getInt(), Node::newest - 1);
  // Files have these from before the standard took them in.
  int64_t first = llvm::StringSwitch<int64_t>(node.getOpType())
                      .Case("LayerNormalization", 17)
                      .Case("ThresholdedRelu", 10)
                      .Default(0);
  return node.getDomain().empty() && version > 0 ? std::max(version, first)
                                                 : version;
}

LocalFunctions::LocalFunctions(ModuleOp module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    auto get = [&](StringRef name) {
      auto text = function->getAttrOfType<StringAttr>(name);
      return text ? text.getValue() : StringRef();
    };
    if (function->hasAttr("onnx.op_type"))
      functions[{get("onnx.domain"), get("onnx.op_type"),
                 get("onnx.overload")}] = function;
  }
}

func::FuncOp LocalFunctions::lookup(onnx::NodeOp node) const {
  return functions.lookup(
      {node.getDomain(), node.getOpType(), node.getOverload()});
}

void eraseUnused(Operation *root, function_ref<bool(Operation *)> isKept) {
  // An op goes before those in its regions, which may free more before it.
  root->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (!isa_and_nonnull<onnx::ONNXDialect>(op->getDialect()) ||
        isa<onnx::YieldOp>(op) || !op->use_empty() || (isKept && isKept(op)))
      return WalkResult::advance();
    op->erase();
    return WalkResult::skip();
  });
}

bool isAssertion(Operation *op) {
  auto node = dyn_cast<onnx::NodeOp>(op);
  return isa<onnx::CheckOp>(op) ||
         (node && node.getDomain() == payload::customCallDomain &&
          node.getOpType() == "shape_assertion");
}

bool isUnknown(Value value) {
  return value && isa<onnx::UnknownType>(value.getType());
}

OwningOpRef<func::FuncOp> createTarget(func::FuncOp source, TypeRange inputs) {
  OwningOpRef<func::FuncOp> target = source.cloneWithoutRegions();
  target->setType(
      FunctionType::get(source.getContext(), inputs, source.getResultTypes()));
  for (auto [input, original] : llvm::zip(
           target->addEntryBlock()->getArguments(), source.getArguments()))
    input.setLoc(original.getLoc());
  return target;
}

Legalizer::Legalizer(func::FuncOp target, const LocalFunctions &functions,
                     const Expansions &overrides)
    : builder(OpBuilder::atBlockEnd(&target.front())), analysis(target),
      scalarInputs(target), ties(*this), target(target), functions(functions),
      overrides(overrides),
      none(onnx::NoneOp::create(builder, target.getLoc())),
      unknown(UnrealizedConversionCastOp::create(
                  builder, target.getLoc(),
                  builder.getType<onnx::UnknownType>(), ValueRange())
                  .getResult(0)) {
  discarded.emplaceBlock();
  analysis.inferBlock = [this](Block &block) { return fillBlock(block); };
  analysis.rebuildsBlocks = true;
  analysis.settleLength = [this](Value tensor) { return forkOnLength(tensor); };
  if (!analysis.isGeneral)
    analysis.meet = [this](Dim a, Dim b) { ties.meet(a, b); };
}

Legalizer::~Legalizer() { discarded.dropAllReferences(); }

Values Legalizer::run(func::FuncOp source) {
  constexpr int64_t leastSteps = 50'000, stepsForEachOp = 16;
  stepsLeft = leastSteps;
  source->getParentOp()->walk(
      [&](Operation *) { stepsLeft += stepsForEachOp; });
  Frame frame;
  Values outputs = sweep(source.front(), target.getArguments(), frame);
  scalarInputs.noteRankMatters(outputs);
  return outputs;
}

bool Legalizer::hasAssumed() {
  return target
      .walk([&](Operation *op) {
        return assuming.contains(op) ? WalkResult::interrupt()
                                     : WalkResult::advance();
      })
      .wasInterrupted();
}

void Legalizer::removeDeadOps() {
  discarded.dropAllReferences();
  eraseUnused(target, [&](Operation *op) { return checking.contains(op); });
  if (unknown.use_empty())
    unknown.getDefiningOp()->erase();
  target.walk([&](Operation *op) {
    if (op->use_empty() && op->hasTrait<onnx::TypedOperator>())
      op->setAttr(onnx::checkedAttrName, builder.getUnitAttr());
  });
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

Location Legalizer::Frame::locate(Operation *op) const {
  if (!caller)
    return op->getLoc();
  return isHidden ? getBodyLocation(*caller)
                  : Location(CallSiteLoc::get(op->getLoc(), *caller));
}

Values Legalizer::sweep(Block &block, ValueRange arguments, Frame &frame) {
  frame.values.map(block.getArguments(), arguments);
  sweep(llvm::to_vector(llvm::make_pointer_range(block.without_terminator())),
        frame);
  return llvm::map_to_vector(
      block.getTerminator()->getOperands(),
      [&](Value value) { return frame.values.lookup(value); });
}

/// The sweep goes on, so that one run finds the errors of other branches.
void Legalizer::skip(Operation *op, Frame &frame) {
  if (attempt || overflow) {
    if (attempt && !hasErrors)
      attempt->isUnsupported = true;
    for (Value result : op->getResults())
      frame.values.map(result, unknown);
    return;
  }
  // What has been mapped within the op's regions is discarded.
  IRMapping outer;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
        outer.map(operand, frame.values.lookup(operand));
  });
  Operation *copy = builder.clone(*op, outer);
  frame.values.map(op->getResults(), copy->getResults());
  copy->setLoc(frame.locate(op));
  for (Value result : copy->getResults())
    if (isPresent(result))
      result.setType(builder.getType<onnx::UnknownType>());
}

std::optional<Legalizer::Fork> Legalizer::step(Operation *op, Frame &frame) {
  std::optional<Values> results;
  if (!overflow && !(attempt && hasErrors)) {
    if (std::optional<Fork> fork = forkOnRank(op, frame))
      return fork;
    bool hadErrors = hasErrors, hadMetLimit = hasMetLimit;
    results = visit(op, frame);
    if (pendingFork) {
      hasErrors = hadErrors;
      hasMetLimit = hadMetLimit;
      return std::exchange(pendingFork, std::nullopt);
    }
  }
  if (results)
    frame.values.map(op->getResults(), *results);
  else
    skip(op, frame);
  return std::nullopt;
}

Graph Legalizer::readGraph(Region &region, Frame &frame) {
  Block &block = region.front();
  return {block.getNumArguments(), block.back().getNumOperands(),
          [this, &block, &frame](ValueRange arguments) {
            Values results = sweep(block, arguments, frame);
            return llvm::any_of(results, isUnknown) ? std::nullopt
                                                    : std::optional(results);
          },
          block.back().getAttrOfType<ArrayAttr>("onnx.argument_hints")};
}

void Legalizer::read(Operation *op, Frame &frame, Node &node) {
  SmallVector<StringRef> graphNames;
  DictionaryAttr attrs = op->getAttrDictionary();
  if (auto generic = dyn_cast<onnx::NodeOp>(op)) {
    node.domain = generic.getDomain();
    node.type = generic.getOpType();
    node.version = getOpset(generic);
    attrs = generic.getNodeAttrs();
    llvm::append_range(graphNames,
                       generic.getRegionNames().getAsValueRange<StringAttr>());
  } else if (auto schema = Schema::findTyped(op->getName().stripDialect())) {
    node.domain = schema->getDomain();
    node.type = schema->getType();
    node.version = schema->getVersion();
    graphNames = schema->getGraphNames();
    node.isVerified = llvm::all_of(op->getOperands(), [&](Value x) {
      return !isUnknown(x) &&
             onnx::areCompatible(x.getType(), frame.values.lookup(x).getType());
    });
  } else if (op->hasTrait<onnx::TypedOperator>()) {
    node.type = op->getName().stripDialect();
    node.version = Node::newest;
  } else {
    node.error() << "op " << op->getName() << " is not of the ONNX dialect";
  }

  for (Value operand : op->getOperands())
    node.inputs.emplace_back(node, frame.values.lookup(operand));
  auto hints = op->getAttrOfType<ArrayAttr>("onnx.hints");
  for (OpResult result : op->getResults()) {
    Type type = frame.hints.lookup_or(result, result.getType());
    if (hints && result.getResultNumber() < hints.size() && isPresent(result))
      if (auto hint = dyn_cast<TypeAttr>(hints[result.getResultNumber()]))
        type = hint.getValue();
    node.outputs.push_back(type);
  }

  for (NamedAttribute attr : attrs) {
    auto reference = dyn_cast<DictionaryAttr>(attr.getValue());
    auto name = reference ? reference.getAs<StringAttr>("ref") : nullptr;
    if (attr.getName().strref().starts_with("onnx."))
      continue;
    if (!name)
      node.attrs.all.push_back(attr);
    else if (Attribute value = frame.attrs.get(name))
      node.attrs.all.append(attr.getName(), value);
    else if (auto graph = frame.graphs.find(name); graph != frame.graphs.end())
      node.graphs[attr.getName()] = graph->second;
  }
  for (auto [name, region] : llvm::zip(graphNames, op->getRegions())) {
    if (region.hasOneBlock() && region.front().mightHaveTerminator())
      node.graphs[name] = readGraph(region, frame);
  }
}

std::optional<Values> Legalizer::visit(Operation *op, Frame &frame) {
  if (isa<onnx::NoneOp>(op))
    return Values{none};
  if (auto constant = dyn_cast<onnx::ConstantOp>(op))
    return Values{onnx::ConstantOp::create(builder, frame.locate(op),
                                           constant.getValue())};
  if (isa<onnx::CheckOp>(op)) {
    auto isReady = [&](Value x) {
      return frame.values.lookup(x).getType() == x.getType();
    };
    if (!llvm::all_of(op->getOperands(), isReady))
      return std::nullopt;
    Operation *copy = builder.clone(*op, frame.values);
    copy->setLoc(frame.locate(op));
    (void)infer(copy);
    return Values();
  }
  if (op->hasAttr(payload::problemAttrName))
    return std::nullopt;

  Node node(*this, frame.locate(op));
  node.isHidden = frame.isHidden;
  read(op, frame, node);
  if (node.hasFailed())
    return std::nullopt;
  if (auto generic = dyn_cast<onnx::NodeOp>(op))
    if (func::FuncOp function = functions.lookup(generic))
      return inlineCall(node, function, /*isHidden=*/false);
  if (llvm::any_of(node.inputs, [](Expr x) { return isUnknown(x.getValue()); }))
    return std::nullopt;

  if (auto generic = dyn_cast<onnx::NodeOp>(op))
    skipRounding(generic, node);

  // In old opsets, the mere presence of an output can change the meaning.
  std::optional<Schema> schema = Schema::find(node.domain, node.type);
  for (auto [index, result] : llvm::enumerate(op->getResults()))
    if (result.use_empty() && node.type != "BatchNormalization" &&
        (schema ? schema->isOptionalOutput(index)
                : node.domain == vendorDomain && index > 0))
      node.outputs[index] = builder.getNoneType();
  bool isPrimitive =
      isRewriting && Inference::hasRule(op->getName().getStringRef());
  if (isPrimitive)
    node.version = Node::newest;
  if (auto found = frame.choices.find(op); found != frame.choices.end())
    node.choice = found->second;
  llvm::SaveAndRestore<const Node *> savedNode(current, &node);
  llvm::SaveAndRestore savedOrigin(origin, {op, &frame});
  Values inputs =
      llvm::map_to_vector(node.inputs, std::mem_fn(&Expr::getValue));
  std::optional<Values> results = legalize(node, isPrimitive);
  if (results)
    scalarInputs.note(node, inputs, *results);
  return results;
}

} // namespace onnxcc::legalize
