//===- Regex.cpp - Compiles regular expressions for the runtime -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Regex/Regex.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;
using namespace onnxcc;

static constexpr int32_t lastCharacter = 0x10ffff, lastCased = 0x1e943;
static constexpr int maxRepeats = 1000, maxDepth = 200, maxSteps = 1 << 20;

using Ranges = SmallVector<std::pair<int32_t, int32_t>>;

static Ranges complement(Ranges ranges) {
  sort(ranges);
  Ranges others;
  int32_t next = 0;
  for (auto [first, last] : ranges) {
    if (first > next)
      others.emplace_back(next, first - 1);
    next = std::max(next, last + 1);
  }
  if (next <= lastCharacter)
    others.emplace_back(next, lastCharacter);
  return others;
}

/// Empty for an unknown name.
static Ranges getNamedClass(StringRef name) {
  StringRef ends = StringSwitch<StringRef>(name)
                       .Case("alnum", "09AZaz")
                       .Case("alpha", "AZaz")
                       .Case("ascii", {"\0\x7f", 2})
                       .Case("blank", "\t\t  ")
                       .Case("cntrl", {"\0\x1f\x7f\x7f", 4})
                       .Cases("d", "digit", "09")
                       .Case("graph", "!~")
                       .Case("lower", "az")
                       .Case("print", " ~")
                       .Case("punct", "!/:@[`{~")
                       .Case("s", "\t\n\f\r  ")
                       .Case("space", "\t\r  ")
                       .Case("upper", "AZ")
                       .Cases("w", "word", "09AZaz__")
                       .Case("xdigit", "09AFaf")
                       .Default("");
  Ranges ranges;
  for (size_t i = 0; i < ends.size(); i += 2)
    ranges.emplace_back(ends[i], ends[i + 1]);
  return ranges;
}

static int32_t getSize(const RegexProgram &program) {
  return static_cast<int32_t>(program.size());
}

/// As in RE2, a count has no leading zero and at most nine digits. Braces
/// around anything else stand for themselves.
static bool consumeCount(StringRef &text, unsigned &count) {
  StringRef digits = text.take_while(isDigit);
  return digits.size() <= 9 &&
         (digits.size() == 1 || !digits.starts_with("0")) &&
         !text.consumeInteger(10, count);
}

namespace {
struct Repetition {
  static constexpr unsigned unlimited = ~0U;
  unsigned least = 0, most = unlimited;
};

/// After an error nothing is left to read, so every loop ends.
class Parser {
public:
  explicit Parser(StringRef pattern) : rest(pattern) {}
  Expected<RegexProgram> run();

private:
  RegexProgram parseChoice();
  std::optional<Repetition> parseRepetition();
  RegexProgram repeat(const RegexProgram &atom, Repetition counts);
  /// These two give nothing for a group that only sets flags.
  std::optional<RegexProgram> parseAtom();
  std::optional<RegexProgram> parseGroup();
  Ranges parseBrackets();
  std::optional<Ranges> parseNamedClass();
  int32_t parseCharacter();
  Ranges addOtherCases(Ranges ranges) const;
  void append(RegexProgram &program, ArrayRef<OnnxccRegexStep> more);
  void fail(StringRef message) {
    problem = problem.empty() ? message : problem;
    rest = "";
  }

  StringRef rest, problem;
  struct Flags {
    bool ignoresCase = false, isMultiline = false, dotTakesNewline = false;
    int depth = 0;
  } flags;
  bool isQuoted = false;
};
} // namespace

void Parser::append(RegexProgram &program, ArrayRef<OnnxccRegexStep> more) {
  if (program.size() + more.size() > maxSteps)
    return fail("it is too large");
  append_range(program, more);
}

Ranges Parser::addOtherCases(Ranges ranges) const {
  if (!flags.ignoresCase)
    return ranges;
  static const Ranges folds = [] {
    Ranges pairs;
    for (int32_t c = 0; c <= lastCased; ++c)
      if (int32_t folded = sys::unicode::foldCharSimple(c); folded != c)
        pairs.emplace_back(c, folded);
    return pairs;
  }();
  auto has = [&](int32_t c) {
    return any_of(ranges, [&](auto range) {
      return c >= range.first && c <= range.second;
    });
  };
  for (auto [c, folded] : folds)
    if (has(c) && !has(folded))
      ranges.emplace_back(folded, folded);
  for (auto [c, folded] : folds)
    if (has(folded) && !has(c))
      ranges.emplace_back(c, c);
  return ranges;
}

