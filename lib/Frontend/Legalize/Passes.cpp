//===- Passes.cpp - Legalizing a model, and verifying it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/Passes.h"

#include "Legalizer.h"

#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Frontend/Import/Limits.h"
#include "onnxcc/Frontend/Legalize/General.h"
#include "onnxcc/Frontend/Legalize/Quantization.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace onnxcc::legalize {

#define GEN_PASS_DEF_LEGALIZE
#define GEN_PASS_DEF_PRINTOPERATORS
#define GEN_PASS_DEF_VERIFYLEGAL
#include "onnxcc/Frontend/Legalize/Passes.h.inc"

static onnx::NodeOp findNode(Operation *root) {
  onnx::NodeOp found;
  root->walk([&](onnx::NodeOp node) {
    found = node;
    return WalkResult::interrupt();
  });
  return found;
}

//===----------------------------------------------------------------------===//
// The signature
//===----------------------------------------------------------------------===//

static LogicalResult checkInputs(func::FuncOp main) {
  bool areValid = true;
  for (BlockArgument input : main.getArguments()) {
    if (onnx::isValueType(input.getType()))
      continue;
    emitError(input.getLoc())
        << "an input of type " << input.getType() << " is not supported";
    areValid = false;
  }
  return success(areValid);
}

/// The declared types of the outputs give way to the inferred ones.
static void setOutputs(func::FuncOp function, ValueRange outputs) {
  function.setType(FunctionType::get(
      function.getContext(), function.getArgumentTypes(), outputs.getTypes()));
  for (auto [index, type] : llvm::enumerate(outputs.getTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    auto names = function.getResultAttrOfType<ArrayAttr>(index, "onnx.dims");
    auto remove = [&, index = index](StringRef name) {
      function.removeResultAttr(index,
                                StringAttr::get(function.getContext(), name));
    };
    remove("onnx.hint");
    if (names && (!tensor || names.size() != tensor.getShape().size()))
      remove("onnx.dims");
  }
}

/// False for the output of a later stage, which passes through this one.
static bool isGraph(func::FuncOp function) {
  return function && function.getBody().hasOneBlock() &&
         (function.front().without_terminator().empty() ||
          llvm::any_of(function.front(), [](Operation &op) {
            return isa_and_nonnull<onnx::ONNXDialect>(op.getDialect());
          }));
}

//===----------------------------------------------------------------------===//
// The sweep
//===----------------------------------------------------------------------===//

namespace {
struct SweepOptions {
  const Expansions &overrides;
  bool isRewriting = false, isGeneral = false, guessesRanks = false;
};

/// What came of one sweep.
struct Outcome {
  /// Null after an error, or if a fork has made too many copies.
  OwningOpRef<func::FuncOp> function;
  std::optional<Location> overflow;
  /// The scalar inputs whose other shapes a general program should take.
  SmallVector<unsigned> openScalars;
};
} // namespace

/// Each multiplies the copies of what depends on it.
static constexpr size_t maxOpenScalars = 3;

static Outcome sweepOnce(func::FuncOp source, const SweepOptions &options,
                         TypeRange inputs, ForkLimits limits) {
  Outcome outcome;
  OwningOpRef<func::FuncOp> target = createTarget(source, inputs);
  Builder builder(source);
  if (options.isGeneral)
    target.get()->setAttr(onnx::generalAttrName, builder.getUnitAttr());
  auto module = source->getParentOfType<ModuleOp>();
  LocalFunctions functions(module);
  Legalizer legalizer(*target, functions, options.overrides);
  legalizer.isRewriting = options.isRewriting;
  legalizer.limits = limits;
  legalizer.ties.bindsPlainSizes = isAsImported(module) && isSmall(module);
  Values outputs = legalizer.run(source);
  func::ReturnOp::create(legalizer.builder, source.getLoc(), outputs);
  legalizer.removeDeadOps();
  for (auto [index, output] : llvm::enumerate(outputs)) {
    if (isPresent(output))
      continue;
    emitError(source.getLoc()) << "output " << index << " has no value";
    legalizer.hasErrors = true;
  }
  if (!legalizer.hasErrors)
    outcome.overflow = legalizer.overflow;
  if (legalizer.hasErrors || legalizer.overflow)
    return outcome;

  setOutputs(*target, outputs);
  if (isAsImported(module))
    for (unsigned input = 0; input < inputs.size(); ++input) {
      if (legalizer.scalarInputs.takesList(input))
        target->setArgAttr(input, onnx::takesListAttrName,
                           builder.getUnitAttr());
      if (legalizer.scalarInputs.takesOthers(input))
        outcome.openScalars.push_back(input);
    }
  if (outcome.openScalars.size() > maxOpenScalars)
    outcome.openScalars.clear();
  if (legalizer.hasAssumed() || !outcome.openScalars.empty())
    target.get()->setAttr(onnx::assumesAttrName, builder.getUnitAttr());
  outcome.function = std::move(target);
  return outcome;
}

/// Follows fewer ranks if there are too many copies otherwise.
static OwningOpRef<func::FuncOp> legalizeFunction(func::FuncOp source,
                                                  const SweepOptions &options) {
  SmallVector<Type> declared(source.getArgumentTypes()), open = declared;
  SmallVector<std::pair<TypeRange, ForkLimits>> plans;
  if (options.isGeneral) {
    for (unsigned input :
         sweepOnce(source, {options.overrides}, declared, {}).openScalars)
      open[input] = UnrankedTensorType::get(getElementTypeOrSelf(open[input]));
    if (open != declared)
      for (int64_t maxInputRank : {5, 2, 1})
        plans.push_back({open, {/*forksOnSqueeze=*/true, maxInputRank}});
  }
  plans.append({{declared, {}}, {declared, {/*forksOnSqueeze=*/false}}});
  Outcome outcome;
  for (auto [inputs, limits] : plans)
    if (outcome = sweepOnce(source, options, inputs, limits); !outcome.overflow)
      return std::move(outcome.function);
  emitError(*outcome.overflow)
      << "ranks that depend on the call, from here on, need too many copies of "
         "the nodes that follow";
  return nullptr;
}

static LogicalResult sweep(ModuleOp module, const SweepOptions &options) {
  auto source = module.lookupSymbol<func::FuncOp>("main");
  if (!isOnnxGraph(module) || !isGraph(source))
    return success();
  if (failed(checkCalls(source)))
    return failure();
  // A typed op without uses may be there for its check.
  eraseUnused(module, [](Operation *op) {
    return isAssertion(op) ||
           !isa<onnx::NodeOp, onnx::ConstantOp, onnx::NoneOp>(op);
  });
  OwningOpRef<func::FuncOp> target;
  if (succeeded(checkInputs(source)) &&
      (source->hasAttr(onnx::generalAttrName) ||
       succeeded(
           settleInputRanks(source, options.overrides, options.guessesRanks))))
    target = legalizeFunction(source, options);
  if (!target) {
    reportUnsupported(source);
    return failure();
  }

  source.erase();
  if (!findNode(*target))
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function->hasAttr("onnx.op_type"))
        function.erase();
  module.push_back(target.release());
  return success();
}

