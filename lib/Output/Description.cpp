//===- Description.cpp - The model's description of itself ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The constants here mirror the structs of `Runtime/API.h` and `Runtime/ABI.h`.
//
//===----------------------------------------------------------------------===//

#include "Description.h"

#include "onnxcc/Runtime/ABI.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace onnxcc;

namespace {
class DataBuilder : public IRBuilder<> {
public:
  explicit DataBuilder(Module &module)
      : IRBuilder(module.getContext()), module(module) {}

  Constant *null() { return Constant::getNullValue(getPtrTy()); }

  Constant *addressOf(Constant *data) {
    auto *global =
        new GlobalVariable(module, data->getType(), /*isConstant=*/true,
                           GlobalValue::PrivateLinkage, data, "description");
    global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    return global;
  }

  Constant *external(StringRef name) {
    auto *global =
        new GlobalVariable(module, getInt8Ty(), /*isConstant=*/true,
                           GlobalValue::ExternalLinkage, nullptr, name);
    global->setVisibility(GlobalValue::HiddenVisibility);
    return global;
  }

  Constant *string(StringRef text) {
    return addressOf(ConstantDataArray::getString(getContext(), text));
  }

  Constant *pointers(ArrayRef<Constant *> elements) {
    return addressOf(ConstantArray::get(
        ArrayType::get(getPtrTy(), elements.size()), elements));
  }

  Constant *count(size_t number) {
    return ConstantInt::get(getIntPtrTy(module.getDataLayout()), number);
  }

  /// `size` is that of the C struct here, and catches a field that we lack.
  Constant *record([[maybe_unused]] size_t size, ArrayRef<Constant *> fields) {
    Constant *data = ConstantStruct::getAnon(fields);
    assert(module.getDataLayout().getPointerSize() != sizeof(void *) ||
           module.getDataLayout().getTypeAllocSize(data->getType()) == size);
    return data;
  }

  /// The same, for a struct that starts with its size on the target.
  Constant *sizedRecord(size_t size, SmallVector<Constant *> fields) {
    fields.insert(fields.begin(), getInt32(0));
    fields[0] = getInt32(module.getDataLayout().getTypeAllocSize(
        record(size, fields)->getType()));
    return record(size, fields);
  }

  Constant *integers(ArrayRef<int64_t> values) {
    return addressOf(ConstantDataArray::get(getContext(), values));
  }

  Constant *valueInfo(const ValueInfo &value) {
    SmallVector<Constant *> dimNames;
    for (const std::string &name : value.dimNames)
      dimNames.push_back(string(name));
    return addressOf(sizedRecord(
        sizeof(onnxcc_value_info),
        {getInt32(value.kind), getInt32(value.elementType),
         getInt32(value.hasRank ? value.shape.size() : ONNXCC_DYNAMIC),
         string(value.name), integers(value.shape), pointers(dimNames),
         value.element ? valueInfo(*value.element) : null(),
         getInt64(value.updatedInput)}));
  }

  Constant *valueInfos(ArrayRef<ValueInfo> values) {
    SmallVector<Constant *> infos;
    for (const ValueInfo &value : values)
      infos.push_back(valueInfo(value));
    return pointers(infos);
  }

  Constant *properties(ArrayRef<Property> list) {
    SmallVector<Constant *> texts;
    for (const auto &[key, value] : list)
      texts.append({string(key), string(value)});
    return pointers(texts);
  }

private:
  Module &module;
};
} // namespace

static std::string getProgramSymbol(unsigned program, bool isGeneral = false) {
  return (isGeneral ? "onnxccGeneralProgram" : "onnxccProgram") +
         std::to_string(program);
}

static void addGetter(DataBuilder &b, Constant *first, const Backend &backend,
                      const CodeGenOptions &options) {
  Module *module = cast<GlobalVariable>(first)->getParent();
  Function *getter = Function::Create(
      FunctionType::get(b.getPtrTy(), /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, getLibrarySymbol(options.name), module);
  getter->setDoesNotThrow();
  // It runs before the CPU has been checked.
  getter->addFnAttr("target-cpu", backend.getBaseline());
  getter->addFnAttr("target-features", "");
  if (backend.target.is(Architecture::WebAssembly)) {
    getter->addFnAttr("wasm-export-name", "library");
    getter->addFnAttr("target-features", backend.features);
  }
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", getter));

  SmallVector<Constant *> programs = {first};
  while (programs.size() < options.numPrograms)
    programs.push_back(b.external(getProgramSymbol(programs.size())));
  Value *chosen = first;
  if (programs.size() > 1)
    chosen = b.CreateCall(
        module->getOrInsertFunction("onnxccChooseProgram", b.getPtrTy(),
                                    b.getPtrTy(), b.getInt64Ty()),
        {b.pointers(programs), b.getInt64(programs.size())});
  b.CreateRet(chosen);
}

void onnxcc::addDescription(Function &entry, const Signature &signature,
                            const Backend &backend,
                            const CodeGenOptions &options) {
  DataBuilder b(*entry.getParent());
  std::vector<Property> properties = signature.properties;
  const TargetInfo &target = backend.target;
  if (options.hasWeightsFile)
    properties.emplace_back("weights file", options.weightsFile);
  Constant *library = b.sizedRecord(
      sizeof(onnxcc_library),
      {b.getInt32(ONNXCC_API_VERSION), b.external("onnxccApi"),
       b.string(options.name), b.string(ONNXCC_VERSION),
       b.string(target.platform->triple), b.string(target.cpu),
       b.string(backend.features), b.count(signature.inputs.size()),
       b.valueInfos(signature.inputs), b.count(signature.outputs.size()),
       b.valueInfos(signature.outputs), b.count(properties.size()),
       b.properties(properties), b.getInt64(options.weightBytes)});
  std::string takesList;
  for (const ValueInfo &input : signature.inputs)
    takesList += static_cast<char>(input.takesList);
  SmallVector<int64_t> offsets = {0};
  for (const std::string &text : signature.strings)
    offsets.push_back(offsets.back() + static_cast<int64_t>(text.size()));
  Constant *summary = b.null();
  if (!options.summary.empty()) {
    summary = b.string(options.summary);
    cast<GlobalVariable>(summary)->setSection(summarySection);
    cast<GlobalVariable>(summary)->setUnnamedAddr(
        GlobalValue::UnnamedAddr::None);
  }
  Constant *program = b.addressOf(b.record(
      sizeof(OnnxccProgram),
      {library, &entry,
       options.linksWeights ? b.external(weightsSymbol) : b.null(),
       b.string(options.weightsFile), b.getInt64(options.weightsOffset),
       b.getInt64(options.ownWeightBytes), b.getInt64(options.weightsDigest),
       b.getInt64(signature.strings.size()), b.integers(offsets),
       b.string(join(signature.strings, "")), b.string(takesList),
       options.hasGeneral
           ? b.external(getProgramSymbol(options.program, /*isGeneral=*/true))
           : b.null(),
       b.string(join(target.getRequiredFeatures(), ",")), summary}));
  if (options.program == 0 && !options.isGeneral)
    return addGetter(b, program, backend, options);
  auto *exposed = cast<GlobalVariable>(program);
  exposed->setName(getProgramSymbol(options.program, options.isGeneral));
  exposed->setLinkage(GlobalValue::ExternalLinkage);
  exposed->setVisibility(GlobalValue::HiddenVisibility);
}
