// The assembler's line table tells what became of each sum and product, if each has a line of its own. Where that
// leaves a doubt, an instruction is forbidden to fuse: if the code stays the same, it was not fused.

#include "prepare/fusions.h"

#include <algorithm>
#include <future>
#include <map>
#include <optional>
#include <set>

#include "image/arithmetic.h"
#include "rewrite/passes.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

using image::Operation;
using ptx::Term;
using rewrite::Pin;

/// Each takes as long as compiling the kernel.
constexpr int kMostTests = 32;
constexpr std::size_t kTestsAtOnce = 4;

using Instructions = std::set<const ptx::Instruction*>;

/// A copy in which `edit(instruction, body)` has appended something in place of each instruction.
template <class Edit>
ptx::Module edited(const ptx::Module& kernel, Edit edit) {
  ptx::Module copy = kernel;
  for (std::size_t item = 0; item < kernel.items.size(); ++item) {
    const auto* function = std::get_if<ptx::Function>(&kernel.items[item]);
    if (function == nullptr) continue;
    std::vector<ptx::Statement>& body = std::get<ptx::Function>(copy.items[item]).body;
    body.clear();
    for (const ptx::Statement& statement : function->body) {
      if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
        edit(*instruction, body);
      } else {
        body.push_back(statement);
      }
    }
  }
  return copy;
}

class Lines {
 public:
  explicit Lines(const std::vector<ptx::FusibleSum>& sums) {
    for (const ptx::FusibleSum& sum : sums) {
      for (const ptx::Instruction* each : {sum.instruction, sum.terms[0].mul, sum.terms[1].mul}) {
        if (each != nullptr) lines_.try_emplace(each, kOtherLine + 1 + lines_.size());
      }
    }
  }

  ptx::Module mark(const ptx::Module& kernel, const Instructions& forbidden = {}) const {
    ptx::Module marked = edited(kernel, [&](const ptx::Instruction& instruction, auto& body) {
      const auto found = lines_.find(&instruction);
      body.emplace_back(ptx::Directive{".loc", concat("1 ", found == lines_.end() ? kOtherLine : found->second, " 0")});
      body.emplace_back(forbidden.contains(&instruction) ? ptx::rounded(instruction) : instruction);
    });
    marked.items.emplace_back(ptx::Directive{".file", "1 \"kernel\""});
    return marked;
  }

  void read(const image::ElfFile& cubin) { by_line_ = image::arithmetic_by_line(cubin); }

  bool show(const ptx::Instruction& instruction, Operation operation) const {
    image::Precision precision = image::Precision::half;
    if (ptx::type_of(instruction).starts_with(".f32")) precision = image::Precision::single;
    if (instruction.has(".f64")) precision = image::Precision::twice;
    const auto found = by_line_.find(lines_.at(&instruction));
    return found != by_line_.end() && found->second.count(precision, operation) != 0;
  }

 private:
  static constexpr std::uint32_t kOtherLine = 1;

  std::map<const ptx::Instruction*, std::uint32_t> lines_;
  std::map<std::uint32_t, image::Arithmetic> by_line_;
};

/// A pin that is right if this instruction is not fused, or in any case if there is none.
struct Guess {
  Pin pin;
  const ptx::Instruction* unfused = nullptr;
  bool must_keep_code = false;  ///< It is right only if it changes nothing in the code.
};

/// The likeliest comes first.
std::vector<Guess> guesses_for(const ptx::FusibleSum& sum, const Lines& lines) {
  const bool adds = lines.show(*sum.instruction, Operation::add);
  const bool fuses = lines.show(*sum.instruction, Operation::fused);
  if (adds && !fuses) return {{Pin::separate}};

  std::vector<Guess> guesses;
  // It is unused, constant or merged with another; or it is fused in some iterations only; or its line has strays.
  if (adds == fuses) guesses.push_back({Pin::separate, sum.instruction});
  const auto fusion_of = [&](std::size_t term) {
    if (sum.terms.at(term).kind == Term::Kind::untraced || (adds && fuses)) return Pin::none;
    return term == 0 ? Pin::fuses_first : Pin::fuses_second;
  };
  // A product that still has an instruction of its own is not fused.
  const auto is_kept = [&](const Term& term) {
    return term.mul != nullptr && lines.show(*term.mul, Operation::multiply);
  };
  for (std::size_t term = 0; term < 2; ++term) {
    const Term& own = sum.terms.at(term);
    const Term& other = sum.terms.at(1 - term);
    if (own.kind != Term::Kind::plain && (other.kind == Term::Kind::plain || (is_kept(other) && !is_kept(own)))) {
      guesses.push_back({fusion_of(term)});
      return guesses;
    }
  }
  for (std::size_t term = 0; term < 2; ++term) {
    const Term& other = sum.terms.at(1 - term);
    // With its other term ruled out, a sum that fuses has fused this one.
    if (other.mul != nullptr) guesses.push_back({fusion_of(term), other.mul});
  }
  // A product that has vanished and cannot be ruled out beside an untraced term is the one.
  for (std::size_t term = 0; term < 2; ++term) {
    if (sum.terms.at(1 - term).kind == Term::Kind::untraced && sum.terms.at(term).mul != nullptr)
      guesses.push_back({fusion_of(term)});
  }
  // A product also vanishes if it is exact, as one by -1 is, and then forbidding it to fuse changes the code.
  for (std::size_t term = 0; term < 2; ++term) {
    if (sum.terms.at(term).mul != nullptr)
      guesses.push_back({.pin = term == 0 ? Pin::fuses_first : Pin::fuses_second, .must_keep_code = true});
  }
  if (!fuses && sum.terms[0].mul == nullptr && sum.terms[1].mul == nullptr) guesses.push_back({Pin::none});
  return guesses;
}

