#pragma once

#include <cstdint>
#include <string_view>

namespace spry::spirv {

/// An API and its version, or SPIR-V alone: a set of rules to validate by, and something to compile for.
struct Environment {
  enum class Api { none, vulkan, opengl, opencl };

  std::string_view name;  // As SPIRV-Tools spells it.
  Api api = Api::none;
  std::uint32_t api_version = 0;    // 12 for 1.2.
  std::uint32_t spirv_version = 0;  // The newest that it takes, as a header word.
  // Whether blocks may have scalar layout, in buffers and in shared memory. On a device each is a feature.
  bool allows_scalar_layout = true;
  bool allows_shared_scalar_layout = true;
};

/// An API's name alone means its newest version, and an empty name the universal rules. Others are `request` errors,
/// and one that the tools are too old for is `unsupported`.
const Environment& environment_named(std::string_view name);

}  // namespace spry::spirv
