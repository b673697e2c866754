//===- Description.cpp - The model's description of itself ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The constants here mirror the structs of `Runtime/API.h` and `Runtime/ABI.h`,
// whose layout is the same on every 64-bit target.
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

  /// `size` is that of the C struct, and catches a field that we lack.
  Constant *record([[maybe_unused]] size_t size, ArrayRef<Constant *> fields) {
    Constant *data = ConstantStruct::getAnon(fields);
    assert(module.getDataLayout().getTypeAllocSize(data->getType()) == size);
    return data;
  }

  Constant *integers(ArrayRef<int64_t> values) {
    return addressOf(ConstantDataArray::get(getContext(), values));
  }

  Constant *valueInfo(const ValueInfo &value) {
    SmallVector<Constant *> dimNames;
    for (const std::string &name : value.dimNames)
      dimNames.push_back(string(name));
    return addressOf(
        record(sizeof(onnxcc_value_info),
               {getInt32(sizeof(onnxcc_value_info)), getInt32(value.kind),
                getInt32(value.elementType),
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

static void addGetter(DataBuilder &b, Constant *first, const TargetInfo &target,
                      const CodeGenOptions &options) {
  Module *module = cast<GlobalVariable>(first)->getParent();
  Function *getter = Function::Create(
      FunctionType::get(b.getPtrTy(), /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, getLibrarySymbol(options.name), module);
  getter->setDoesNotThrow();
  // It runs before the CPU has been checked.
  getter->addFnAttr("target-cpu", target.isAArch64() ? "generic" : "x86-64");
  getter->addFnAttr("target-features", "");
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
                            const TargetInfo &target,
                            const CodeGenOptions &options) {
  DataBuilder b(*entry.getParent());
  std::vector<Property> properties = signature.properties;
  bool hasFile = !options.weightsFile.empty();
  if (hasFile)
    properties.emplace_back("weights file", options.weightsFile);
  Constant *library = b.record(
      sizeof(onnxcc_library),
      {b.getInt32(sizeof(onnxcc_library)), b.getInt32(ONNXCC_API_VERSION),
       b.external("onnxccApi"), b.string(options.name),
       b.string(ONNXCC_VERSION), b.string(target.triple), b.string(target.cpu),
       b.string(join(target.getRequiredFeatures(), ",")),
       b.getInt64(signature.inputs.size()), b.valueInfos(signature.inputs),
       b.getInt64(signature.outputs.size()), b.valueInfos(signature.outputs),
       b.getInt64(properties.size()), b.properties(properties),
       b.getInt64(options.weightBytes)});
  std::string takesList;
  for (const ValueInfo &input : signature.inputs)
    takesList += static_cast<char>(input.takesList);
  SmallVector<int64_t> offsets = {0};
  for (const std::string &text : signature.strings)
    offsets.push_back(offsets.back() + static_cast<int64_t>(text.size()));
  Constant *program = b.addressOf(b.record(
      sizeof(OnnxccProgram),
      {library, &entry,
       hasFile ? b.null() : b.external(getWeightsSymbol(options)),
       b.string(options.weightsFile), b.getInt64(options.weightsOffset),
       b.getInt64(options.weightsDigest), b.getInt64(signature.strings.size()),
       b.integers(offsets), b.string(join(signature.strings, "")),
       b.string(takesList),
       options.hasGeneral
           ? b.external(getProgramSymbol(options.program, /*isGeneral=*/true))
           : b.null()}));
  if (options.program == 0 && !options.isGeneral)
    return addGetter(b, program, target, options);
  auto *exposed = cast<GlobalVariable>(program);
  exposed->setName(getProgramSymbol(options.program, options.isGeneral));
  exposed->setLinkage(GlobalValue::ExternalLinkage);
  exposed->setVisibility(GlobalValue::HiddenVisibility);
}
