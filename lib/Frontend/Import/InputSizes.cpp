//===- InputSizes.cpp - The options `--shape` and `--dim` -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Text.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace onnxcc {

static_assert(ParsedExtent().value == ShapedType::kDynamic);

namespace {
using Extent = ParsedExtent;
using Shape = ParsedShape;
using Names = SetVector<StringRef>;

struct Input {
  StringRef name;
  Type type;
  /// Absent if the input has no rank.
  std::optional<Shape> declared, shape;
};
} // namespace

static std::string listNames(ArrayRef<StringRef> names) {
  return names.empty() ? "none"
                       : llvm::join(llvm::map_range(names, quote), ", ");
}

//===----------------------------------------------------------------------===//
// The inputs' shapes
//===----------------------------------------------------------------------===//

static StringRef getSymbol(Attribute dims, size_t axis) {
  auto array = dyn_cast_if_present<ArrayAttr>(dims);
  auto symbol = array && axis < array.size() ? dyn_cast<StringAttr>(array[axis])
                                             : nullptr;
  return symbol ? symbol.getValue() : StringRef();
}

static SmallVector<Input> readInputs(func::FuncOp main) {
  SmallVector<Input> inputs;
  for (auto [index, type] : llvm::enumerate(main.getArgumentTypes())) {
    Input &input = inputs.emplace_back();
    input.name = main.getArgAttrOfType<StringAttr>(index, nameAttrName);
    input.type = type;
    if (auto tensor = dyn_cast<RankedTensorType>(type)) {
      Attribute dims = main.getArgAttr(index, dimsAttrName);
      input.declared.emplace();
      for (auto [axis, extent] : llvm::enumerate(tensor.getShape()))
        input.declared->push_back({extent, getSymbol(dims, axis)});
    }
    input.shape = input.declared;
  }
  return inputs;
}

static Names getSymbols(ArrayRef<Input> inputs) {
  Names symbols;
  for (const Input &input : inputs)
    for (const Extent &extent : input.shape.value_or(Shape()))
      if (!extent.symbol.empty())
        symbols.insert(extent.symbol);
  return symbols;
}

static LogicalResult applyShapes(ArrayRef<std::string> options,
                                 MutableArrayRef<Input> inputs,
                                 const Names &symbols, Location file) {
  auto names = llvm::map_to_vector(inputs, [](Input &in) { return in.name; });
  Names seen;
  for (StringRef option : options) {
    auto refuse = [&] {
      return emitError(file) << "--shape " << escapeText(option) << ": ";
    };
    auto [name, text] = option.rsplit('=');
    std::optional<Shape> shape = parseShape(text, symbols.getArrayRef());
    if (!shape)
      return refuse() << "expected an input's name and its extents, such as "
                         "image=1x3x?x?";
    auto *found = llvm::find(names, name);
    if (found == names.end())
      return refuse() << "no input is named " << quote(name)
                      << "; the model has " << listNames(names);
    if (!seen.insert(name))
      return refuse() << "input " << quote(name) << " is given twice";
    Input &input = inputs[found - names.begin()];
    if (!isa<TensorType>(input.type))
      return refuse() << "input " << quote(name) << " is not a tensor";
    input.shape = shape;
  }
  return success();
}

static LogicalResult applyDims(ArrayRef<std::string> options,
                               MutableArrayRef<Input> inputs,
                               const Names &symbols, Location file) {
  DenseMap<StringRef, Extent> values;
  for (StringRef option : options) {
    auto refuse = [&] {
      return emitError(file) << "--dim " << escapeText(option) << ": ";
    };
    auto [name, text] = option.rsplit('=');
    std::optional<Extent> extent = parseExtent(text, symbols.getArrayRef());
    if (!extent)
      return refuse() << "expected a symbolic size and its value, such as "
                         "batch=1";
    if (!symbols.contains(name))
      return refuse() << "no symbolic size is named " << quote(name)
                      << "; the inputs have "
                      << listNames(symbols.getArrayRef());
    // A size that stays free is still the same size wherever it occurs.
    if (ShapedType::isDynamic(extent->value) && extent->symbol.empty())
      extent->symbol = name;
    if (!values.try_emplace(name, *extent).second)
      return refuse() << "size " << quote(name) << " is given twice";
  }
  for (Input &input : inputs)
    if (input.shape)
      for (Extent &extent : *input.shape)
        extent = values.lookup_or(extent.symbol, extent);
  return success();
}

static bool changesRank(const Input &input) {
  return input.declared && input.declared->size() != input.shape->size();
}

/// Whether the input's shape contradicts the declared one, rather than only
/// saying more.
static bool overridesSize(const Input &input) {
  if (!input.declared)
    return false;
  return !llvm::equal(*input.declared, *input.shape,
                      [](const Extent &before, const Extent &after) {
                        return ShapedType::isDynamic(before.value) ||
                               before.value == after.value;
                      });
}

//===----------------------------------------------------------------------===//
// Rewriting the function
//===----------------------------------------------------------------------===//

static void setSymbols(NamedAttrList &attrs, ArrayRef<StringRef> symbols,
                       Builder builder) {
  if (llvm::all_of(symbols, [](StringRef symbol) { return symbol.empty(); }))
    attrs.erase(dimsAttrName);
  else
    attrs.set(dimsAttrName, builder.getStrArrayAttr(symbols));
}

