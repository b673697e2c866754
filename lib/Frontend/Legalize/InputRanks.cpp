//===- InputRanks.cpp - Ranks of inputs that declare no shape -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalizer.h"

#include "onnxcc/Support/Properties.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Each sweep reads the whole model.
static constexpr int maxSweeps = 400;

namespace {
class RankSearch {
public:
  RankSearch(func::FuncOp main, const Expansions &overrides);
  LogicalResult run(bool guesses);

private:
  enum class Verdict : uint8_t { Fails, Fits, AsDeclared };
  /// Inputs that have no rank in `ranks` are left unknown.
  Verdict sweep(const std::map<unsigned, int64_t> &ranks);
  bool narrowAlone();
  void narrowTogether();
  Type getType(unsigned input, int64_t rank);

  func::FuncOp main;
  LocalFunctions functions;
  const Expansions &overrides;
  /// The ranks that each unranked input may still have.
  std::map<unsigned, Ints> candidates;
  /// The lowest ranks that fit together, once those are known.
  std::map<unsigned, int64_t> lowest;
  int sweepsLeft = maxSweeps;
};
} // namespace

RankSearch::RankSearch(func::FuncOp main, const Expansions &overrides)
    : main(main), functions(main->getParentOfType<ModuleOp>()),
      overrides(overrides) {
  for (BlockArgument input : main.getArguments())
    if (isa<UnrankedTensorType>(input.getType()))
      candidates[input.getArgNumber()] = getRange(0, maxTriedRank + 1);
}

Type RankSearch::getType(unsigned input, int64_t rank) {
  return cast<TensorType>(main.getArgument(input).getType())
      .clone(SmallVector<int64_t>(rank, ShapedType::kDynamic));
}

RankSearch::Verdict
RankSearch::sweep(const std::map<unsigned, int64_t> &ranks) {
  --sweepsLeft;
  SmallVector<Type> types(main.getArgumentTypes());
  for (unsigned input : llvm::make_first_range(candidates))
    types[input] = ranks.count(input)
                       ? getType(input, ranks.at(input))
                       : onnx::UnknownType::get(main.getContext());
  OwningOpRef<func::FuncOp> target = createTarget(main, types);
  Legalizer legalizer(*target, functions, overrides);
  Legalizer::Attempt attempt(legalizer);
  Values outputs = legalizer.run(main);
  if (attempt.error)
    return Verdict::Fails;
  for (auto [index, output] : llvm::enumerate(outputs)) {
    auto hint = main.getResultAttrOfType<TypeAttr>(index, "onnx.hint");
    auto declared =
        hint ? dyn_cast<RankedTensorType>(hint.getValue()) : nullptr;
    auto found = dyn_cast<RankedTensorType>(output.getType());
    if (declared && found && declared.getRank() != found.getRank())
      return Verdict::Fits;
  }
  return Verdict::AsDeclared;
}

/// Tries each input beside those that are settled. Gives whether one now is.
bool RankSearch::narrowAlone() {
  bool settles = false;
  for (auto &[input, ranks] : candidates) {
    if (ranks.size() < 2 || sweepsLeft < 0)
      continue;
    std::map<unsigned, int64_t> given;
    for (const auto &[other, known] : candidates)
      if (known.size() == 1)
        given[other] = known.front();
    llvm::erase_if(ranks, [&, input = input](int64_t rank) {
      given[input] = rank;
      return sweep(given) == Verdict::Fails;
    });
    settles |= ranks.size() == 1;
  }
  return settles;
}

/// Tries all combinations. Those that give the declared ranks go first.
void RankSearch::narrowTogether() {
  std::vector<std::map<unsigned, int64_t>> all(1);
  for (const auto &[input, ranks] : candidates) {
    if (static_cast<int>(all.size() * ranks.size()) > std::max(sweepsLeft, 1))
      return;
    for (auto earlier : std::exchange(all, {}))
      for (int64_t rank : ranks) {
        earlier[input] = rank;
        all.push_back(earlier);
      }
  }
  std::map<Verdict, decltype(all)> sorted;
  for (const auto &ranks : all)
    sorted[sweep(ranks)].push_back(ranks);
  if (sorted.empty() || sorted.rbegin()->first == Verdict::Fails)
    return;
  const auto &best = sorted.rbegin()->second;
  lowest = best.front();
  for (auto &[input, ranks] : candidates)
    llvm::erase_if(ranks, [&, input = input](int64_t rank) {
      return llvm::none_of(best,
                           [&](const auto &x) { return x.at(input) == rank; });
    });
}

LogicalResult RankSearch::run(bool guesses) {
  if (candidates.empty())
    return success();
  while (narrowAlone())
    ;
  narrowTogether();
  bool isSettled = true;
  for (const auto &[input, ranks] : candidates) {
    BlockArgument argument = main.getArgument(input);
    if (ranks.size() > 1 && !guesses) {
      emitError(argument.getLoc())
          << "the model does not declare its rank, and what uses it takes "
             "several; give it with --shape";
      isSettled = false;
      continue;
    }
    // Where none fits, the sweep tells why.
    constexpr int64_t usualRank = 4;
    argument.setType(getType(input, lowest.count(input) ? lowest[input]
                                    : ranks.empty()     ? usualRank
                                                        : ranks.front()));
    if (auto name = main.getArgAttrOfType<StringAttr>(input, "onnx.name"))
      addProperties(main->getParentOfType<ModuleOp>(),
                    Property("input without a shape", name.str()));
  }
  main.setType(FunctionType::get(main.getContext(),
                                 main.front().getArgumentTypes(),
                                 main.getResultTypes()));
  return success(isSettled);
}

LogicalResult settleInputRanks(func::FuncOp main, const Expansions &overrides,
                               bool guesses) {
  return RankSearch(main, overrides).run(guesses);
}

} // namespace onnxcc::legalize
