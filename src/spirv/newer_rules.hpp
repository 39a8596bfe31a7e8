// The validator has gained rules that the compilers of 2023 break, in modules that drivers take and users have stored.
// Such a module reaches a device unchanged; only the validator is shown something else.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "spirv/module.hpp"

namespace spry::spirv {

/// The module's words, with each `Aligned` operand as large as any scalar and no constant index negative.
std::vector<std::uint32_t> words_within_newer_rules(const Module& module);

/// Whether the validator's message is about such a rule of Vulkan's, for which there is no stand-in.
bool is_newer_vulkan_rule(std::string_view message);

}  // namespace spry::spirv
