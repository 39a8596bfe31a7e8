#include "spirv/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "spirv/tools.hpp"
#include "support/split.hpp"

namespace spry::spirv {
namespace {

struct Name {
  std::uint32_t value;
  const char* text;
};

struct Enablers {
  const char* name;
  const char* words;
};

#include "name_tables.inc"

/// A name can belong to several kinds of enumerant, and all count.
std::vector<std::string_view> enablers_of(std::string_view name) {
  std::vector<std::string_view> words;
  for (const Enablers& row : enablers) {
    if (row.name != name) continue;
    for (std::string_view rest = row.words; !rest.empty();) words.push_back(take_until(rest, ' '));
  }
  std::erase(words, "");
  return words;
}

const char* find_name(std::span<const Name> names, std::uint32_t value) {
  const auto found = std::ranges::find(names, value, &Name::value);
  return found == names.end() ? nullptr : found->text;
}

std::optional<std::uint32_t> find_value(std::span<const Name> names, std::string_view text) {
  const auto found = std::ranges::find(names, text, &Name::text);
  return found == names.end() ? std::nullopt : std::optional(found->value);
}

std::string spell(std::span<const Name> names, std::uint32_t value, std::string_view kind) {
  const char* text = find_name(names, value);
  return text != nullptr ? text : fmt::format("{} {}", kind, value);
}

/// SPIRV-Tools is released more often than the headers, and tells a name only by disassembling. Empty if it has none.
std::string name_in_tools(spv::Capability capability) {
  constexpr std::uint32_t declaration = 2 << spv::WordCountShift | spv::OpCapability;
  const std::vector<std::uint32_t> words{
      spv::MagicNumber, version_word(1, 0), 0, 1, 0, declaration, static_cast<std::uint32_t>(capability)};
  std::string text;
  if (!spvtools::SpirvTools(any_version).Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER)) return {};
  text.pop_back();
  return text.substr(text.find(' ') + 1);
}

}  // namespace

std::string name_of(spv::Op opcode) { return spell(op_names, opcode, "opcode"); }
std::string name_of(spv::Capability capability) {
  const std::string newer = find_name(capability_names, capability) == nullptr ? name_in_tools(capability) : "";
  return newer.empty() ? spell(capability_names, capability, "capability") : newer;
}
std::string name_of(spv::BuiltIn built_in) { return spell(builtin_names, built_in, "built-in"); }
std::string name_of(spv::StorageClass storage_class) {
  return spell(storageclass_names, storage_class, "storage class");
}
std::string name_of(spv::ExecutionMode mode) { return spell(executionmode_names, mode, "execution mode"); }
std::string name_of(spv::ExecutionModel model) { return spell(executionmodel_names, model, "execution model"); }
std::string name_of(spv::Decoration decoration) { return spell(decoration_names, decoration, "decoration"); }
std::string name_of(spv::ImageFormat format) { return spell(imageformat_names, format, "image format"); }

bool is_known(spv::Op opcode) { return find_name(op_names, opcode) != nullptr; }
bool is_known(spv::Capability capability) {
  return find_name(capability_names, capability) != nullptr || !name_in_tools(capability).empty();
}
bool is_known(spv::SourceLanguage language) { return find_name(sourcelanguage_names, language) != nullptr; }
bool is_known_extension(std::string_view name) { return find_value(extension_names, name).has_value(); }
bool is_known_source_language(std::string_view name) { return find_value(sourcelanguage_names, name).has_value(); }

std::optional<spv::Capability> capability_named(std::string_view name) {
  const auto value = find_value(capability_names, name);
  return value ? std::optional(static_cast<spv::Capability>(*value)) : std::nullopt;
}

std::optional<std::vector<std::string_view>> extensions_that_bring(std::string_view name) {
  if (std::ranges::find(enablers, name, &Enablers::name) == std::end(enablers)) return std::nullopt;
  std::vector<std::string_view> words = enablers_of(name);
  if (!capability_named(name)) {
    for (const std::string_view capability : enablers_of(name))
      std::ranges::copy(enablers_of(capability), std::back_inserter(words));
  }
  std::erase_if(words, [](std::string_view word) { return !word.starts_with("SPV_"); });
  return words;
}

std::string version_name(std::uint32_t word) { return fmt::format("{}.{}", word >> 16 & 0xFF, word >> 8 & 0xFF); }

std::string generator_name(std::uint32_t word) {
  // Common, and newer than the oldest headers that spry is built with.
  constexpr Name newer_names[] = {{40, "Khronos Slang Compiler"}, {43, "LLVM SPIR-V Backend"}};
  const char* newer = find_name(newer_names, word >> 16);
  return fmt::format("{}; {}", newer != nullptr ? newer : spell(generator_names, word >> 16, "tool"), word & 0xFFFF);
}

}  // namespace spry::spirv
