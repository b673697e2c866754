//===- Properties.cpp - The properties of StableHLO ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace onnxcc::payload {

/// By op, in the order in which they are stored, which is the alphabet's.
static llvm::StringMap<SmallVector<StringRef>> listProperties() {
  llvm::StringMap<SmallVector<StringRef>> table;
#define ONNXCC_VHLO_OP(op, names) llvm::SplitString(names, table["vhlo." op]);
#include "Properties.def"
#undef ONNXCC_VHLO_OP
  return table;
}

static const llvm::StringMap<SmallVector<StringRef>> &getProperties() {
  static const auto table = listProperties();
  return table;
}

bool isKnownVersion(StringRef opName) {
  return opName.ends_with("_v1") || getProperties().contains(opName);
}

namespace {
/// An interface attaches only to an op whose dialect is loaded.
struct VhloDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VhloDialect)

  explicit VhloDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<VhloDialect>()) {
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return "vhlo"; }
};

struct PropertyReader : BytecodeOpInterface::FallbackModel<PropertyReader> {
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
    for (StringRef name : getProperties().at(state.name.getStringRef())) {
      Attribute value;
      if (failed(reader.readAttribute(value)))
        return failure();
      state.attributes.set(name, value);
    }
    return success();
  }

  void writeProperties(Operation *, DialectBytecodeWriter &) const {
    llvm_unreachable("a payload is written without properties");
  }
};
} // namespace

void registerProperties(MLIRContext *context) {
  context->loadDialect<VhloDialect>();
  for (StringRef name : getProperties().keys())
    OperationName(name, context).attachInterface<PropertyReader>();
}

} // namespace onnxcc::payload
