//===- Binary.cpp - A library or an object, and its files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Output/Binary.h"

#include "Description.h"
#include "Format.h"
#include "Weights.h"

#include "onnxcc/Runtime/ABI.h"
#include "onnxcc/Support/Text.h"

#include "llvm/Support/Path.h"

#include <future>

using namespace mlir;
using namespace onnxcc;

static constexpr int64_t mostWeightBytesInside = 1 << 30;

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

BinaryWriter::BinaryWriter(OutputFile &output, const Platform &platform,
                           BinaryKind kind, WeightsPlace place,
                           CodeGenOptions options, Report report)
    : output(output),
      format(platform.isLinux() ? createELF(platform, kind, output)
             : platform.system == System::Windows
                 ? createCOFF(platform, output)
                 : createWeb(platform, output)),
      weightsFile(withExtension(output.getDestination(), "weights")),
      kind(kind), place(place), options(std::move(options)),
      report(std::move(report)) {}

BinaryWriter::~BinaryWriter() = default;

OutputFile &BinaryWriter::getWeightsHolder() {
  return !options.hasWeightsFile && format->startsWithWeights() ? output
                                                                : weightsFile;
}

int64_t BinaryWriter::getLinkedWeightBytes() const {
  return options.hasWeightsFile || format->startsWithWeights()
             ? 0
             : options.weightsOffset;
}

SmallVector<OutputFile *> BinaryWriter::getCompanions() {
  auto files = llvm::to_vector(llvm::make_pointer_range(format->companions));
  files.push_back(&weightsFile);
  return files;
}

void BinaryWriter::offerWeights(ModuleOp module) const {
  to_llvm::SharedWeights offer = written;
  for (auto &[key, offset] : offer)
    offset -= options.weightsOffset;
  offer.attachTo(module);
}

/// What `onnx-run --info` prints of a library that it can load.
static std::string summarize(const Signature &signature,
                             const Platform &platform, StringRef cpus,
                             const CodeGenOptions &options) {
  std::string text;
  llvm::raw_string_ostream os(text);
  auto list = [&](StringRef title, ArrayRef<ValueInfo> values) {
    os << title << ":\n";
    for (const ValueInfo &value : values) {
      value.print(os << "  " << escapeText(value.name) << ": ",
                  /*quotesNames=*/false);
      os << '\n';
    }
  };
  os << "name: " << options.name << '\n';
  list("inputs", signature.inputs);
  list("outputs", signature.outputs);
  os << "weights: " << options.weightBytes << " bytes\n"
     << "target: " << platform.triple << ", " << escapeText(cpus) << '\n'
     << "compiler: onnxcc " ONNXCC_VERSION ", C API version "
     << ONNXCC_API_VERSION << '\n';
  for (const auto &[key, value] : signature.properties)
    os << escapeText(key) << ": " << escapeText(value) << '\n';
  if (options.hasWeightsFile)
    os << "weights file: " << escapeText(options.weightsFile) << '\n';
  return text;
}

void BinaryWriter::begin(Signature signature, const TargetInfo &target) {
  format->platform = target.platform;
  if (place == WeightsPlace::Auto)
    place = kind == BinaryKind::Library &&
                    options.weightBytes * options.numPrograms >
                        mostWeightBytesInside
                ? WeightsPlace::File
                : WeightsPlace::Inside;
  options.hasWeightsFile = place == WeightsPlace::File;
  options.linksWeights = !options.hasWeightsFile && format->linksWeights();
  if (!options.linksWeights)
    options.weightsFile = llvm::sys::path::filename(
        (options.hasWeightsFile ? weightsFile : output).getDestination());
  parts = std::make_unique<Parts>();
  parts->name = options.name;
  parts->summary = summarize(signature, *target.platform, cpus, options);
  parts->signature = std::move(signature);
  if (format->linksWeights())
    options.summary = parts->summary;
}

LogicalResult BinaryWriter::addProgram(ModuleOp module, bool hasGeneral,
                                       TimingScope &timing) {
  options.isGeneral = std::exchange(options.hasGeneral, hasGeneral);
  FailureOr<Signature> signature = Signature::get(module);
  auto weights = to_llvm::getWeights(module);
  if (failed(signature) || failed(weights))
    return failure();
  options.weightBytes = options.ownWeightBytes = getTotalSize(*weights);
  for (const auto &[key, offset] : to_llvm::SharedWeights::of(module))
    options.weightBytes += key.back();
  int64_t end = options.weightsOffset + getPartSize(*weights);
  if (!parts)
    begin(*signature, TargetInfo::of(module));
  if (failed(report(
          format->checkSize(module, *signature, end, !options.hasWeightsFile))))
    return failure();
  if (!options.linksWeights)
    options.weightsDigest = computeDigest(*weights, options.weightsDigest);

  // The weights are written meanwhile.
  bool isLast = !hasGeneral && options.program + 1 == options.numPrograms;
  std::future<llvm::Error> writing = std::async([&] {
    if (!isLast)
      for (const to_llvm::Weight &weight : *weights)
        written[to_llvm::SharedWeights::getKey(weight)] =
            options.weightsOffset + weight.offset;
    return getWeightsHolder().write([&](raw_ostream &os) {
      // After writes of whole huge pages, the file's cached pages are
      // neighbours in memory, and so spread evenly over a CPU's cache.
      os.SetBufferSize(hugePageBytes);
      if (options.weightsOffset == 0 && !options.hasWeightsFile)
        os << format->wrapWeights(0);
      writePart(*weights, options.weightsDigest, os);
    });
  });
  FailureOr<Codes> codes = generateCode(module, *signature, options, timing);
  TimingScope step = timing.nest("Write weights");
  if (failed(report(writing.get())) || failed(codes))
    return failure();
  for (StringRef code : *codes) {
    if (failed(report(
            appendText(objects.emplace_back(output.getDestination()), code))))
      return failure();
    parts->objects.push_back(objects.back().getPath());
  }
  options.program += !hasGeneral;
  options.weightsOffset = end;
  options.summary.clear();
  return success();
}

LogicalResult BinaryWriter::link() {
  if (!options.hasWeightsFile) {
    parts->weights = getWeightsHolder().getPath();
    parts->weightBytes = options.weightsOffset;
    if (failed(report(getWeightsHolder().rewriteStart(
            format->wrapWeights(options.weightsOffset)))))
      return failure();
  }
  return report(format->link(*parts));
}

LogicalResult BinaryWriter::commit() {
  for (OutputFile *file : getCompanions())
    if ((file != &weightsFile || options.hasWeightsFile) &&
        failed(report(file->commit())))
      return failure();
  return report(output.commit());
}
