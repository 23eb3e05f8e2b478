#include "tests/support/interpreter/decode.h"

#include <bit>
#include <cstdlib>
#include <map>
#include <set>
#include <string>

#include "support/text.h"
#include "tests/support/interpreter/outcome.h"

namespace elastic::interpreter {
namespace {

template <class T>
using Words = std::map<std::string_view, T>;

template <class T>
std::optional<T> look_up(const Words<T>& words, std::string_view word) {
  const auto found = words.find(word);
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

// clang-format off
std::optional<Action> action_of(std::string_view word) {
  using enum Action;
  static const Words<Action> kWords = {
      {"add", add}, {"sub", sub}, {"mul", mul}, {"mad", mad}, {"fma", mad}, {"div", div}, {"rem", rem}, {"min", min},
      {"max", max}, {"abs", abs}, {"neg", neg}, {"sqrt", sqrt}, {"rcp", rcp}, {"and", bit_and}, {"or", bit_or},
      {"xor", bit_xor}, {"not", bit_not}, {"cnot", cnot}, {"shl", shl}, {"shr", shr}, {"shf", shf}, {"popc", popc},
      {"clz", clz}, {"brev", brev}, {"bfind", bfind}, {"bfe", bfe}, {"bfi", bfi}, {"prmt", prmt}, {"lop3", lop3},
      {"selp", selp}, {"cvt", cvt}, {"cvta", cvta}, {"isspacep", isspacep}, {"exch", exch}, {"cas", cas}, {"inc", inc},
      {"dec", dec}, {"mov", mov}, {"setp", setp}, {"bra", bra}, {"brx", brx}, {"call", call}, {"ret", ret},
      {"exit", exit}, {"trap", trap}, {"ld", ld}, {"ldu", ld}, {"st", st}, {"atom", atom}, {"red", atom},
      {"membar", fence}, {"fence", fence}, {"nanosleep", fence}, {"prefetch", fence}, {"cp.async.ca", copy_async},
      {"cp.async.cg", copy_async}, {"cp.async.commit_group", commit_copies}, {"cp.async.wait_group", wait_copies},
      {"cp.async.wait_all", wait_copies}, {"bar", barrier}, {"barrier", barrier}, {"bar.red", barrier},
      {"barrier.red", barrier}, {"bar.cta.red", barrier}, {"barrier.cta.red", barrier}, {"bar.warp", warp_barrier},
      {"shfl.sync", shfl}, {"vote.sync", vote}, {"redux.sync", redux}, {"activemask", activemask}};
  return look_up(kWords, word);
}

std::optional<Modifier> modifier_of(std::string_view word) {
  using enum Modifier;
  static const Words<Modifier> kWords = {
      {"eq", eq}, {"ne", ne}, {"lt", lt}, {"le", le}, {"gt", gt}, {"ge", ge}, {"lo", lo}, {"ls", ls}, {"hi", hi},
      {"hs", hs}, {"wide", wide}, {"to", to}, {"l", left}, {"clamp", clamp}, {"shiftamt", shiftamt}, {"rni", rni},
      {"rzi", rzi}, {"rmi", rmi}, {"rpi", rpi}, {"up", up}, {"down", down}, {"bfly", bfly}, {"idx", idx}, {"all", all},
      {"any", any}, {"uni", uni}, {"ballot", ballot}, {"arrive", arrive}, {"aligned", aligned}};
  return look_up(kWords, word);
}

std::optional<Space> space_of(std::string_view word) {
  using enum Space;
  static const Words<Space> kWords = {
      {"global", global}, {"const", constant}, {"shared", shared}, {"shared::cta", shared}, {"local", local},
      {"param", param}, {"param::entry", param}, {"param::func", param}};
  return look_up(kWords, word);
}

std::optional<Special> special_of(std::string_view word) {
  using enum Special;
  static const Words<Special> kWords = {
      {"%tid", tid}, {"%ntid", ntid}, {"%ctaid", ctaid}, {"%nctaid", nctaid}, {"%clusterid", clusterid},
      {"%nclusterid", nclusterid}, {"%cluster_ctaid", cluster_ctaid}, {"%cluster_nctaid", cluster_nctaid},
      {"%cluster_ctarank", cluster_ctarank}, {"%cluster_nctarank", cluster_nctarank},
      {"%is_explicit_cluster", is_explicit_cluster}, {"%laneid", laneid}, {"%warpid", warpid},
      {"%lanemask_eq", lanemask_eq}, {"%lanemask_lt", lanemask_lt}, {"%lanemask_le", lanemask_le},
      {"%lanemask_gt", lanemask_gt}, {"%lanemask_ge", lanemask_ge}, {"%smid", smid}, {"%nsmid", nsmid},
      {"%clock", clock}, {"%clock64", clock}, {"%globaltimer", clock}, {"%dynamic_smem_size", dynamic_smem_size}};
  return look_up(kWords, word);
}

// Ordering, caching and default rounding change nothing here, and the operands tell a vector's length.
bool changes_nothing(std::string_view word) {
  static const std::set<std::string_view> kWords = {
      "volatile", "weak", "relaxed", "acquire", "release", "acq_rel", "sc", "cta", "gpu", "gl", "sys", "nc", "ca", "cg",
      "cs", "lu", "cv", "wb", "wt", "sync", "rn", "approx", "full", "r", "wrap", "v2", "v4"};
  return kWords.contains(word) || word.starts_with("L1") || word.starts_with("L2");
}
// clang-format on

void apply_word(Op& op, std::string_view word) {
  if (const auto type = decode_type(word)) {
    if (op.type.bits == 0) op.type = *type;
    op.source_type = *type;
  } else if (const auto space = space_of(word)) {
    op.space = *space;
  } else if (const auto modifier = modifier_of(word)) {
    op.set(*modifier);
  } else if (const auto action = action_of(word)) {
    op.combine = *action;
  } else if (op.action == Action::setp && word.size() == 3 && word.back() == 'u' && modifier_of(word.substr(0, 2))) {
    op.set(*modifier_of(word.substr(0, 2)));
    op.set(Modifier::unordered);
  } else if (!changes_nothing(word)) {
    throw Outcome{Ending::unknown, concat("unknown modifier .", word)};
  }
}

std::uint64_t float_bits(double value, Type type) {
  if (type.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

}  // namespace

Op decode_opcode(std::string_view opcode) {
  // The longest run of leading words that names an action.
  std::string_view head = opcode;
  while (!action_of(head)) {
    const std::size_t dot = head.rfind('.');
    if (dot == std::string_view::npos) throw Outcome{Ending::unknown, "unknown instruction"};
    head = head.substr(0, dot);
  }
  Op op{.action = *action_of(head), .text = std::string(opcode)};
  for (std::string_view rest = opcode.substr(head.size()); !rest.empty();) {
    const std::string_view word = rest.substr(1, rest.find('.', 1) - 1);
    apply_word(op, word);
    rest.remove_prefix(word.size() + 1);
  }
  if (opcode.starts_with("bar.")) op.set(Modifier::aligned);
  if (head == "cp.async.wait_all") op.set(Modifier::all);
  return op;
}

std::optional<Type> decode_type(std::string_view word) {
  if (word == "pred") return Type{'b', 1};
  if (word.empty() || std::string_view("busf").find(word[0]) == std::string_view::npos) return std::nullopt;
  for (const std::uint8_t bits : {8, 16, 32, 64}) {
    if (word.substr(1) == std::to_string(bits) && (word[0] != 'f' || bits >= 32)) return Type{word[0], bits};
  }
  return std::nullopt;
}

std::uint64_t decode_literal(std::string_view text, Type type) {
  const bool negative = text.starts_with('-');
  const std::string digits(text.substr(negative ? 1 : 0));
  const char base = digits.size() > 2 && digits[0] == '0' ? static_cast<char>(digits[1] | ' ') : '\0';
  const double sign = negative ? -1 : 1;
  if (base == 'f' || base == 'd') {
    const std::uint64_t bits = std::strtoull(digits.c_str() + 2, nullptr, 16);
    if (!negative && (!type.is_float() || (type.bits == 32) == (base == 'f'))) return bits;
    const double value =
        base == 'f' ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
    return float_bits(sign * value, type);
  }
  if (base != 'x' && digits.find_first_of(".eE") != std::string::npos) {
    return float_bits(sign * std::strtod(digits.c_str(), nullptr), type);
  }
  const std::uint64_t value =
      base == 'b' ? std::strtoull(digits.c_str() + 2, nullptr, 2) : std::strtoull(digits.c_str(), nullptr, 0);
  return negative ? 0 - value : value;
}

std::optional<Value> decode_special(std::string_view name) {
  if (name == "WARP_SZ") return Value{.number = 32};
  const std::size_t dot = name.find('.');
  const auto special = special_of(name.substr(0, dot));
  if (!special) return std::nullopt;
  const std::size_t axis = dot == std::string_view::npos ? 0 : std::string_view("xyzw").find(name.back());
  return Value{.kind = Value::Kind::special, .index = static_cast<std::uint32_t>(*special), .number = axis};
}

}  // namespace elastic::interpreter
