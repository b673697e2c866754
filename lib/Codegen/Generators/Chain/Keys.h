//===- Keys.h - The keys that a mask leaves ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_CHAIN_KEYS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_CHAIN_KEYS_H

#include "../Nest.h"

#include "onnxcc/Dialect/Kernel/Attention.h"

namespace onnxcc {

/// Restricts the stages of `attention`, which have their boxes for one tile, to
/// a range of keys outside which all weights are zero.
void skipMaskedKeys(KernelBuilder &b, TensorMap &tensors, Attention attention);

/// Must come before a thread's first tile.
void forgetKeys(KernelBuilder &b);

/// 1 if the bits of the results are the same for any size of the tiles, else 0.
Poly allowsOtherTiles(KernelBuilder &b, Attention attention);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_CHAIN_KEYS_H
