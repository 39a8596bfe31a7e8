#include "spirv/extensions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spirv/names.hpp"

namespace spry::spirv {

std::string with_extension(const Module& module, const std::string& name) {
  const std::optional<std::vector<std::string_view>> sources = extensions_that_bring(name);
  if (sources && sources->empty()) return name;
  std::vector<std::string_view> declared;
  std::vector<std::string_view> unknown;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpExtension) continue;
    const std::string_view extension = instruction.string(0);
    if (sources && std::ranges::count(*sources, extension) != 0) declared.push_back(extension);
    if (!is_known_extension(extension)) unknown.push_back(extension);
  }
  // An extension that is newer than the headers can bring new names, or take over a vendor's.
  if (declared.empty()) declared = unknown;
  return declared.empty() ? name : fmt::format("{} ({})", name, fmt::join(declared, ", "));
}

}  // namespace spry::spirv
