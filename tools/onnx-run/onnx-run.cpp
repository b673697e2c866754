//===- onnx-run.cpp - Runs, checks and times a compiled model -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bench.h"
#include "Compare.h"
#include "Files.h"
#include "Inputs.h"
#include "Library.h"
#include "Profile.h"
#include "Summary.h"
#include "onnxcc/Support/LibraryFile.h"
#include "onnxcc/Support/Text.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::run;

static cl::OptionCategory category("onnx-run options");

static cl::opt<std::string> libraryPath(cl::Positional, cl::Required,
                                        cl::desc("model.so"),
                                        cl::cat(category));
static cl::opt<std::string> inputFolder(
    "inputs",
    cl::desc("Read the inputs from DIR/input_N.pb, or from a .npz file"),
    cl::value_desc("DIR"), cl::cat(category));
static cl::list<std::string>
    inputFiles("input",
               cl::desc("Read one input from a .npy, .npz or .pb file"),
               cl::value_desc("NAME=FILE"), cl::cat(category));
static cl::list<std::string> shapes("shape",
                                    cl::desc("The shape of a random input"),
                                    cl::value_desc("NAME=1x3x224x224"),
                                    cl::cat(category));
static cl::list<std::string>
    dims("dim", cl::desc("A symbolic size of the random inputs (default 1)"),
         cl::value_desc("NAME=N"), cl::cat(category));
static cl::opt<std::string>
    outputFolder("outputs", cl::desc("Write the outputs to DIR/output_N.pb"),
                 cl::value_desc("DIR"), cl::cat(category));
static cl::opt<std::string>
    expectFolder("expect", cl::desc("Compare the outputs with DIR/output_N.pb"),
                 cl::value_desc("DIR"), cl::cat(category));
static cl::opt<double>
    relative("rtol", cl::desc("Relative tolerance of --expect (default 1e-3)"),
             cl::init(1e-3), cl::cat(category));
static cl::opt<double>
    absolute("atol", cl::desc("Absolute tolerance of --expect (default 1e-7)"),
             cl::init(1e-7), cl::cat(category));
static cl::opt<int>
    threads("threads",
            cl::desc("How many threads to use (default: every core)"),
            cl::value_desc("N"), cl::cat(category));
static cl::opt<unsigned> calls("bench", cl::desc("Time N calls"),
                               cl::value_desc("N"), cl::cat(category));
static cl::opt<unsigned>
    warmUp("warm-up", cl::desc("Calls before the timed ones (default 3)"),
           cl::value_desc("N"), cl::init(3), cl::cat(category));
static cl::opt<bool> asJSON("json",
                            cl::desc("Print the times as one JSON object"),
                            cl::cat(category));
static cl::opt<bool> profiles("profile",
                              cl::desc("Print the time of each kernel"),
                              cl::cat(category));
static cl::opt<std::string>
    tracePath("trace", cl::desc("With --profile, write a trace for Perfetto"),
              cl::value_desc("FILE"), cl::cat(category));
static cl::opt<bool> info("info",
                          cl::desc("Describe the library and do not run it"),
                          cl::cat(category));

static bool hasInputs() { return !inputFolder.empty() || !inputFiles.empty(); }

static Error checkFlags() {
  if (calls.getNumOccurrences() && !calls)
    return makeError("--bench is 0, expected at least 1");
  if (asJSON && (!calls || info))
    return makeError("--json needs --bench");
  if (info && (calls || profiles || hasInputs() || !expectFolder.empty() ||
               !outputFolder.empty()))
    return makeError("--info does not run the library, as other options ask");
  if (asJSON && profiles)
    return makeError("--profile prints a table; --trace writes it as JSON");
  if (!tracePath.empty() && !profiles)
    return makeError("--trace needs --profile");
  if (!(relative >= 0 && absolute >= 0))
    return makeError("--rtol and --atol must not be negative");
  if ((hasInputs() || !expectFolder.empty()) &&
      (!shapes.empty() || !dims.empty()))
    return makeError("--shape and --dim are for random inputs, and these come "
                     "from files");
  return Error::success();
}

static Expected<std::vector<OwnedValue>>
getInputs(const onnxcc_library &library) {
  if (hasInputs())
    return readInputs(library, inputFolder, inputFiles);
  // A folder of ONNX's test data holds the inputs too.
  if (!expectFolder.empty())
    return readInputs(library, expectFolder, {});
  if (!calls && !profiles && library.input_count)
    WithColor::note() << "no inputs were given, so they are random\n";
  return makeRandomInputs(library, shapes, dims);
}

static Error reportOutputs(const onnxcc_library &library,
                           ArrayRef<onnxcc_value> outputs) {
  // Compare first, as the two folders may be one; but write in any case.
  Error differences = expectFolder.empty()
                          ? Error::success()
                          : compareOutputs(expectFolder, library, outputs,
                                           {relative, absolute});
  if (!outputFolder.empty())
    return joinErrors(std::move(differences),
                      writeOutputs(outputFolder, library, outputs));
  if (expectFolder.empty() && !calls && !profiles)
    for (size_t i = 0; i < outputs.size(); ++i)
      outs() << escapeText(library.outputs[i]->name) << ": "
             << formatType(outputs[i]) << " = " << summarize(outputs[i])
             << '\n';
  return differences;
}

static Error runTool() {
  if (Error error = checkFlags())
    return error;
  Expected<const onnxcc_library &> library = loadLibrary(libraryPath);
  if (!library) {
    std::optional<std::string> summary = readSummary(libraryPath);
    if (!summary || isLibraryCutShort(libraryPath))
      return library.takeError();
    if (!info)
      return makeError("{0}; --info can describe it",
                       toString(library.takeError()));
    consumeError(library.takeError());
    outs() << *summary;
    return Error::success();
  }
  if (info) {
    printInfo(outs(), *library);
    return Error::success();
  }

  Expected<Session> session = Session::create(*library, threads);
  if (!session)
    return inFile(libraryPath, session.takeError());
  Expected<std::vector<OwnedValue>> tensors = getInputs(*library);
  if (!tensors)
    return tensors.takeError();
  std::vector<onnxcc_value> inputs;
  for (const OwnedValue &tensor : *tensors)
    inputs.push_back(tensor.getValue());

  std::optional<Timing> timing;
  constexpr unsigned profiledCalls = 10;
  if (Error error =
          profiles ? profile(*session, inputs, warmUp,
                             calls ? calls : profiledCalls, tracePath, outs())
          : calls  ? bench(*session, inputs, warmUp, calls).moveInto(timing)
                   : session->run(inputs))
    return inFile(libraryPath, std::move(error));
  if (Error error = reportOutputs(*library, session->getOutputs()))
    return error;
  if (timing && asJSON)
    timing->printJSON(outs());
  else if (timing)
    timing->print(outs());
  return Error::success();
}

int main(int argc, char **argv) {
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter(
      [](raw_ostream &out) { out << "onnx-run " ONNXCC_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      argc, argv, "Runs, checks and times a library from onnx-translate.\n");
  int status = 0;
  handleAllErrors(runTool(), [&](const ErrorInfoBase &error) {
    WithColor::error() << error.message() << '\n';
    status = 1;
  });
  return status;
}
