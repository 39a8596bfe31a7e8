#include "frontend/constant_defaults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "frontend/words.hpp"
#include "spirv/constants.hpp"
#include "spirv/freeze.hpp"

namespace spry::frontend {
namespace {

std::string glsl_literal(const spirv::NumberType& type, std::uint64_t bits) {
  const bool is_wide = type.bits == 64;
  switch (type.kind) {
    case spirv::NumberType::Kind::boolean: return bits != 0 ? "true" : "false";
    case spirv::NumberType::Kind::floating: return fmt::format("{:.17e}{}", type.to_double(bits), is_wide ? "lf" : "");
    default:
      return (type.is_signed ? fmt::to_string(type.sign_extend(bits)) : fmt::format("{}u", bits)) +
             (is_wide ? "l" : "");
  }
}

}  // namespace

ConstantDefaults borrowed_defaults(const spirv::Module& module) {
  std::unordered_map<spirv::Id, int> owners;
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpDecorate || instruction.operand(1) != spv::DecorationSpecId) continue;
    const spirv::Id id = instruction.operand(0);
    owners[id] += module.definition(id).opcode == spv::OpSpecConstantOp ? 2 : 1;
  }
  std::erase_if(owners, [](const auto& each) { return each.second == 1; });
  if (owners.empty()) return {};
  const spirv::Module frozen = spirv::freeze(module);
  ConstantDefaults defaults;
  for (const spirv::Instruction& name : module.instructions()) {
    if (name.opcode != spv::OpName || !owners.contains(name.operand(0))) continue;
    const spirv::Instruction& constant = frozen.definition(name.operand(0));
    if (const std::optional<std::uint64_t> bits = spirv::scalar_bits(frozen, constant)) {
      defaults.emplace(name.string(1), glsl_literal(*spirv::number_type(frozen, constant.type), *bits));
    }
  }
  return defaults;
}

std::string with_literal_defaults(std::string_view text, const ConstantDefaults& defaults) {
  if (defaults.empty()) return std::string(text);
  const std::vector<std::string_view> words = words_of(text);
  std::string changed;
  std::size_t copied = 0;
  for (auto start = words.begin(); (start = std::find(start, words.end(), "constant_id")) != words.end();) {
    const auto end = std::find(start, words.end(), ";");
    const auto equals = std::find(std::find(start, end, "const"), end, "=");
    start = end;
    if (end == words.end() || equals == end) continue;
    const auto found = defaults.find(equals[-1]);
    if (found == defaults.end()) continue;
    const std::size_t from = equals->data() - text.data();
    const std::size_t to = end->data() - text.data();
    changed += fmt::format("{}= {}({})", text.substr(copied, from - copied), equals[-2], found->second);
    changed.append(std::ranges::count(text.substr(from, to - from), '\n'), '\n');
    copied = to;
  }
  return changed.append(text.substr(copied));
}

}  // namespace spry::frontend
