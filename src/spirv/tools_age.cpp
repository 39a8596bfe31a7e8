#include "spirv/tools_age.hpp"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>

namespace spry::spirv {

std::string note_on_outdated_tools() {
  constexpr bool is_current = SPRY_CURRENT_TOOLS;
  if (is_current) return {};
  return fmt::format(
      "\nnote: this spry has outdated Khronos tools ({}), which refuse newer shaders. For a current build, install "
      "micromamba and run ./dev build again (docs/install.md).",
      spvSoftwareVersionString());
}

}  // namespace spry::spirv
