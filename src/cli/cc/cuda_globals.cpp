#include "cli/cc/cuda_globals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/image.hpp"
#include "support/split.hpp"

namespace spry::cli::cc {

bool is_managed(const Global& global) {
  return global.is_variable() && contains(global.head, ", section \"spry_managed\"");
}

bool is_shared(const Global& global) { return global.is_variable() && contains(global.head, " addrspace(3) global "); }

bool starts_as_zero(const Global& variable) {
  constexpr std::string_view zeros[] = {" zeroinitializer,", " undef,", " 0,", " null,", " 0.000000e+00,"};
  const std::string_view definition = std::string_view(variable.head).substr(0, variable.head.find(", section") + 1);
  const std::string_view head = definition.empty() ? variable.head : definition;
  const std::string_view value = head.substr(0, std::min(head.rfind(", align"), head.size() - 1) + 1);
  return std::ranges::any_of(zeros, [&](std::string_view zero) { return value.ends_with(zero); });
}

bool is_built_in(std::string_view name) {
  return name.starts_with("llvm.") || contains(name, "__spirv_") || name == "printf" || name == "__spry_clock";
}

std::string source_name(const std::string& name) {
  const std::string spelt = cuda::as_in_source(name.substr(0, name.find('.')));
  return spelt.substr(0, spelt.find('('));
}

std::string with_managed_gaps(std::string_view listing) {
  std::string spaced;
  const auto add_gap = [&] {
    spaced += fmt::format("@spry.gap.{} = private global [{} x i8] zeroinitializer, section \"spry_managed\"\n",
                          spaced.size(), cuda::managed_gap);
  };
  while (!listing.empty()) {
    const Global line{.head = std::string(take_until(listing, '\n'))};
    if (is_managed(line)) add_gap();
    spaced += line.head + '\n';
    if (is_managed(line)) add_gap();
  }
  return spaced;
}

}  // namespace spry::cli::cc
