//===- Stage.h - How far a module has come ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_MODULE_STAGE_H
#define ONNXCC_DIALECT_MODULE_STAGE_H

#include "mlir/IR/BuiltinOps.h"

namespace onnxcc {

/// The forms that a model takes, in order. Those up to `LLVM` are MLIR.
enum class Stage {
  Import,
  Onnx,
  Linalg,
  Schedule,
  Buffers,
  Affine,
  Tasks,
  Calls,
  LLVM,
  Asm,
  Object,
  Library
};

inline constexpr llvm::StringLiteral stageAttrName = "onnxcc.stage";

llvm::StringRef getStageName(Stage stage);

/// The stage that `module` states, if it states one.
std::optional<Stage> getStage(mlir::ModuleOp module);
void setStage(mlir::ModuleOp module, Stage stage);

/// Sets the stage of a module that states one. Any other is no whole model.
void advanceStage(mlir::ModuleOp module, Stage stage);

/// Whether `module` is a graph of ONNX ops, which need not state its stage.
bool isOnnxGraph(mlir::ModuleOp module);

/// Checks that `root` holds only what the stages `first` to `last` may hold.
llvm::LogicalResult verifyForm(mlir::Operation *root, Stage first, Stage last);

/// For a pass that takes the stages `first` to `last`: refuses a module that
/// states another. One that states none must have the form of these.
llvm::LogicalResult expectStage(mlir::Operation *root, Stage first, Stage last);

} // namespace onnxcc

#endif // ONNXCC_DIALECT_MODULE_STAGE_H