LogicalResult rewriteModule(ModuleOp module, const Expansions &overrides) {
  return sweep(module, {overrides, /*isRewriting=*/true});
}

/// The expansion of a primitive's newest form only tidies it.
static Route getFinalRoute(const Schema &schema) {
  std::string name = getFullName(schema.getDomain(), schema.getType());
  Route route =
      getRoute(schema.getDomain(), schema.getType(), schema.getVersion());
  if (route == Route::Expansion &&
      Inference::hasRule(("onnx." + schema.getType()).str()) &&
      Operators::get().getExpansion(name, schema.getVersion()) ==
          Operators::get().getExpansion(name, Node::newest))
    return Route::Primitive;
  return route;
}

namespace {
struct LegalizePass : impl::LegalizeBase<LegalizePass> {
  using LegalizeBase::LegalizeBase;
  void runOnOperation() override {
    Expansions overrides;
    if (keepQDQ) {
      overrides["DequantizeLinear"] = [](Node &node) {
        return node.defer(expandDequantizeLinear);
      };
      overrides["QuantizeLinear"] = [](Node &node) {
        return node.defer(expandQuantizeLinear);
      };
    }
    if (failed(sweep(getOperation(),
                     {overrides, /*isRewriting=*/false, general, guessRanks})))
      signalPassFailure();
  }
};

struct VerifyLegalPass : impl::VerifyLegalBase<VerifyLegalPass> {
  void runOnOperation() override {
    auto main = getOperation().lookupSymbol<func::FuncOp>("main");
    onnx::NodeOp node = main ? findNode(main) : nullptr;
    if (!node) {
      if (isOnnxGraph(getOperation()))
        setStage(getOperation(), Stage::Onnx);
      return;
    }
    if (!reportUnsupported(main))
      emitError(node.getLoc()) << "the node has not been legalized";
    signalPassFailure();
  }
};

struct PrintOperatorsPass : impl::PrintOperatorsBase<PrintOperatorsPass> {
  void runOnOperation() override {
    static constexpr StringLiteral routes[] = {"unsupported", "expansion",
                                               "primitive", "function"};
    std::map<std::pair<std::string, int64_t>, Route> all;
    for (const Schema &schema : Schema::getAll())
      all[{getFullName(schema.getDomain(), schema.getType()),
           schema.getVersion()}] = getFinalRoute(schema);
    for (const auto &[key, route] : all) {
      const auto &[name, version] = key;
      bool isUpgraded = !Operators::get().getUpgrades(name, version).empty();
      llvm::outs() << name << ' ' << version << ' '
                   << routes[static_cast<size_t>(route)]
                   << (isUpgraded ? " upgraded\n" : "\n");
    }
  }
};
} // namespace

} // namespace onnxcc::legalize
