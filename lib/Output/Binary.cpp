//===- Binary.cpp - A library or an object, and its files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Output/Binary.h"

#include "Description.h"
#include "ELF/Link.h"
#include "ELF/WeightsWriter.h"

#include "llvm/Support/Path.h"

#include <future>

using namespace mlir;
using namespace onnxcc;

static constexpr int64_t mostWeightBytesInside = 1 << 30;

static std::string withExtension(StringRef file, StringRef extension) {
  SmallString<128> path(file);
  llvm::sys::path::replace_extension(path, extension);
  return path.str().str();
}

LogicalResult onnxcc::printCode(ModuleOp module, CodeGenOptions options,
                                TimingScope &timing,
                                llvm::raw_pwrite_stream &os) {
  FailureOr<Signature> signature = Signature::get(module);
  auto weights = to_llvm::getWeights(module);
  if (failed(signature) || failed(weights))
    return failure();
  options.weightBytes = getTotalSize(*weights);
  FailureOr<Codes> codes = generateCode(module, *signature, options, timing);
  if (succeeded(codes))
    os << codes->front();
  return codes;
}

BinaryWriter::BinaryWriter(OutputFile &output, bool isLibrary,
                           WeightsPlace place, CodeGenOptions options,
                           Report report)
    : output(output), header(withExtension(output.getDestination(), "h")),
      weightsFile(withExtension(output.getDestination(), "weights")),
      isLibrary(isLibrary), place(place), options(std::move(options)),
      report(std::move(report)) {}

LogicalResult BinaryWriter::addObject(function_ref<void(raw_ostream &)> fill) {
  return report(objects.emplace_back(output.getDestination()).write(fill));
}

LogicalResult BinaryWriter::addProgram(ModuleOp module, bool hasGeneral,
                                       TimingScope &timing) {
  options.isGeneral = std::exchange(options.hasGeneral, hasGeneral);
  FailureOr<Signature> signature = Signature::get(module);
  auto weights = to_llvm::getWeights(module);
  if (failed(signature) || failed(weights))
    return failure();
  target = TargetInfo::of(module);
  options.weightBytes = getTotalSize(*weights);
  if (place == WeightsPlace::Auto)
    place = isLibrary && options.weightBytes * options.numPrograms >
                             mostWeightBytesInside
                ? WeightsPlace::File
                : WeightsPlace::Inside;
  if (place == WeightsPlace::File) {
    options.weightsFile =
        llvm::sys::path::filename(weightsFile.getDestination());
    options.weightsDigest = computeDigest(*weights);
  }

  // The weights are written meanwhile.
  OutputFile &holder = place == WeightsPlace::File
                           ? weightsFile
                           : objects.emplace_back(output.getDestination());
  int64_t partBytes = 0;
  std::future<llvm::Error> written = std::async([&] {
    return holder.write([&](raw_ostream &os) {
      if (place == WeightsPlace::File)
        partBytes = writeWeightsPart(*weights, options.weightsDigest, os);
      else
        writeWeightsObject(*weights, getWeightsSymbol(options), target, os);
    });
  });
  FailureOr<Codes> codes = generateCode(module, *signature, options, timing);
  TimingScope step = timing.nest("Write weights");
  if (failed(report(written.get())) || failed(codes))
    return failure();
  for (StringRef code : *codes)
    if (failed(addObject([&](raw_ostream &os) { os << code; })))
      return failure();
  if (options.program == 0 && !options.isGeneral &&
      failed(report(header.write([&](raw_ostream &os) {
        writeHeader(*signature, options.name, os);
      }))))
    return failure();
  options.program += !hasGeneral;
  options.weightsOffset += partBytes;
  if (place != WeightsPlace::File)
    linkedWeightBytes += options.weightBytes;
  return success();
}

LogicalResult BinaryWriter::link() {
  SmallVector<std::string> paths;
  for (const OutputFile &object : objects)
    paths.push_back(object.getPath());
  return report(isLibrary ? linkLibrary(paths, target,
                                        getLibrarySymbol(options.name), output)
                          : linkObject(paths, target, output));
}

LogicalResult BinaryWriter::commit() {
  return success((place != WeightsPlace::File ||
                  succeeded(report(weightsFile.commit()))) &&
                 succeeded(report(header.commit())) &&
                 succeeded(report(output.commit())));
}
