#include "spirv/environment.hpp"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <string>

#include "spirv/module.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

using enum Environment::Api;

// Within an API, the newest comes last.
constexpr Environment environments[] = {
    {"spv1.0", none, 0, version_word(1, 0)},
    {"spv1.1", none, 0, version_word(1, 1)},
    {"spv1.2", none, 0, version_word(1, 2)},
    {"spv1.3", none, 0, version_word(1, 3)},
    {"spv1.4", none, 0, version_word(1, 4)},
    {"spv1.5", none, 0, version_word(1, 5)},
    {"spv1.6", none, 0, version_word(1, 6)},
    {"vulkan1.0", vulkan, 10, version_word(1, 0)},
    {"vulkan1.1", vulkan, 11, version_word(1, 3)},
    {"vulkan1.1spv1.4", vulkan, 11, version_word(1, 4)},
    {"vulkan1.2", vulkan, 12, version_word(1, 5)},
    {"vulkan1.3", vulkan, 13, version_word(1, 6)},
    {"vulkan1.4", vulkan, 14, version_word(1, 6)},
    {"opengl4.0", opengl, 40, version_word(1, 0)},
    {"opengl4.1", opengl, 41, version_word(1, 0)},
    {"opengl4.2", opengl, 42, version_word(1, 0)},
    {"opengl4.3", opengl, 43, version_word(1, 0)},
    {"opengl4.5", opengl, 45, version_word(1, 0)},
    {"opencl1.2embedded", opencl, 12, version_word(1, 0)},
    {"opencl1.2", opencl, 12, version_word(1, 0)},
    {"opencl2.0embedded", opencl, 20, version_word(1, 0)},
    {"opencl2.0", opencl, 20, version_word(1, 0)},
    {"opencl2.1embedded", opencl, 21, version_word(1, 0)},
    {"opencl2.1", opencl, 21, version_word(1, 0)},
    {"opencl2.2embedded", opencl, 22, version_word(1, 2)},
    {"opencl2.2", opencl, 22, version_word(1, 2)},
};

bool is_known_to_tools(const Environment& environment) {
  spv_target_env ignored{};
  return spvParseTargetEnv(std::string(environment.name).c_str(), &ignored);
}

}  // namespace

const Environment& environment_named(std::string_view name) {
  if (name.empty() || name == "universal") name = "spv";
  const Environment* newest = nullptr;
  std::string known = "universal";
  for (const Environment& each : environments) {
    if (!is_known_to_tools(each)) {
      if (each.name != name) continue;
      unsupported("{} is newer than this build's SPIRV-Tools, {}; docs/install.md says how to get a current build",
                  name, spvSoftwareVersionString());
    }
    if (each.name == name) return each;
    if (each.name.substr(0, each.name.find_first_of("0123456789")) == name) newest = &each;
    known += fmt::format(", {}", each.name);
  }
  if (newest == nullptr) bad_request("there is no environment \"{}\"; there are {}", name, known);
  return *newest;
}

}  // namespace spry::spirv
