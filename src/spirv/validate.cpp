#include "spirv/validate.hpp"

#include <fmt/format.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <unordered_set>

#include "spirv/mend.hpp"
#include "spirv/names.hpp"
#include "spirv/normalise.hpp"
#include "spirv/tools.hpp"
#include "spirv/validation_limits.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

constexpr std::size_t npos = std::string::npos;

struct Check {
  const Environment& environment;
  bool friendly_names = false;  // Slow, so asked for only once there is something to say.
  std::vector<spv::Capability> added_capabilities;
};

bool is_kernel_printf(const Module& module, const Instruction& instruction) {
  if (instruction.opcode != spv::OpExtInst || instruction.operands.size() < 2) return false;
  const Instruction* set = module.find(instruction.operand(0));
  return instruction.operand(1) == OpenCLLIB::Printf && set != nullptr && set->opcode == spv::OpExtInstImport &&
         set->string(0) == "OpenCL.std";
}

/// LLVM's back end gives OpenCL's `any` and `all` their integers, whose sign bits are meant.
bool tests_sign_bits(const Module& module, const Instruction& instruction) {
  if ((instruction.opcode != spv::OpAny && instruction.opcode != spv::OpAll) || !is_from_llvm_back_end(module))
    return false;
  const Instruction* type = &module.definition(module.definition(instruction.operand(0)).type);
  if (type->opcode == spv::OpTypeVector) type = &module.definition(type->operand(0));
  return type->opcode == spv::OpTypeInt && module.definition(instruction.type).opcode == spv::OpTypeBool;
}

std::vector<std::uint32_t> string_words(std::string_view text) {
  std::vector<std::uint32_t> words(1 + text.size() / 4);
  std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
  return words;
}

/// The words of an OpName that names an id by its own number.
std::vector<std::uint32_t> distinct_name(Id id) {
  std::vector<std::uint32_t> words = string_words(std::to_string(id));
  words.insert(words.begin(), id);
  return words;
}

bool is_odd_integer(const Instruction& type) {
  return type.opcode == spv::OpTypeInt && (type.operand(0) < 8 || !std::has_single_bit(type.operand(0)));
}

/// The validator knows the capability for integers of any width, but not what it allows. It is shown whole widths,
/// and so must overlook equal types and conversions between them. Gives whether it wrote the instruction.
bool write_as_whole_widths(const Module& module, const Instruction& instruction, Writer& writer) {
  const auto is_odd = [&](Id type) { return is_odd_integer(module.definition(type)); };
  if (instruction.opcode == spv::OpExtension && instruction.string(0).ends_with("_arbitrary_precision_integers")) {
    writer.add(spv::OpExtension, string_words("SPV_VALIDATOR_ignore_type_decl_unique"));
  } else if (instruction.opcode == spv::OpCapability &&
             instruction.operand(0) == spv::CapabilityArbitraryPrecisionIntegersINTEL) {
    writer.add(spv::OpCapability, {spv::CapabilityInt64});
  } else if (is_odd_integer(instruction)) {
    writer.add(spv::OpTypeInt, {instruction.result, instruction.operand(0) > 32 ? 64U : 32U, instruction.operand(1)});
  } else if ((instruction.opcode == spv::OpUConvert || instruction.opcode == spv::OpSConvert) &&
             (is_odd(instruction.type) || is_odd(module.definition(instruction.operand(0)).type))) {
    writer.add(spv::OpUndef, {instruction.type, instruction.result});
  } else {
    return false;
  }
  return true;
}

/// What the validator is shown: the module's instructions, one for one, after any added capabilities.
std::vector<std::uint32_t> words_to_check(const Module& module, const Check& check) {
  const bool keep_names = quick_to_name(module);
  const bool is_kernel = module.declares(spv::CapabilityKernel);
  if (keep_names && !is_kernel && check.added_capabilities.empty()) return module.words();
  const bool has_odd_widths = is_kernel && module.declares(spv::CapabilityArbitraryPrecisionIntegersINTEL);
  Writer writer(module);
  for (const spv::Capability capability : check.added_capabilities) writer.add(spv::OpCapability, {capability});
  for (const Instruction& instruction : module.instructions()) {
    if (is_kernel && (is_kernel_printf(module, instruction) || tests_sign_bits(module, instruction))) {
      // Older validators refuse the format strings that clang passes.
      writer.add(spv::OpUndef, {instruction.type, instruction.result});
    } else if (!keep_names && instruction.opcode == spv::OpName) {
      writer.add(spv::OpName, distinct_name(instruction.operand(0)));
    } else if (!has_odd_widths || !write_as_whole_widths(module, instruction, writer)) {
      writer.copy(instruction);
    }
  }
  return writer.finish().words();
}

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
  const std::vector<std::uint32_t> words = words_to_check(module, check);
  if (tools.Validate(words.data(), words.size(), options)) return std::nullopt;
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

