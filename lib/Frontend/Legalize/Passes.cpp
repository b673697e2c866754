//===- Passes.cpp - Legalizing a model, and verifying it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/Passes.h"

#include "Legalizer.h"

#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Frontend/Import/Limits.h"
#include "onnxcc/Frontend/Legalize/Quantization.h"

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
    if (isa<UnrankedTensorType>(input.getType()))
      emitError(input.getLoc())
          << "the model does not declare its rank; give it with --shape";
    else if (!onnx::isValueType(input.getType()))
      emitError(input.getLoc())
          << "an input of type " << input.getType() << " is not supported";
    else
      continue;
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

static LogicalResult sweep(ModuleOp module, const Expansions &overrides,
                           bool isRewriting) {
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
  if (failed(checkInputs(source))) {
    reportUnsupported(source);
    return failure();
  }

  OwningOpRef<func::FuncOp> target = source.cloneWithoutRegions();
  for (auto [input, original] : llvm::zip(
           target->addEntryBlock()->getArguments(), source.getArguments()))
    input.setLoc(original.getLoc());
  LocalFunctions functions(module);
  Legalizer legalizer(*target, functions, overrides);
  legalizer.isRewriting = isRewriting;
  Values outputs = legalizer.run(source);
  func::ReturnOp::create(legalizer.builder, source.getLoc(), outputs);
  legalizer.removeDeadOps();
  for (auto [index, output] : llvm::enumerate(outputs)) {
    if (isPresent(output))
      continue;
    emitError(source.getLoc()) << "output " << index << " has no value";
    legalizer.hasErrors = true;
  }
  if (legalizer.hasErrors) {
    reportUnsupported(source);
    return failure();
  }

  setOutputs(*target, outputs);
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
  return sweep(module, overrides, /*isRewriting=*/true);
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
    if (failed(sweep(getOperation(), overrides, /*isRewriting=*/false)))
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
