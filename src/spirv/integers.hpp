// For rewrites of integer instructions, which work alike on scalars and vectors.
#pragma once

#include <cstdint>
#include <optional>

#include "spirv/constants.hpp"
#include "spirv/module.hpp"
#include "spirv/writer.hpp"

namespace spry::spirv {

/// The type of an integer, or of each in a vector.
inline std::optional<NumberType> integer_component(const Module& module, Id type) {
  const Instruction& definition = module.definition(type);
  const auto number = number_type(module, definition.opcode == spv::OpTypeVector ? definition.operand(0) : type);
  return number && number->kind == NumberType::Kind::integer ? number : std::nullopt;
}

/// Writes a constant of an integer type, or a vector of equal ones.
inline Id add_integer_constant(Writer& writer, const Module& module, Id type, std::uint64_t value) {
  const Instruction& definition = module.definition(type);
  const bool is_vector = definition.opcode == spv::OpTypeVector;
  std::vector<std::uint32_t> words =
      is_vector ? std::vector(definition.operand(1), add_integer_constant(writer, module, definition.operand(0), value))
                : number_type(module, type)->literal(value);
  const Id result = writer.new_id();
  words.insert(words.begin(), {type, result});
  writer.add(is_vector ? spv::OpConstantComposite : spv::OpConstant, words);
  return result;
}

}  // namespace spry::spirv