/// `blur.comp:12`, where an OpLine is in force at an instruction.
std::string source_place(const Module& module, std::size_t index) {
  for (std::size_t i = index + 1; i-- > 0;) {
    const Instruction& instruction = module.instructions()[i];
    if (instruction.opcode == spv::OpNoLine || (i < index && instruction.opcode == spv::OpFunctionEnd)) break;
    if (instruction.opcode != spv::OpLine || instruction.operands.size() < 2) continue;
    const Instruction* file = module.find(instruction.operand(0));
    if (file == nullptr || file->opcode != spv::OpString) break;
    return fmt::format("{}:{}", file->string(0), instruction.operand(1));
  }
  return {};
}

/// In order, the names that the text uses and never defines: within one instruction if it is given, else anywhere.
std::vector<std::string_view> undefined_names(const Listing& listing, const TypedInstruction* within) {
  std::unordered_set<std::string_view> seen;
  for (const TypedInstruction& typed : listing)
    seen.insert(std::string_view(typed.text).substr(0, typed.text.find(' ')));
  std::vector<std::string_view> names;
  for (const TypedInstruction& typed : within != nullptr ? std::span(within, 1) : std::span(listing)) {
    const std::string_view text = typed.text;
    for (std::size_t at = text.find(" %"); at != npos; at = text.find(" %", at + 1)) {
      const std::string_view name = text.substr(at + 1, text.find(' ', at + 1) - at - 1);
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

/// Replaces each `12[%float]` by the name that the author typed for that id.
std::string with_typed_names(std::string message, const Module& module, const Listing& listing,
                             const TypedInstruction* at_fault = nullptr) {
  const std::vector<std::string_view> undefined = undefined_names(listing, at_fault);
  auto next_undefined = undefined.begin();
  for (std::size_t open = message.find("[%"); open != npos; open = message.find("[%", open + 1)) {
    const std::size_t start = message.find_last_not_of("0123456789", open - 1) + 1;
    const std::size_t close = message.find(']', open);
    Id id = 0;
    if (open == 0 || close == npos) break;
    std::from_chars(message.data() + start, message.data() + open, id);
    const Instruction* definition = module.find(id);
    if (definition == nullptr && next_undefined == undefined.end()) continue;
    const std::string_view typed = definition == nullptr
                                       ? *next_undefined++
                                       : std::string_view(listing[definition - module.instructions().data()].text);
    message.replace(start, close + 1 - start, typed.substr(0, typed.find(' ')));
    open = start;
  }
  return message;
}

std::string describe(const ToolError& error, const Module& original, const Normalised& normal, const Listing& listing) {
  if (error.position.index == 0 || error.position.index > normal.origins.size()) {
    return fmt::format("{}: {}", original.name(),
                       listing.empty() ? error.message : with_typed_names(error.message, original, listing));
  }
  const std::size_t index = error.position.index - 1;
  const std::string source = source_place(normal.module, index);
  if (listing.empty()) {
    const std::string& name = original.name();
    if (source.starts_with(name + ":")) return fmt::format("{}: {}", source, error.message);
    return fmt::format("{}: {}{}", name, source.empty() ? "" : source + ": ", error.message);
  }
  const TypedInstruction& typed = listing[normal.origins[index]];
  const std::string complaint = error.message.substr(0, error.message.rfind("\n  "));  // Without the disassembly.
  return fmt::format(
      "{}:{}: {}{}\n{:5} | {}", original.name(), typed.line, source.empty() ? "" : source + ": ",
      with_typed_names(complaint.substr(0, complaint.find_last_not_of(" \n") + 1), original, listing, &typed),
      typed.line, typed.text);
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
  std::string message = describe(*error, module, normal, listing);
  if (!missing.empty()) message += fmt::format("\ncapabilities used and not declared: {}", fmt::join(missing, ", "));
  throw Error(ErrorKind::program, message);
}

void refuse_if_too_new(const Module& module, std::string_view message) {
  // Khronos hands out numbers in order, and is far from this one: beyond it lies damage, not novelty.
  constexpr std::uint32_t implausible = 0x10000;
  const auto refuse = [&](std::string_view what) {
    unsupported("{} uses {}, and the validator is too old to know it: build spry with a SPIRV-Tools newer than {}",
                module.name(), what, spvSoftwareVersionString());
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
