// Subgroup operations. Those that WGSL lacks are built from its ballots and shuffles.
#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

struct Reduction {
  spv::Op opcode;
  std::string_view name;
  std::string_view combine;
  bool is_signed = false;
};

constexpr Reduction reductions[] = {
    {spv::OpGroupNonUniformIAdd, "Add", "{} + {}"},           {spv::OpGroupNonUniformFAdd, "Add", "{} + {}"},
    {spv::OpGroupNonUniformIMul, "Mul", "{} * {}"},           {spv::OpGroupNonUniformFMul, "Mul", "{} * {}"},
    {spv::OpGroupNonUniformSMin, "Min", "min({}, {})", true}, {spv::OpGroupNonUniformUMin, "Min", "min({}, {})"},
    {spv::OpGroupNonUniformFMin, "Min", "min({}, {})"},       {spv::OpGroupNonUniformSMax, "Max", "max({}, {})", true},
    {spv::OpGroupNonUniformUMax, "Max", "max({}, {})"},       {spv::OpGroupNonUniformFMax, "Max", "max({}, {})"},
    {spv::OpGroupNonUniformBitwiseAnd, "And", "{} & {}"},     {spv::OpGroupNonUniformBitwiseOr, "Or", "{} | {}"},
    {spv::OpGroupNonUniformBitwiseXor, "Xor", "{} ^ {}"},     {spv::OpGroupNonUniformLogicalAnd, "And", "{} & {}"},
    {spv::OpGroupNonUniformLogicalOr, "Or", "{} | {}"},       {spv::OpGroupNonUniformLogicalXor, "Xor", "{} ^ {}"},
};

std::string lane(Translator& translator) { return translator.built_in("subgroup_invocation_id", "u32"); }
std::string size(Translator& translator) { return translator.built_in("subgroup_size", "u32"); }

std::string has_bit(const std::string& ballot, const std::string& index) {
  return fmt::format("((({0}[({1} >> 5u) & 3u] >> ({1} & 31u)) & 1u) != 0u)", ballot, index);
}

/// WGSL's operations take no booleans.
std::string as_number(Translator& translator, Id value) {
  const Id type = translator.type_of(value);
  if (translator.number(type).kind != NumberType::Kind::boolean) return translator.value(value);
  return fmt::format("{}({})", shaped("u32", translator.length(type)), translator.value(value));
}

/// What an exclusive scan gives the first invocation.
std::string identity(Translator& translator, const Reduction& reduction, const NumberType& type) {
  const std::string name = reduction.is_signed ? signed_name(type) : type.bits == 1 ? "u32" : scalar_name(type);
  if (reduction.name == "Mul") return name + "(1)";
  if (reduction.name != "Min" && reduction.name != "Max" && reduction.name != "And") return name + "(0)";
  if (type.kind == NumberType::Kind::floating) {
    const std::string bits = translator.code.temporary(reduction.name == "Min" ? "0x7F800000u" : "0xFF800000u");
    return fmt::format("{}(bitcast<f32>({}))", name, bits);
  }
  const std::uint64_t most = type.truncate(UINT64_MAX) >> (reduction.is_signed ? 1 : 0);
  const std::string suffix = std::string(type.bits == 64 ? "l" : "") + name[0];
  if (reduction.name != "Max") return fmt::format("{}{}", most, suffix);
  return reduction.is_signed ? fmt::format("(-{}{} - 1)", most, suffix) : name + "(0)";
}

/// Each invocation visits every lane, and combines those that are active and pass the test.
std::string lane_by_lane(Translator& translator, const Instruction& instruction, const Reduction& reduction,
                         const std::string& value) {
  Code& code = translator.code;
  const NumberType type = translator.number(instruction.type);
  const std::string name = shaped(reduction.is_signed ? signed_name(type)
                                  : type.bits == 1    ? "u32"
                                                      : scalar_name(type),
                                  translator.length(instruction.type));
  const std::string active = code.temporary("subgroupBallot(true)");
  std::string total = code.variable(name);
  code.line("{} = {}({});", total, name, identity(translator, reduction, type));
  const std::string other = code.variable("u32");
  code.open("for ({0} = 0u; {0} < {1}; {0}++)", other, size(translator));
  const std::string taken = code.temporary(fmt::format("subgroupShuffle({}, {})", value, other));
  const std::string test =
      instruction.operand(1) == spv::GroupOperationClusteredReduce
          ? fmt::format("{} > ({} ^ {})", translator.word(instruction.operand(3)), other, lane(translator))
          : fmt::format("{} {} {}", lane(translator),
                        instruction.operand(1) == spv::GroupOperationInclusiveScan ? ">=" : ">", other);
  code.line("{0} = select({0}, {1}, {2} & ({3}));", total, fmt::format(fmt::runtime(reduction.combine), total, taken),
            has_bit(active, other), test);
  code.close();
  return total;
}

std::string reduce(Translator& translator, const Instruction& instruction, const Reduction& reduction) {
  std::string value = as_number(translator, instruction.operand(2));
  if (reduction.is_signed) value = translator.as_signed(value, instruction.type);
  const std::uint32_t operation = instruction.operand(1);
  std::string result;
  if (operation == spv::GroupOperationReduce) {
    result = fmt::format("subgroup{}({})", reduction.name, value);
  } else if (operation != spv::GroupOperationClusteredReduce && (reduction.name == "Add" || reduction.name == "Mul")) {
    result = fmt::format("subgroup{}clusive{}({})", operation == spv::GroupOperationInclusiveScan ? "In" : "Ex",
                         reduction.name, value);
  } else {
    result = lane_by_lane(translator, instruction, reduction, value);
  }
  return translator.narrowed(fmt::format("{}({})", translator.type_name(instruction.type), result), instruction.type);
}

