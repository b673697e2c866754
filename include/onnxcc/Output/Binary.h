//===- Binary.h - A library or an object, and its files ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_OUTPUT_BINARY_H
#define ONNXCC_OUTPUT_BINARY_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Output/CodeGen.h"
#include "onnxcc/Output/OutputFile.h"

#include <deque>

namespace onnxcc {

/// Where the weights go. By default, large ones of a library get a file.
enum class WeightsPlace { Auto, Inside, File };

/// Writes LLVM IR or assembly for a module in the LLVM dialect.
llvm::LogicalResult printCode(mlir::ModuleOp module, CodeGenOptions options,
                              mlir::TimingScope &timing,
                              llvm::raw_pwrite_stream &os);

/// Gathers one program for each CPU, and links them. Failures to write are
/// reported to `report`.
class BinaryWriter {
public:
  using Report = std::function<llvm::LogicalResult(llvm::Error)>;

  BinaryWriter(OutputFile &output, bool isLibrary, WeightsPlace place,
               CodeGenOptions options, Report report);

  /// The header, and the weights file whether or not it is needed.
  std::array<OutputFile *, 2> getCompanions() {
    return {&header, &weightsFile};
  }

  /// The most demanding CPU comes first. The module is not needed afterwards.
  /// If it `hasGeneral`, the next program is that one.
  llvm::LogicalResult addProgram(mlir::ModuleOp module, bool hasGeneral,
                                 mlir::TimingScope &timing);

  /// What linking will hold in memory, twice.
  int64_t getLinkedWeightBytes() const { return linkedWeightBytes; }

  llvm::LogicalResult link();

  /// Puts the companions in their places, and then the output.
  llvm::LogicalResult commit();

private:
  llvm::LogicalResult
  addObject(llvm::function_ref<void(llvm::raw_ostream &)> fill);

  OutputFile &output;
  OutputFile header, weightsFile;
  /// These are never committed.
  std::deque<OutputFile> objects;
  bool isLibrary;
  WeightsPlace place;
  CodeGenOptions options;
  Report report;
  TargetInfo target;
  int64_t linkedWeightBytes = 0;
};

} // namespace onnxcc

#endif // ONNXCC_OUTPUT_BINARY_H
