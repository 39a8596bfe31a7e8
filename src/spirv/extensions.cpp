#include "spirv/extensions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spirv/names.hpp"

namespace spry::spirv {

std::string with_extension(const Module& module, const std::string& name) {
  const std::optional<std::vector<std::string_view>> sources = extensions_that_bring(name);
  std::vector<std::string_view> declared;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpExtension) continue;
    // What is newer than the headers comes from an extension that is too.
    const std::string_view extension = instruction.string(0);
    if (sources ? std::ranges::count(*sources, extension) != 0 : !is_known_extension(extension))
      declared.push_back(extension);
  }
  return declared.empty() ? name : fmt::format("{} ({})", name, fmt::join(declared, ", "));
}

}  // namespace spry::spirv
