#include "spirv/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "spirv/names.hpp"
#include "spirv/newer_rules.hpp"
#include "spirv/normalise.hpp"
#include "spirv/tools.hpp"
#include "spirv/tools_age.hpp"
#include "spirv/validation_limits.hpp"
#include "spirv/validation_message.hpp"
#include "spirv/validator_input.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

constexpr std::size_t npos = std::string::npos;

struct Check {
  const Environment& environment;
  bool friendly_names = false;  // Slow, so asked for only once there is something to say.
  std::vector<spv::Capability> added_capabilities;
};

/// The error's index counts instructions from one.
std::optional<ToolError> first_error(const Module& module, const Check& check) {
  spv_target_env target = any_version;
  spvParseTargetEnv(std::string(check.environment.name).c_str(), &target);
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(check.environment.allows_scalar_layout);
  options.SetWorkgroupScalarBlockLayout(check.environment.allows_shared_scalar_layout);
  options.SetAllowLocalSizeId(true);
  options.SetFriendlyNames(check.friendly_names);
  ToolError error;
  spvtools::SpirvTools tools(target);
  tools.SetMessageConsumer(error.consumer());
  const std::vector<std::uint32_t> words = validator_input(module, check.added_capabilities);
  if (tools.Validate(words.data(), words.size(), options)) return std::nullopt;
  if (is_newer_vulkan_rule(error.message)) {
    // The validator stops at the first fault, so only the universal rules can still be checked.
    return first_error(module, {environment_named("universal"), check.friendly_names, check.added_capabilities});
  }
  return error;
}

/// The first undeclared capability that a complaint about capabilities names.
std::optional<spv::Capability> capability_asked_for(const Module& module, const Check& check, std::string_view text) {
  text = text.substr(0, text.find("\n  "));
  if (text.find("apabilit") == npos || text.find("not allowed by") != npos) return std::nullopt;
  if (const std::size_t list = text.find("capabilities:"); list != npos) text.remove_prefix(list);
  const auto is_letter = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; };
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_letter);
    const std::optional<spv::Capability> named = capability_named({start, end});
    if (named && !module.declares(*named) && std::ranges::count(check.added_capabilities, *named) == 0) return named;
    start = std::find_if(end, text.end(), is_letter);
  }
  return std::nullopt;
}

/// The validator stops at the first, so each is added in turn to find the next.
std::vector<std::string> missing_capabilities(const Module& module, Check check, std::optional<ToolError> error) {
  constexpr std::size_t most_named = 16;
  std::vector<std::string> names;
  while (error && names.size() < most_named) {
    const std::optional<spv::Capability> capability = capability_asked_for(module, check, error->message);
    if (!capability) break;
    check.added_capabilities.push_back(*capability);
    const std::optional<ToolError> next = first_error(module, check);
    if (next && next->message == error->message) break;
    names.push_back(name_of(*capability));
    error = next;
  }
  return names;
}

}  // namespace

Module validate(const Module& module, const Environment& environment, const Listing& listing) {
  if (module.version() > environment.spirv_version) {
    bad_program("{} is SPIR-V {}, but {} takes at most {}", module.name(), version_name(module.version()),
                environment.name, version_name(environment.spirv_version));
  }
  require_quick_to_validate(module);
  Normalised normal = normalise(module);
  std::optional<ToolError> error = first_error(normal.module, {environment});
  if (!error) return std::move(normal.module);

  // The validator takes no pointer to a function, and no device would.
  if (module.declares(spv::CapabilityFunctionPointersINTEL))
    unsupported("{}: function pointers are not supported (FunctionPointersINTEL)", module.name());
  refuse_if_too_new(normal.module, error->message);
  const std::vector<std::string> missing = missing_capabilities(normal.module, {environment}, error);
  error = first_error(normal.module, {.environment = environment, .friendly_names = true}).value_or(*error);
  std::string message = describe_fault(*error, module, normal, listing);
  if (!missing.empty()) message += fmt::format("\ncapabilities used and not declared: {}", fmt::join(missing, ", "));
  throw Error(ErrorKind::program, message + note_on_outdated_tools());
}

void refuse_if_too_new(const Module& module, std::string_view message) {
  // Khronos hands out numbers in order, and is far from this one: beyond it lies damage, not novelty.
  constexpr std::uint32_t implausible = 0x10000;
  const auto refuse = [&](std::string_view what) {
    unsupported("{} uses {}, and the validator is too old to know it: build spry with a SPIRV-Tools newer than {}{}",
                module.name(), what, spvSoftwareVersionString(), note_on_outdated_tools());
  };
  std::string_view extension;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpExtension) continue;
    const std::string_view name = instruction.string(0);
    if (name.starts_with("SPV_") && !is_known_extension(name)) extension = name;
  }
  for (const spv::Capability capability : module.capabilities()) {
    if (is_known(capability) || static_cast<std::uint32_t>(capability) >= implausible) continue;
    refuse(extension.empty() ? name_of(capability) : fmt::format("{} (with {})", name_of(capability), extension));
  }
  if (!extension.empty() && message.starts_with("Invalid ")) refuse(extension);
}

std::string fault_after_change(const Module& module) {
  const std::optional<ToolError> error = first_error(module, {environment_named("universal")});
  return error ? error->message : std::string();
}

}  // namespace spry::spirv
