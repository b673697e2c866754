//===- Import.cpp - Tells a file's format and imports it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/Module/Stage.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace onnxcc {

static std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path,
                                                    Location file) {
  // A device may never end.
  if (fs::file_status status; path != "-" && !fs::status(path, status) &&
                              !fs::is_regular_file(status) &&
                              status.type() != fs::file_type::fifo_file) {
    emitError(file) << "expected a model file, but found a "
                    << (fs::is_directory(status) ? "folder" : "device");
    return nullptr;
  }
  auto contents = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!contents) {
    emitError(file) << "cannot read the file: "
                    << contents.getError().message();
    return nullptr;
  }
  if (StringRef text = (*contents)->getBuffer();
      text.consume_front("\xef\xbb\xbf"))
    return llvm::MemoryBuffer::getMemBufferCopy(text, path);
  return std::move(*contents);
}

/// Both text parsers recurse at each bracket, with no limit of their own.
static LogicalResult checkNesting(StringRef text, StringRef comment,
                                  Location file) {
  constexpr StringLiteral openers = "([{<", closers = ")]}>";
  std::string expected;
  for (const char *next = text.begin(), *end = text.end(); next < end; ++next) {
    char c = *next;
    if (c == '"') {
      for (++next; next < end && *next != '"'; ++next)
        next += *next == '\\' && next + 1 < end;
    } else if (c == comment.front() &&
               StringRef(next, end - next).starts_with(comment)) {
      next = std::find(next, end, '\n');
    } else if (size_t kind = openers.find(c); kind != StringRef::npos) {
      expected += closers[kind];
      if (expected.size() > maxBracketDepth)
        return emitError(file) << "brackets are nested more than "
                               << maxBracketDepth << " deep";
    } else if (!expected.empty() && c == expected.back()) {
      bool isArrow = c == '>' && (next[-1] == '-' || next[-1] == '=');
      if (!isArrow)
        expected.pop_back();
    }
  }
  return success();
}

static ArrayAttr addNames(ArrayAttr all, unsigned count, StringRef prefix,
                          Builder builder) {
  SmallVector<Attribute> named;
  for (unsigned index = 0; index < count; ++index) {
    NamedAttrList attrs(all ? cast<DictionaryAttr>(all[index]) : nullptr);
    if (!isa_and_present<StringAttr>(attrs.get(nameAttrName)))
      attrs.set(nameAttrName, builder.getStringAttr(prefix + Twine(index)));
    named.push_back(attrs.getDictionary(builder.getContext()));
  }
  return builder.getArrayAttr(named);
}

void nameSignature(func::FuncOp main) {
  Builder builder(main);
  main.setArgAttrsAttr(addNames(main.getArgAttrsAttr(), main.getNumArguments(),
                                "input_", builder));
  main.setResAttrsAttr(addNames(main.getResAttrsAttr(), main.getNumResults(),
                                "output_", builder));
}

/// Whether `module` is from a stage at which `@main` has no signature.
static bool hasBuffers(ModuleOp module) {
  return getStage(module) >= Stage::Buffers;
}

/// `@main`, or else the only public function, which gets that name.
static func::FuncOp findMain(ModuleOp module) {
  if (Operation *named = module.lookupSymbol("main"))
    return dyn_cast<func::FuncOp>(named);
  auto exported = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
  if (exported.size() != 1 ||
      !SymbolTable::symbolKnownUseEmpty(exported.front(), module))
    return {};
  exported.front().setName("main");
  return exported.front();
}

static OwningOpRef<ModuleOp>
importMLIR(std::unique_ptr<llvm::MemoryBuffer> contents,
           const ImportOptions &options, Location file) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(contents), llvm::SMLoc());
  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(sources, ParserConfig(file.getContext()));
  if (!module || failed(checkConstants(*module)))
    return nullptr;
  // From here on, the function has another name, and has branches.
  bool isLowered = getStage(*module) >= Stage::Calls;
  auto entry = dyn_cast_if_present<FunctionOpInterface>(
      module->lookupSymbol("onnxcc.main"));
  func::FuncOp main = isLowered ? nullptr : findMain(*module);
  if (isLowered ? !entry || entry.isExternal()
                : !main || main.isExternal() ||
                      (!hasBuffers(*module) && !main.getBody().hasOneBlock())) {
    emitError(file) << "expected a `func.func @main` with a body of one block";
    return nullptr;
  }
  if (!options.opLibraries.empty() &&
      !module->walk([](onnx::NodeOp) { return WalkResult::interrupt(); })
           .wasInterrupted()) {
    emitError(file) << "--op-library comes too late: the input is past the "
                       "onnx stage";
    return nullptr;
  }
  if (hasBuffers(*module))
    return module;
  if (module.get()->hasAttr("onnxcc.outputs")) {
    emitError(file) << "the module has buffers, but does not say so in "
                    << stageAttrName;
    return nullptr;
  }
  nameSignature(main);
  if (!getStage(*module) && isOnnxGraph(*module))
    migrateTypedOps(*module);
  return module;
}

