//===- Compile.h - Compiles a model from file to file ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DRIVER_COMPILE_H
#define ONNXCC_DRIVER_COMPILE_H

#include "onnxcc/Driver/Pipeline.h"
#include "onnxcc/Frontend/Import/Import.h"
#include "onnxcc/Output/Binary.h"

namespace onnxcc {

/// The `PipelineOptions` that the user chose. The others are as MLIR input
/// records them, or else have their defaults.
struct PipelineChoices {
  std::optional<bool> optimize, winograd, profile, bf16;
};

/// When a library that assumes usual sizes gets a general program for the rest.
/// By default it does if the model is small.
enum class GeneralProgram { Auto, Always, Never };

struct CompileOptions {
  std::string input;
  /// If empty: the standard output for text, and otherwise the input's stem
  /// with `.so` or `.o`, in the current folder.
  std::string output;
  Stage emit = Stage::Library;
  /// Stops after the onnx stage, and writes nothing.
  bool checkOnly = false;
  /// Describes the model on the standard output, and does not compile it.
  bool infoOnly = false;
  /// Prints each kernel's schedule on the standard output. Nothing else is
  /// written unless `output` names it.
  bool explain = false;
  /// If not empty: where to list the files that were read, in Make's syntax.
  std::string depfile;
  /// If not empty: where to list them, but for the model, as a kind and a path
  /// that each end with a zero byte. The kind is "data" for a path that is
  /// relative to the model's folder, and otherwise "file".
  std::string sourceList;
  /// The `@FILE`s from which these options were read.
  std::vector<std::string> optionFiles;
  ImportOptions import;
  PipelineChoices pipeline;
  /// If empty: those that MLIR input names, or else this machine's.
  std::string triple;
  std::vector<std::string> cpus;
  WeightsPlace weights = WeightsPlace::Auto;
  GeneralProgram general = GeneralProgram::Auto;
  bool guessRanks = false;
  /// The prefix of the exported symbol.
  std::string name = "model";
  bool elideWeights = false;
  bool verifyEach = false;
  bool timePasses = false;
  /// The descriptor to show progress on if it is a terminal, or -1.
  int progressFile = -1;
  /// Saves the time of freeing the IR, for a process that is about to exit.
  bool leakMemory = false;
};

/// Reports to `errors`. A failure leaves every output file as it was.
llvm::LogicalResult compile(const CompileOptions &options,
                            llvm::raw_ostream &errors);

} // namespace onnxcc

#endif // ONNXCC_DRIVER_COMPILE_H