static void writeInputs(func::FuncOp main, ArrayRef<Input> inputs) {
  SmallVector<DictionaryAttr> allAttrs;
  main.getAllArgAttrs(allAttrs);
  for (auto [input, argument, dictionary] :
       llvm::zip_equal(inputs, main.getArguments(), allAttrs)) {
    if (!input.shape)
      continue;
    SmallVector<int64_t> extents;
    SmallVector<StringRef> symbols;
    for (const Extent &extent : *input.shape) {
      extents.push_back(extent.value);
      symbols.push_back(extent.symbol);
    }
    argument.setType(cast<TensorType>(input.type).clone(extents));
    NamedAttrList attrs(dictionary);
    setSymbols(attrs, symbols, Builder(main));
    dictionary = attrs.getDictionary(main.getContext());
  }
  main.setAllArgAttrs(allAttrs);
}

/// Keeps only those of the outputs' symbols that `keep` accepts.
static void filterOutputSymbols(func::FuncOp main,
                                function_ref<bool(StringRef)> keep) {
  SmallVector<DictionaryAttr> allAttrs;
  main.getAllResultAttrs(allAttrs);
  for (DictionaryAttr &dictionary : allAttrs) {
    auto dims = dictionary.getAs<ArrayAttr>(dimsAttrName);
    SmallVector<StringRef> symbols;
    for (size_t axis = 0; dims && axis < dims.size(); ++axis) {
      StringRef symbol = getSymbol(dims, axis);
      symbols.push_back(keep(symbol) ? symbol : StringRef());
    }
    NamedAttrList attrs(dictionary);
    setSymbols(attrs, symbols, Builder(main));
    dictionary = attrs.getDictionary(main.getContext());
  }
  main.setAllResultAttrs(allAttrs);
}

/// Drops the extents of every declared type but the inputs', and the ranks too
/// unless `keepRanks`: they were worked out for other input sizes.
static void forgetDeclaredSizes(func::FuncOp main, bool keepRanks) {
  AttrTypeReplacer forget;
  forget.addReplacement([&](RankedTensorType type) -> Type {
    if (!keepRanks)
      return UnrankedTensorType::get(type.getElementType());
    return type.clone(
        SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic));
  });
  main->getParentOp()->walk([&](Operation *op) {
    for (StringRef name : {hintsAttrName, argumentHintsAttrName})
      if (Attribute hints = op->getDiscardableAttr(name))
        op->setDiscardableAttr(name, forget.replace(hints));
    // MLIR may state the types that an imported graph leaves unknown.
    if (!isa<onnx::NodeOp>(op))
      return;
    for (Value result : op->getResults())
      result.setType(forget.replace(result.getType()));
    for (Region &region : op->getRegions())
      for (Value argument : region.getArguments())
        argument.setType(forget.replace(argument.getType()));
  });
  if (ArrayAttr results = main.getResAttrsAttr())
    main.setResAttrsAttr(cast<ArrayAttr>(forget.replace(results)));
}

/// Whether the model is past import, so that sizes may be folded into it.
static bool isLegalized(func::FuncOp main) {
  return main
      .walk([](Operation *op) {
        return isa<onnx::NodeOp, onnx::ConstantOp, onnx::NoneOp, onnx::YieldOp,
                   func::FuncOp, func::ReturnOp>(op)
                   ? WalkResult::advance()
                   : WalkResult::interrupt();
      })
      .wasInterrupted();
}

LogicalResult applyInputSizes(func::FuncOp main, const ImportOptions &options,
                              Location file) {
  if (options.shapes.empty() && options.dims.empty() &&
      options.overrides.dims.empty())
    return success();
  SmallVector<Input> inputs = readInputs(main);
  Names symbols = getSymbols(inputs);
  if (failed(applyShapes(options.shapes, inputs, symbols, file)))
    return failure();
  symbols.set_union(getSymbols(inputs));
  std::vector<std::string> dims = options.dims;
  auto getName = [](StringRef option) { return option.rsplit('=').first; };
  for (const std::string &option : options.overrides.dims)
    if (symbols.contains(getName(option)) &&
        !llvm::is_contained(llvm::map_range(dims, getName), getName(option)))
      dims.push_back(option);
  if (failed(applyDims(dims, inputs, symbols, file)))
    return failure();

  const Input *overridden = llvm::find_if(inputs, overridesSize);
  bool stale = overridden != inputs.end();
  if (stale && isLegalized(main))
    return emitError(file) << "cannot change the fixed sizes of input "
                           << quote(overridden->name)
                           << " after legalization; start from the ONNX file "
                              "or from the output of --emit=import";
  if (stale)
    forgetDeclaredSizes(main, llvm::none_of(inputs, changesRank));
  writeInputs(main, inputs);
  symbols.set_subtract(getSymbols(inputs));
  filterOutputSymbols(main, [&](StringRef symbol) {
    return !stale && !symbols.contains(symbol);
  });
  Block &body = main.front();
  main.setType(FunctionType::get(main.getContext(), body.getArgumentTypes(),
                                 body.getTerminator()->getOperandTypes()));
  return success();
}

} // namespace onnxcc
