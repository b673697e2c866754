//===- TidyScope.cpp - Keeps clang-tidy out of system headers -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//
// clang-tidy 21 runs every check on every declaration, and only then drops what
// it found in system headers. For a file that includes MLIR that takes minutes.
// Loaded with `--load`, this plugin shows the checks only our own declarations.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
class ScopeConsumer : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    const SourceManager &sources = context.getSourceManager();
    std::vector<Decl *> ours;
    // decls() would read the whole precompiled header.
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls()) {
      SourceLocation location = decl->getLocation();
      if (location.isValid() && !sources.isInSystemHeader(location))
        ours.push_back(decl);
    }
    context.setTraversalScope(ours);
  }
};

class ScopeAction : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeConsumer>();
  }

  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static FrontendPluginRegistry::Add<ScopeAction>
    registration("tidy-scope", "Skip system headers");
