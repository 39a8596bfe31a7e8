#include "spirv/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string_view>

namespace spry::spirv {
namespace {

struct Name {
  std::uint32_t value;
  const char* text;
};

#include "name_tables.inc"

const char* find_name(std::span<const Name> names, std::uint32_t value) {
  const auto found = std::ranges::find(names, value, &Name::value);
  return found == names.end() ? nullptr : found->text;
}

std::string spell(std::span<const Name> names, std::uint32_t value, std::string_view kind) {
  const char* text = find_name(names, value);
  return text != nullptr ? text : fmt::format("{} {}", kind, value);
}

}  // namespace

std::string name_of(spv::Op opcode) { return spell(op_names, opcode, "opcode"); }
std::string name_of(spv::Capability capability) { return spell(capability_names, capability, "capability"); }
std::string name_of(spv::BuiltIn built_in) { return spell(builtin_names, built_in, "built-in"); }
std::string name_of(spv::StorageClass storage_class) {
  return spell(storageclass_names, storage_class, "storage class");
}
std::string name_of(spv::ExecutionMode mode) { return spell(executionmode_names, mode, "execution mode"); }
std::string name_of(spv::ExecutionModel model) { return spell(executionmodel_names, model, "execution model"); }
std::string name_of(spv::Decoration decoration) { return spell(decoration_names, decoration, "decoration"); }
std::string name_of(spv::ImageFormat format) { return spell(imageformat_names, format, "image format"); }

bool is_known(spv::Op opcode) { return find_name(op_names, opcode) != nullptr; }
bool is_known(spv::Capability capability) { return find_name(capability_names, capability) != nullptr; }

std::string generator_name(std::uint32_t word) {
  return fmt::format("{}; {}", spell(generator_names, word >> 16, "tool"), word & 0xFFFF);
}

}  // namespace spry::spirv