static OwningOpRef<ModuleOp> importFile(StringRef path,
                                        const ImportOptions &options,
                                        const PayloadReader &payloads,
                                        Location file) {
  std::unique_ptr<llvm::MemoryBuffer> contents = readFile(path, file);
  if (!contents)
    return nullptr;
  StringRef bytes = contents->getBuffer();
  if (failed(checkForImpostor(bytes, file)))
    return nullptr;
  bool isPayload = isBytecode(contents->getMemBufferRef());
  if (!isPayload && !options.platforms.empty()) {
    emitError(file) << "--platforms needs a bare StableHLO payload";
    return nullptr;
  }
  if (!isPayload && isBinary(bytes))
    return importBinary(std::move(contents), path, options, file);
  bool mlir = isPayload || path.ends_with(".mlir") || isMLIR(bytes);
  if (mlir && !options.outputsAt.empty()) {
    emitError(file)
        << "--outputs-at needs an ONNX file, whose tensors have names";
    return nullptr;
  }
  if (mlir && (!options.dataFolder.empty() || !options.asInputs.empty())) {
    emitError(file) << (options.asInputs.empty() ? "--data-folder"
                                                 : "--as-input")
                    << " needs an ONNX file";
    return nullptr;
  }
  if (isPayload) {
    OwningOpRef<ModuleOp> module = payloads.readFile(bytes, options, file);
    if (module)
      nameSignature(module->lookupSymbol<func::FuncOp>("main"));
    return module;
  }
  if (failed(checkNesting(bytes, mlir ? "//" : "#", file)))
    return nullptr;
  return mlir ? importMLIR(std::move(contents), options, file)
              : importText(std::move(contents), path, options, file);
}

static LogicalResult addLibrary(StringRef path, const ImportOptions &options,
                                ModuleOp module) {
  Location file = FileLineColLoc::get(module.getContext(), path, 0, 0);
  std::unique_ptr<llvm::MemoryBuffer> contents = readFile(path, file);
  if (!contents)
    return failure();
  StringRef bytes = contents->getBuffer();
  if (failed(checkForImpostor(bytes, file)) ||
      (!isBinary(bytes) && failed(checkNesting(bytes, "#", file))))
    return failure();
  return importLibrary(bytes, isBinary(bytes), path, options, file, module);
}

static LogicalResult checkSignature(func::FuncOp main, Location file) {
  if (main.getNumResults() == 0)
    return emitError(file) << "the graph has no outputs";
  for (BlockArgument input : main.getArguments()) {
    WalkResult result =
        input.getType().walk([&](RankedTensorType type) -> WalkResult {
          return checkShape(type.getShape(),
                            [&] { return emitError(input.getLoc()); });
        });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}

OwningOpRef<ModuleOp> importModel(StringRef path, MLIRContext &context,
                                  const ImportOptions &options,
                                  const PayloadReader &payloads) {
  context.loadDialect<func::FuncDialect, onnx::ONNXDialect>();
  Location file = FileLineColLoc::get(&context, path, 0, 0);
  OwningOpRef<ModuleOp> module = importFile(path, options, payloads, file);
  if (!module)
    return nullptr;
  if (!getStage(*module) && isOnnxGraph(*module))
    setStage(*module, Stage::Import);
  if (hasBuffers(*module)) {
    if (options.shapes.empty() && options.dims.empty())
      return module;
    emitError(file) << "cannot change input sizes after the affine stage";
    return nullptr;
  }
  for (StringRef library : options.opLibraries)
    if (failed(addLibrary(library, options, *module)))
      return nullptr;
  payloads.expandCalls(*module);
  auto main = module->lookupSymbol<func::FuncOp>("main");
  if (failed(checkCalls(main)) ||
      failed(applyInputSizes(main, options, file)) ||
      failed(checkSignature(main, file)))
    return nullptr;
  return module;
}

} // namespace onnxcc
