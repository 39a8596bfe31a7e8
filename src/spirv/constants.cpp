#include "spirv/constants.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "spirv/recent.hpp"
#include "spirv/writer.hpp"
#include "support/half.hpp"
#include "support/small_float.hpp"

namespace spry::spirv {
namespace {

struct EncodingRow {
  std::uint32_t operand;  // Of OpTypeFloat.
  FloatEncoding encoding;
};

constexpr EncodingRow encoding_rows[] = {
    {0, FloatEncoding::bfloat16}, {4214, FloatEncoding::e4m3},   {4215, FloatEncoding::e5m2},
    {4223, FloatEncoding::e2m3},  {4224, FloatEncoding::e3m2},   {4225, FloatEncoding::e2m1},
    {4226, FloatEncoding::e8m0},  {4227, FloatEncoding::mxint8},
};

std::optional<NumberType> float_type_of(const Instruction& type) {
  NumberType number{NumberType::Kind::floating, type.operand(0)};
  if (type.operands.size() == 1)
    return number.bits == 16 || number.bits == 32 || number.bits == 64 ? std::optional(number) : std::nullopt;
  const auto* row = std::ranges::find(encoding_rows, type.operand(1), &EncodingRow::operand);
  if (row == std::end(encoding_rows) || small_float(row->encoding).bits != number.bits) return std::nullopt;
  number.encoding = row->encoding;
  return number;
}

}  // namespace

std::uint64_t NumberType::truncate(std::uint64_t value) const { return value << (64 - bits) >> (64 - bits); }

std::int64_t NumberType::sign_extend(std::uint64_t value) const {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

double NumberType::to_double(std::uint64_t value) const {
  if (encoding != FloatEncoding::ieee) return from_small_float(encoding, value);
  if (bits == 16) return from_half(static_cast<std::uint16_t>(value));
  return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}

std::uint64_t NumberType::from_double(double value) const {
  if (encoding != FloatEncoding::ieee) {
    const SmallFloat& format = small_float(encoding);
    return to_small_float(encoding, value).value_or(format.overflow() | (std::signbit(value) ? format.sign_bit() : 0));
  }
  if (bits == 16) return to_half(value);
  return bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : std::bit_cast<std::uint64_t>(value);
}

std::vector<std::uint32_t> NumberType::literal(std::uint64_t value) const {
  const std::uint64_t wide = is_signed ? sign_extend(value) : truncate(value);
  if (bits <= 32) return {static_cast<std::uint32_t>(wide)};
  return {static_cast<std::uint32_t>(wide), static_cast<std::uint32_t>(wide >> 32)};
}

std::optional<NumberType> number_type(const Module& module, Id type) {
  const Instruction* found = module.find(type);
  if (found == nullptr) return std::nullopt;
  if (found->opcode == spv::OpTypeBool) return NumberType{NumberType::Kind::boolean, 1};
  if (found->operands.empty()) return std::nullopt;
  const std::uint32_t bits = found->operand(0);
  if (found->opcode == spv::OpTypeInt && bits >= 1 && bits <= 64) {
    return NumberType{NumberType::Kind::integer, bits, found->operand(1) != 0};
  }
  return found->opcode == spv::OpTypeFloat ? float_type_of(*found) : std::nullopt;
}

std::optional<std::uint64_t> scalar_bits(const Module& module, const Instruction& constant) {
  const std::optional<NumberType> type = number_type(module, constant.type);
  if (!type) return std::nullopt;
  switch (constant.opcode) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: return 1;
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
    case spv::OpConstantNull: return 0;
    case spv::OpConstant:
    case spv::OpSpecConstant:
      return type->truncate(constant.operand(0) | (type->bits > 32 ? std::uint64_t{constant.operand(1)} << 32 : 0));
    default: return std::nullopt;
  }
}

std::optional<std::uint64_t> integer_constant(const Module& module, Id id) {
  const Instruction* constant = module.find(id);
  if (constant == nullptr || is_specialisation_constant(constant->opcode)) return std::nullopt;
  const std::optional<std::uint64_t> bits = scalar_bits(module, *constant);
  if (!bits) return std::nullopt;
  const NumberType type = *number_type(module, constant->type);
  if (type.kind != NumberType::Kind::integer) return std::nullopt;
  return type.is_signed ? type.sign_extend(*bits) : *bits;
}

bool is_specialisation_constant(spv::Op opcode) {
  return (opcode >= spv::OpSpecConstantTrue && opcode <= spv::OpSpecConstantOp) ||
         opcode == recent::op_spec_constant_composite_replicate;
}

Module with_defaults(const Module& module, const std::unordered_map<Id, std::uint64_t>& defaults) {
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    const auto given = defaults.find(instruction.result);
    const auto type = given == defaults.end() ? std::nullopt : number_type(module, instruction.type);
    if (!type) {
      writer.copy(instruction);
    } else if (type->kind == NumberType::Kind::boolean) {
      writer.add(given->second != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse,
                 {instruction.type, instruction.result});
    } else {
      std::vector<std::uint32_t> words = type->literal(given->second);
      words.insert(words.begin(), {instruction.type, instruction.result});
      writer.add(spv::OpSpecConstant, words);
    }
  }
  return writer.finish();
}

}  // namespace spry::spirv