class Tester {
 public:
  Tester(const ptx::Module& kernel, const image::ElfFile& cubin, const Assemble& assemble)
      : kernel_(kernel), code_(cubin.sections(".text.")), assemble_(assemble) {}

  /// Empty if it could not be tried.
  std::optional<bool> are_unfused(Instructions instructions) {
    instructions.erase(nullptr);
    if (std::ranges::includes(unfused_, instructions)) return true;
    if (fused_.contains(instructions)) return false;
    if (++tests_ > kMostTests) return std::nullopt;
    auto begun = begun_.extract(instructions);
    const std::optional<bool> is_same = begun ? begun.mapped().get() : keeps_code_unfused(instructions);
    if (is_same == true) unfused_.merge(instructions);
    if (is_same == false) fused_.insert(std::move(instructions));
    return is_same;
  }

  /// Begins a test that `are_unfused` is likely to need. Returns false if enough are running.
  bool begin(const ptx::Instruction* instruction) {
    if (begun_.size() == kTestsAtOnce) return false;
    const Instructions one = {instruction};
    if (instruction != nullptr && !unfused_.contains(instruction) && !fused_.contains(one) && !begun_.contains(one))
      begun_.emplace(one, std::async([this, one] { return keeps_code_unfused(one); }));
    return true;
  }

  /// Settles many at once: a product that gets an instruction of its own only when it may not fuse was fused.
  void find_fused_among(Instructions instructions, const Lines& original) {
    std::erase_if(instructions, [&](const ptx::Instruction* each) {
      return each == nullptr || each->operation() != "mul" || original.show(*each, Operation::multiply);
    });
    if (instructions.size() < 2) return;
    const Result<std::string> cubin = assemble_(original.mark(kernel_, instructions), true);
    const auto file = cubin ? image::ElfFile::read(*cubin) : cubin.error();
    if (!file) return;
    Lines lines = original;
    lines.read(*file);
    for (const ptx::Instruction* mul : instructions) {
      if (lines.show(*mul, Operation::multiply)) fused_.insert({mul});
    }
  }

  /// Whether the sum at that place is fused as the pin says. Empty if it could not be tried.
  std::optional<bool> is_fused_as(Pin pin, std::size_t place) {
    if (++tests_ > kMostTests) return std::nullopt;
    std::vector<Pin> pins(place + 1, Pin::none);
    pins.back() = pin;
    ptx::Module pinned = kernel_;
    rewrite::pin_rounding(pinned, pins);
    return gives_same_code(pinned);
  }

 private:
  std::optional<bool> keeps_code_unfused(const Instructions& instructions) const {
    return gives_same_code(edited(kernel_, [&](const ptx::Instruction& instruction, auto& body) {
      body.emplace_back(instructions.contains(&instruction) ? ptx::rounded(instruction) : instruction);
    }));
  }

  std::optional<bool> gives_same_code(const ptx::Module& changed) const {
    const Result<std::string> cubin = assemble_(changed, false);
    const auto file = cubin ? image::ElfFile::read(*cubin) : cubin.error();
    return file ? std::optional(file->sections(".text.") == code_) : std::nullopt;
  }

  const ptx::Module& kernel_;
  const std::vector<std::string_view> code_;
  const Assemble& assemble_;
  Instructions unfused_;
  std::set<Instructions> fused_;  ///< Each holds one that is.
  int tests_ = 0;
  std::map<Instructions, std::future<std::optional<bool>>> begun_;  ///< Last, since they use the rest until they end.
};

}  // namespace

Result<std::string> assemble_by_line(const ptx::Module& kernel, const std::vector<ptx::FusibleSum>& sums,
                                     const Assemble& assemble) {
  return assemble(Lines(sums).mark(kernel), true);
}

std::optional<std::vector<Pin>> find_fusions(const ptx::Module& kernel, const std::vector<ptx::FusibleSum>& sums,
                                             std::string_view cubin, const Assemble& assemble) {
  Lines lines(sums);
  const auto file = image::ElfFile::read(cubin);
  if (!file) return std::nullopt;
  lines.read(*file);

  std::vector<std::vector<Guess>> guesses;
  Instructions likeliest;
  for (const ptx::FusibleSum& sum : sums) {
    if (guesses.emplace_back(guesses_for(sum, lines)).empty()) return std::nullopt;
    likeliest.insert(guesses.back().front().unfused);
  }
  Tester tester(kernel, *file, assemble);
  // One test usually settles all doubts.
  if (tester.are_unfused(likeliest) == false) tester.find_fused_among(likeliest, lines);
  std::vector<Pin> pins;
  auto ahead = guesses.begin();
  for (const std::vector<Guess>& for_sum : guesses) {
    while (ahead != guesses.end() && tester.begin(ahead->front().unfused)) ++ahead;
    std::optional<bool> is_right;
    const auto found = std::ranges::find_if(for_sum, [&](const Guess& guess) {
      is_right =
          guess.must_keep_code ? tester.is_fused_as(guess.pin, pins.size()) : tester.are_unfused({guess.unfused});
      return is_right != false;
    });
    if (is_right != true) return std::nullopt;
    // Left alone, such a sum might fuse its other term in a form, which no count of instructions would show.
    const ptx::FusibleSum& sum = sums[pins.size()];
    if (found->pin == Pin::none && sum.has_two_products() && lines.show(*sum.instruction, Operation::fused))
      return std::nullopt;
    pins.push_back(found->pin);
  }
  return pins;
}

}  // namespace elastic::prepare
