#include "frontend/hlsl/folding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "spirv/arithmetic.hpp"

namespace spry::frontend::hlsl {
namespace {

using spirv::Number;
using spirv::NumberType;
using Folded = std::optional<std::uint64_t>;
using ScalarRule = std::function<Folded(const NumberType&, std::span<const Number>)>;

NumberType declared_number(const Builder& code, Id type) {
  const Builder::Definition& definition = *code.find(type);
  const Words& words = definition.operands;
  if (definition.opcode == spv::OpTypeBool) return {NumberType::Kind::boolean, 1};
  if (definition.opcode == spv::OpTypeFloat) return {NumberType::Kind::floating, words[0].value};
  return {NumberType::Kind::integer, words[0].value, words[1].value != 0};
}

Folded fold_core(spv::Op opcode, const NumberType& result, std::span<const Number> operands) {
  const double x = operands.front().type.to_double(operands.front().bits);
  const double y = operands.back().type.to_double(operands.back().bits);
  switch (opcode) {
    case spv::OpFOrdEqual: return x == y;
    case spv::OpFUnordNotEqual: return x != y;
    case spv::OpFOrdLessThan: return x < y;
    case spv::OpFOrdLessThanEqual: return x <= y;
    case spv::OpFOrdGreaterThan: return x > y;
    case spv::OpFOrdGreaterThanEqual: return x >= y;
    // What does not fit is replaced by the code around the conversion.
    case spv::OpConvertFToS: return std::abs(x) < 0x1p63 ? static_cast<std::int64_t>(x) : 0;
    case spv::OpConvertFToU: return x > 0 && x < 0x1p64 ? static_cast<std::uint64_t>(x) : 0;
    default: return spirv::evaluate(opcode, result, operands);
  }
}

/// Those that sources use to work out a size.
Folded fold_extended(GLSLstd450 function, const NumberType& result, std::span<const Number> operands) {
  const Number& a = operands.front();
  const Number& b = operands.back();
  const double x = a.type.to_double(a.bits);
  const double y = b.type.to_double(b.bits);
  const std::int64_t signed_a = a.type.sign_extend(a.bits);
  const std::int64_t signed_b = b.type.sign_extend(b.bits);
  switch (function) {
    case GLSLstd450UMin: return std::min(a.bits, b.bits);
    case GLSLstd450UMax: return std::max(a.bits, b.bits);
    case GLSLstd450SMin: return std::min(signed_a, signed_b);
    case GLSLstd450SMax: return std::max(signed_a, signed_b);
    case GLSLstd450SAbs: return signed_a < 0 ? 0 - a.bits : a.bits;
    case GLSLstd450NMin: return result.from_double(std::fmin(x, y));
    case GLSLstd450NMax: return result.from_double(std::fmax(x, y));
    case GLSLstd450FAbs: return result.from_double(std::abs(x));
    case GLSLstd450Floor: return result.from_double(std::floor(x));
    case GLSLstd450Ceil: return result.from_double(std::ceil(x));
    case GLSLstd450Trunc: return result.from_double(std::trunc(x));
    case GLSLstd450RoundEven: return result.from_double(std::nearbyint(x));
    case GLSLstd450Sqrt: return result.from_double(std::sqrt(x));
    case GLSLstd450Exp2: return result.from_double(std::exp2(x));
    case GLSLstd450Log2: return result.from_double(std::log2(x));
    case GLSLstd450Pow: return x > 0 ? Folded(result.from_double(std::pow(x, y))) : std::nullopt;
    default: return std::nullopt;
  }
}

/// Zero where it does not fold.
Id fold_components(Builder& code, Id type, const std::vector<Id>& operands, const ScalarRule& rule) {
  if (!std::ranges::all_of(operands, [&](Id id) { return is_constant(code, id); })) return 0;
  const Builder::Definition& result = *code.find(type);
  if (result.opcode == spv::OpTypeVector) {
    std::vector<Id> components;
    for (std::uint32_t i = 0; i < result.operands[1].value; ++i) {
      std::vector<Id> scalars;
      for (const Id id : operands) scalars.push_back(code.find(id)->operands[i].value);
      if (components.emplace_back(fold_components(code, result.operands[0].value, scalars, rule)) == 0) return 0;
    }
    return construct(code, type, components);
  }
  std::vector<Number> numbers;
  for (const Id id : operands)
    numbers.push_back({declared_number(code, code.find(id)->type), *constant_bits(code, id)});
  const NumberType number = declared_number(code, type);
  const Folded bits = rule(number, numbers);
  return bits ? scalar_constant(code, number, *bits) : 0;
}

/// Those of a shader's `OpSpecConstantOp` that are emitted for scalars.
bool can_specialise(spv::Op opcode) {
  constexpr spv::Op arithmetic[] = {spv::OpSNegate, spv::OpIAdd, spv::OpISub, spv::OpIMul,
                                    spv::OpUDiv,    spv::OpSDiv, spv::OpUMod, spv::OpNot};
  return std::ranges::count(arithmetic, opcode) != 0 ||
         (opcode >= spv::OpLogicalEqual && opcode <= spv::OpSLessThanEqual) ||
         (opcode >= spv::OpShiftRightLogical && opcode <= spv::OpBitwiseAnd);
}

}  // namespace

Id number_type(Builder& code, const NumberType& number, std::uint32_t count) {
  if (count > 1) return code.declare(spv::OpTypeVector, 0, {number_type(code, number), literal(count)});
  if (number.kind == NumberType::Kind::boolean) return code.declare(spv::OpTypeBool, 0, {});
  const bool is_float = number.kind == NumberType::Kind::floating;
  const Id type = is_float ? code.declare(spv::OpTypeFloat, 0, {literal(number.bits)})
                           : code.declare(spv::OpTypeInt, 0, {literal(number.bits), literal(number.is_signed ? 1 : 0)});
  if (number.bits == 16) code.require_with(type, is_float ? spv::CapabilityFloat16 : spv::CapabilityInt16);
  if (number.bits == 64) code.require_with(type, is_float ? spv::CapabilityFloat64 : spv::CapabilityInt64);
  return type;
}

Id pointer_type(Builder& code, spv::StorageClass storage, Id pointee) {
  return code.declare(spv::OpTypePointer, 0, {literal(storage), pointee});
}

Id scalar_constant(Builder& code, const NumberType& number, std::uint64_t bits) {
  const Id type = number_type(code, number);
  bits = number.truncate(bits);
  if (number.kind == NumberType::Kind::boolean) {
    return code.declare(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type, {});
  }
  Words words;
  for (const std::uint32_t word : number.literal(bits)) words.push_back(literal(word));
  return code.declare(spv::OpConstant, type, words);
}

Id uint_constant(Builder& code, std::uint32_t value) { return scalar_constant(code, {}, value); }

Id zero_of(Builder& code, Id type) {
  const Builder::Definition& definition = *code.find(type);
  if (definition.opcode == spv::OpTypeVector || definition.opcode == spv::OpTypeMatrix) {
    return construct(code, type,
                     std::vector(definition.operands[1].value, zero_of(code, definition.operands[0].value)));
  }
  if (definition.opcode <= spv::OpTypeFloat) return scalar_constant(code, declared_number(code, type), 0);
  return code.declare(spv::OpConstantNull, type, {});
}

bool is_constant(const Builder& code, Id id) {
  const Builder::Definition* found = code.find(id);
  return found != nullptr && found->opcode >= spv::OpConstantTrue && found->opcode <= spv::OpConstantNull;
}

bool is_specialised(const Builder& code, Id id) {
  const Builder::Definition* found = code.find(id);
  return found != nullptr && spirv::is_specialisation_constant(found->opcode);
}

std::optional<std::uint64_t> constant_bits(const Builder& code, Id id) {
  if (!is_constant(code, id)) return std::nullopt;
  const Builder::Definition& constant = *code.find(id);
  if (constant.opcode <= spv::OpConstantFalse) return constant.opcode == spv::OpConstantTrue ? 1 : 0;
  if (constant.opcode != spv::OpConstant) return std::nullopt;
  const std::uint64_t high = constant.operands.size() > 1 ? constant.operands[1].value : 0;
  return declared_number(code, constant.type).truncate(high << 32 | constant.operands[0].value);
}

Id construct(Builder& code, Id type, const std::vector<Id>& parts) {
  if (parts.empty()) return zero_of(code, type);
  const Words words(parts.begin(), parts.end());
  const bool folds = std::ranges::all_of(parts, [&](Id id) { return is_constant(code, id); });
  return folds ? code.declare(spv::OpConstantComposite, type, words)
               : code.emit(spv::OpCompositeConstruct, type, words);
}

Id extract(Builder& code, Id type, Id composite, std::uint32_t index) {
  if (!is_constant(code, composite)) return code.emit(spv::OpCompositeExtract, type, {composite, literal(index)});
  const Builder::Definition& whole = *code.find(composite);
  return whole.opcode == spv::OpConstantNull ? zero_of(code, type) : whole.operands[index].value;
}

Id compute(Builder& code, spv::Op opcode, Id type, const std::vector<Id>& operands) {
  if (const Id folded = fold_components(code, type, operands, std::bind_front(fold_core, opcode))) return folded;
  const auto is_known = [&](Id id) { return is_constant(code, id) || is_specialised(code, id); };
  Words words(operands.begin(), operands.end());
  if (code.find(type)->opcode == spv::OpTypeVector || !std::ranges::all_of(operands, is_known)) {
    return code.emit(opcode, type, words);
  }
  // A constant operation cannot cast, but may add integers of either signedness.
  const auto is_int = [&](Id id) { return code.find(id)->opcode == spv::OpTypeInt; };
  if (opcode == spv::OpBitcast && is_int(type) && is_int(code.find(operands[0])->type)) {
    return compute(code, spv::OpIAdd, type, {operands[0], zero_of(code, type)});
  }
  if (!can_specialise(opcode)) return code.emit(opcode, type, words);
  words.insert(words.begin(), literal(opcode));
  return code.declare(spv::OpSpecConstantOp, type, words);
}

Id compute(Builder& code, GLSLstd450 function, Id type, const std::vector<Id>& operands) {
  if (const Id folded = fold_components(code, type, operands, std::bind_front(fold_extended, function))) return folded;
  Words words{code.declare_text(spv::OpExtInstImport, "GLSL.std.450"), literal(function)};
  words.insert(words.end(), operands.begin(), operands.end());
  return code.emit(spv::OpExtInst, type, words);
}

}  // namespace spry::frontend::hlsl
