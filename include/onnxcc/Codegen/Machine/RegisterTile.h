//===- RegisterTile.h - The shape of a contraction's accumulators ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_MACHINE_REGISTERTILE_H
#define ONNXCC_CODEGEN_MACHINE_REGISTERTILE_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

namespace onnxcc {

/// `target` less the registers that such products take without an instruction.
TargetInfo reserveRegisters(TargetInfo target, GroupKind kind);

/// The most rows whose accumulators, `vectors` to a row, stay in registers.
int64_t countFittingRows(const TargetInfo &target, int64_t vectors);

/// The most of those that are worth having.
int64_t getMaxTileRows(const TargetInfo &target, int64_t vectors);

/// The width in vectors of the column panels that multiply fastest. Either
/// extent may be `ShapedType::kDynamic`.
int64_t choosePanelVectors(const TargetInfo &target, int64_t rows,
                           int64_t columns);

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_MACHINE_REGISTERTILE_H
