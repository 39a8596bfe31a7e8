// Constant arrays, which go into a uniform. GLSL indexes one by copying all of it to a variable, and a driver can take
// minutes to compile that for a few hundred elements.
#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

constexpr std::uint64_t smallest_table = 128;  // In bytes.

/// Adds a constant in whole words without gaps, and gives whether all of it is known.
bool append_words(Translator& translator, Id constant, std::vector<std::uint32_t>& words) {
  const Instruction& definition = translator.module.definition(constant);
  if (definition.opcode == spv::OpConstantComposite) {
    return std::ranges::all_of(definition.operands, [&](Id part) { return append_words(translator, part, words); });
  }
  if (definition.opcode == spv::OpConstantNull || definition.opcode == spv::OpUndef) {
    words.resize(words.size() + translator.packed_size(definition.type) / 4);
    return true;
  }
  const std::optional<std::uint64_t> bits = spirv::scalar_bits(translator.module, definition);
  if (!bits) return false;
  const NumberType type = translator.number(definition.type);
  words.push_back(type.kind == NumberType::Kind::boolean ? *bits : type.truncate(*bits));
  if (type.bits == 64) words.push_back(*bits >> 32);
  return true;
}

}  // namespace

void Translator::find_tables() {
  std::unordered_map<Id, Id> variable_of;  // For each pointer into a private array.
  std::set<Id> changing;
  const auto escapes = [&](Id pointer) {
    if (const auto found = variable_of.find(pointer); found != variable_of.end()) changing.insert(found->second);
  };
  const auto assign = [&](Id pointer, Id value) {
    const auto found = variable_of.find(pointer);
    if (found == variable_of.end()) return;
    const bool whole = found->second == pointer && is(value, spv::OpConstantComposite);
    if (!whole || tables_.emplace(pointer, value).first->second != value) changing.insert(found->second);
  };
  bool in_functions = false;
  for (const Instruction& each : module.instructions()) {
    switch (each.opcode) {
      case spv::OpVariable:
        if (each.operand(0) != spv::StorageClassFunction && each.operand(0) != spv::StorageClassPrivate) break;
        if (!is(module.definition(each.type).operand(1), spv::OpTypeArray)) break;
        variable_of[each.result] = each.result;
        if (each.operands.size() > 1) assign(each.result, each.operand(1));
        break;
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain:
        if (variable_of.contains(each.operand(0))) variable_of.emplace(each.result, variable_of.at(each.operand(0)));
        break;
      case spv::OpStore: assign(each.operand(0), each.operand(1)); break;
      case spv::OpFunction: in_functions = true; break;
      case spv::OpLoad:
      case spv::OpLine: break;
      default:
        // A literal may be mistaken for a pointer, which costs only speed.
        if (in_functions) std::ranges::for_each(each.operands_from(each.opcode == spv::OpExtInst ? 2 : 0), escapes);
    }
  }
  for (const Id variable : changing) tables_.erase(variable);
  tables_object_ = objects.size();
  objects.push_back({.kind = Object::Kind::tables});
}

std::optional<Pointer> Translator::table(Id variable) {
  const auto found = tables_.find(variable);
  if (found == tables_.end()) return std::nullopt;
  const Id type = type_of(found->second);
  const std::uint64_t bytes = packed_size(type);
  std::vector<std::uint32_t> words;
  if (bytes < smallest_table || bytes > abilities.uniform_bytes || !append_words(*this, found->second, words)) {
    return std::nullopt;
  }
  std::vector<std::uint32_t>& all = translation.tables;
  const std::size_t start = std::ranges::search(all, words).begin() - all.begin();
  if (start == all.size()) {
    if (4 * start + bytes > abilities.uniform_bytes) return std::nullopt;
    all.insert(all.end(), words.begin(), words.end());
  }
  objects[tables_object_].bytes = 4 * all.size();
  return Pointer{
      .type = type, .first = tables_object_, .constant = static_cast<std::uint32_t>(4 * start), .laid_out = false};
}

}  // namespace spry::device::webgpu::wgsl