std::string bit_count(Translator& translator, const Instruction& instruction) {
  const std::uint32_t operation = instruction.operand(1);
  const std::string end = operation == spv::GroupOperationReduce          ? size(translator)
                          : operation == spv::GroupOperationInclusiveScan ? lane(translator) + " + 1u"
                                                                          : lane(translator);
  return expand(translator, fmt::format("$T(dot(countOneBits($2 & {}), vec4<u32>(1u)))", lanes_below(translator, end)),
                instruction);
}

std::string find_bit(Translator& translator, const Instruction& instruction, bool highest) {
  const std::string bits = translator.code.temporary(
      fmt::format("{} & {}", translator.value(instruction.operand(1)), lanes_below(translator, size(translator))));
  std::string found = "0xFFFFFFFFu";
  for (std::uint32_t i = 0; i < 4; ++i) {
    const std::uint32_t word = highest ? i : 3 - i;
    found = fmt::format("select({0}, first{1}Bit({2}[{3}]) + {4}u, {2}[{3}] != 0u)", found,
                        highest ? "Leading" : "Trailing", bits, word, 32 * word);
  }
  return fmt::format("{}({})", translator.type_name(instruction.type), found);
}

std::string subgroup_expression(Translator& translator, const Instruction& instruction) {
  const auto moved = [&](std::string_view function, const std::string& place = "", std::size_t value_at = 1) {
    return fmt::format("{}({}({}{}{}))", translator.type_name(instruction.type), function,
                       as_number(translator, instruction.operand(value_at)), place.empty() ? "" : ", ", place);
  };
  const auto all_equal = [&](Id value) {
    return fmt::format("subgroupAll(all({0} == subgroupBroadcastFirst({0})))", as_number(translator, value));
  };
  const auto index = [&] { return translator.word(instruction.operand(2)); };
  switch (instruction.opcode) {
    case spv::OpGroupNonUniformElect: return fmt::format("subgroupBroadcastFirst({0}) == {0}", lane(translator));
    case spv::OpGroupNonUniformAll: return expand(translator, "subgroupAll($1)", instruction);
    case spv::OpGroupNonUniformAny: return expand(translator, "subgroupAny($1)", instruction);
    case spv::OpGroupNonUniformAllEqual: return all_equal(instruction.operand(1));
    case spv::OpGroupNonUniformBallot: return expand(translator, "subgroupBallot($1)", instruction);
    case spv::OpGroupNonUniformBroadcastFirst: return moved("subgroupBroadcastFirst");
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformShuffle: return moved("subgroupShuffle", index());
    case spv::OpGroupNonUniformShuffleXor: return moved("subgroupShuffle", lane(translator) + " ^ " + index());
    case spv::OpGroupNonUniformShuffleUp: return moved("subgroupShuffle", lane(translator) + " - " + index());
    case spv::OpGroupNonUniformShuffleDown: return moved("subgroupShuffle", lane(translator) + " + " + index());
    case spv::OpGroupNonUniformQuadBroadcast:
      return moved("subgroupShuffle", fmt::format("({} & 0xFCu) + {}", lane(translator), index()));
    case spv::OpGroupNonUniformQuadSwap:
      return moved("subgroupShuffle", fmt::format("{} ^ ({} + 1u)", lane(translator), index()));
    case spv::OpGroupNonUniformInverseBallot:
      return has_bit(translator.value(instruction.operand(1)), lane(translator));
    case spv::OpGroupNonUniformBallotBitExtract: return has_bit(translator.value(instruction.operand(1)), index());
    case spv::OpGroupNonUniformBallotBitCount: return bit_count(translator, instruction);
    case spv::OpGroupNonUniformBallotFindLSB: return find_bit(translator, instruction, false);
    case spv::OpGroupNonUniformBallotFindMSB: return find_bit(translator, instruction, true);
    case spv::OpSubgroupAllKHR: return expand(translator, "subgroupAll($0)", instruction);
    case spv::OpSubgroupAnyKHR: return expand(translator, "subgroupAny($0)", instruction);
    case spv::OpSubgroupAllEqualKHR: return all_equal(instruction.operand(0));
    case spv::OpSubgroupBallotKHR: return expand(translator, "subgroupBallot($0)", instruction);
    case spv::OpSubgroupFirstInvocationKHR: return moved("subgroupBroadcastFirst", "", 0);
    case spv::OpSubgroupReadInvocationKHR: return moved("subgroupShuffle", translator.word(instruction.operand(1)), 0);
    default: break;
  }
  const auto* reduction = std::ranges::find(reductions, instruction.opcode, &Reduction::opcode);
  return reduction == std::end(reductions) ? "" : reduce(translator, instruction, *reduction);
}

}  // namespace

std::string lanes_below(Translator& translator, const std::string& end) {
  translator.helper("lanes_below", [] {
    return R"(fn lanes_below(end: u32) -> vec4<u32> {
  let starts = vec4<u32>(0u, 32u, 64u, 96u);
  let counts = max(vec4<u32>(end), starts) - starts;
  return select((vec4<u32>(1u) << counts) - 1u, vec4<u32>(0xFFFFFFFFu), counts >= vec4<u32>(32u));
})";
  });
  return fmt::format("lanes_below({})", end);
}

bool translate_subgroup(Translator& translator, const Instruction& instruction) {
  const std::string expression = subgroup_expression(translator, instruction);
  if (expression.empty()) return false;
  if (translator.stage == Stage::vertex) translator.refuse("subgroup operations in a vertex shader");
  translator.define(instruction, expression);
  return true;
}

}  // namespace spry::device::webgpu::wgsl
