#include "support/kernel_names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace elastic {
namespace {

std::string demangled(const std::string& name) {
  // Plain names such as "f" would be read as types.
  if (!name.starts_with("_Z")) return "";
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : "";
}

std::string_view without_last_brackets(std::string_view name, char open, char close) {
  if (!name.ends_with(close)) return name;
  std::size_t depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    if (name[at] == close) ++depth;
    if (name[at] == open && --depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace

KernelNames names_of(const std::string& mangled) {
  const std::string signature = demangled(mangled);
  if (signature.empty()) return {mangled, mangled, mangled};
  std::string_view name = without_last_brackets(signature, '(', ')');
  if (constexpr std::string_view kResult = "void "; name.starts_with(kResult)) name.remove_prefix(kResult.size());
  return {signature, std::string(name), std::string(without_last_brackets(name, '<', '>'))};
}

}  // namespace elastic