int32_t Parser::parseCharacter() {
  bool isEscaped = !isQuoted && rest.consume_front("\\");
  UTF32 c = 0;
  const UTF8 *next = rest.bytes_begin();
  if (rest.empty() ||
      convertUTF8Sequence(&next, rest.bytes_end(), &c, strictConversion)) {
    fail("it ends early or is not UTF-8");
    return 0;
  }
  StringRef from =
      std::exchange(rest, rest.drop_front(next - rest.bytes_begin()));
  if (!isEscaped || (c < 0x80 && !isAlnum(from[0])))
    return static_cast<int32_t>(c);
  if (size_t control = StringRef("afnrtv").find(from[0]);
      control != StringRef::npos)
    return "\a\f\n\r\t\v"[control];

  bool isHex = c == 'x', isBraced = isHex && rest.consume_front("{");
  StringRef digits = from.take_front(3).take_while(
      [](char d) { return d >= '0' && d <= '7'; });
  if (isHex)
    digits = isBraced ? rest.take_while(isHexDigit) : rest.take_front(2);
  rest = (isHex ? rest : from).drop_front(digits.size());
  // A lone digit would be a back reference.
  if (digits.getAsInteger(isHex ? 16 : 8, c) || c > lastCharacter ||
      (isBraced ? !rest.consume_front("}")
                : digits.size() == 1 && (isHex || c)))
    fail("it has an escape that is unknown or not supported");
  return static_cast<int32_t>(c);
}

std::optional<Ranges> Parser::parseNamedClass() {
  if (rest.size() < 2 || rest[0] != '\\' ||
      !StringRef("dswDSW").contains(rest[1]))
    return std::nullopt;
  Ranges ranges = getNamedClass(rest.substr(1, 1).lower());
  bool isNegated = isUpper(rest[1]);
  rest = rest.drop_front(2);
  ranges = addOtherCases(ranges);
  return isNegated ? complement(ranges) : ranges;
}

Ranges Parser::parseBrackets() {
  bool isNegated = rest.consume_front("^");
  Ranges ranges;
  do {
    if (std::optional<Ranges> named = parseNamedClass()) {
      ranges.append(*named);
    } else if (rest.starts_with("[:") && rest.drop_front(2).contains(":]")) {
      StringRef name;
      std::tie(name, rest) = rest.drop_front(2).split(":]");
      bool isOthers = name.consume_front("^");
      Ranges members = getNamedClass(name);
      if (members.empty() || name.size() == 1)
        fail("it names an unknown class");
      ranges.append(isOthers ? complement(addOtherCases(members)) : members);
    } else {
      int32_t first = parseCharacter();
      bool isRange = !rest.starts_with("-]") && rest.consume_front("-");
      if (ranges.emplace_back(first, isRange ? parseCharacter() : first)
              .second < first)
        fail("a range of characters runs backwards");
    }
  } while (problem.empty() && !rest.consume_front("]"));
  ranges = addOtherCases(ranges);
  return isNegated ? complement(ranges) : ranges;
}

std::optional<RegexProgram> Parser::parseGroup() {
  Flags outer = flags;
  if (rest.consume_front("?P<") || rest.consume_front("?<")) {
    rest = rest.drop_while([](char c) { return isAlnum(c) || c == '_'; });
    if (!rest.consume_front(">"))
      fail("it has a kind of group that RE2 lacks");
  } else if (rest.consume_front("?")) {
    for (bool isOn = true; problem.empty() && !rest.consume_front(":");) {
      // These flags hold until the enclosing group ends.
      if (rest.consume_front(")"))
        return std::nullopt;
      if (rest.consume_front("-"))
        isOn = false;
      else if (rest.consume_front("i"))
        flags.ignoresCase = isOn;
      else if (rest.consume_front("m"))
        flags.isMultiline = isOn;
      else if (rest.consume_front("s"))
        flags.dotTakesNewline = isOn;
      else if (!rest.consume_front("U"))
        fail("it has a kind of group that RE2 lacks");
    }
  }
  if (++flags.depth > maxDepth)
    fail("it nests too deeply");
  RegexProgram program = parseChoice();
  if (!rest.consume_front(")"))
    fail("a parenthesis is not closed");
  flags = outer;
  return program;
}

std::optional<RegexProgram> Parser::parseAtom() {
  auto anchor = [](char kind) {
    return RegexProgram{{OnnxccRegexAnchor, kind, 0}};
  };
  std::optional<Ranges> ranges;
  if (!isQuoted) {
    if (rest.consume_front("("))
      return parseGroup();
    if (rest.consume_front("^"))
      return anchor(flags.isMultiline ? '^' : 'A');
    if (rest.consume_front("$"))
      return anchor(flags.isMultiline ? '$' : 'z');
    for (StringRef escape : {"\\A", "\\z", "\\b", "\\B"})
      if (rest.consume_front(escape))
        return anchor(escape[1]);
    if (rest.consume_front("."))
      ranges =
          complement(flags.dotTakesNewline ? Ranges() : Ranges{{'\n', '\n'}});
    else
      ranges = rest.consume_front("[") ? parseBrackets() : parseNamedClass();
  }
  if (!ranges) {
    int32_t c = parseCharacter();
    ranges = addOtherCases({{c, c}});
  }
  RegexProgram program = {
      {OnnxccRegexSet, static_cast<int32_t>(ranges->size()), 0}};
  for (auto [first, last] : *ranges)
    program.push_back({OnnxccRegexRange, first, last});
  return program;
}

std::optional<Repetition> Parser::parseRepetition() {
  Repetition counts;
  StringRef text = rest;
  if (text.consume_front("{")) {
    if (!consumeCount(text, counts.least))
      return std::nullopt;
    if (!text.consume_front(","))
      counts.most = counts.least;
    else if (!text.starts_with("}") && !consumeCount(text, counts.most))
      return std::nullopt;
    if (!text.consume_front("}"))
      return std::nullopt;
  } else if (text.consume_front("+")) {
    counts.least = 1;
  } else if (text.consume_front("?")) {
    counts.most = 1;
  } else if (!text.consume_front("*")) {
    return std::nullopt;
  }
  // Whether a repetition is greedy does not change what matches.
  text.consume_front("?");
  rest = text;
  return counts;
}

RegexProgram Parser::repeat(const RegexProgram &atom, Repetition counts) {
  constexpr unsigned unlimited = Repetition::unlimited;
  auto [least, most] = counts;
  if (most < least || (most == unlimited ? least : most) > maxRepeats) {
    fail("a repetition's count is not from 0 to 1000");
    return {};
  }

  RegexProgram program;
  int32_t size = getSize(atom);
  for (unsigned i = 0; i < (most == unlimited ? std::max(least, 1U) : most);
       ++i) {
    if (i >= least)
      append(program, {{OnnxccRegexFork, 1, size + 1}});
    append(program, atom);
  }
  if (most == unlimited)
    append(program, {{OnnxccRegexFork, 1, -size}});
  return program;
}

RegexProgram Parser::parseChoice() {
  RegexProgram program, branch;
  SmallVector<int32_t> exits;
  // What a repetition would repeat. Flags and quotation marks do not end it.
  std::optional<RegexProgram> last;
  auto replaceLast = [&](std::optional<RegexProgram> next) {
    if (last)
      append(branch, *last);
    last = std::move(next);
  };
  while (!rest.empty() && (isQuoted || rest[0] != ')')) {
    if (rest.consume_front(isQuoted ? "\\E" : "\\Q")) {
      isQuoted = !isQuoted;
    } else if (!isQuoted && rest.consume_front("|")) {
      replaceLast(std::nullopt);
      append(program, {{OnnxccRegexFork, 1, getSize(branch) + 2}});
      append(program, std::exchange(branch, {}));
      exits.push_back(getSize(program));
      program.emplace_back();
    } else if (auto counts = isQuoted ? std::nullopt : parseRepetition()) {
      if (!last || parseRepetition())
        fail("a repetition has nothing to repeat");
      else
        last = repeat(*last, *counts);
    } else if (std::optional<RegexProgram> atom = parseAtom()) {
      replaceLast(std::move(atom));
    }
  }
  replaceLast(std::nullopt);
  append(program, branch);
  for (int32_t exit : exits)
    program[exit] = {OnnxccRegexFork, getSize(program) - exit,
                     getSize(program) - exit};
  return program;
}

Expected<RegexProgram> Parser::run() {
  RegexProgram program = parseChoice();
  if (!rest.empty())
    fail("a parenthesis is not opened");
  if (!problem.empty())
    return createStringError(problem);
  program.push_back({OnnxccRegexAccept, 0, 0});
  return program;
}

Expected<RegexProgram> onnxcc::compileRegex(StringRef pattern) {
  return Parser(pattern).run();
}
