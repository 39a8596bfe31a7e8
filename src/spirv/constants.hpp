// Scalar constants, held as their bits in the low end of 64.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::spirv {

struct NumberType {
  enum class Kind { boolean, integer, floating };

  Kind kind = Kind::integer;
  std::uint32_t bits = 32;  // One for a boolean.
  bool is_signed = false;
  FloatEncoding encoding = FloatEncoding::ieee;

  /// Drops what lies above the type's width.
  [[nodiscard]] std::uint64_t truncate(std::uint64_t value) const;
  /// Reads the bits as two's complement, whatever `is_signed` says.
  [[nodiscard]] std::int64_t sign_extend(std::uint64_t value) const;
  [[nodiscard]] double to_double(std::uint64_t value) const;
  [[nodiscard]] std::uint64_t from_double(double value) const;
  /// The operands of an OpConstant.
  [[nodiscard]] std::vector<std::uint32_t> literal(std::uint64_t value) const;
};

/// Nothing for a type that is not a boolean, an integer of up to 64 bits or a float of a known format.
std::optional<NumberType> number_type(const Module& module, Id type);

/// The value of a scalar constant, or the default of a scalar specialisation constant.
std::optional<std::uint64_t> scalar_bits(const Module& module, const Instruction& constant);

/// The value of a plain integer constant, sign-extended if its type is signed.
std::optional<std::uint64_t> integer_constant(const Module& module, Id id);

bool is_specialisation_constant(spv::Op opcode);

/// The module with new defaults for scalar specialisation constants, which are given by their result ids.
Module with_defaults(const Module& module, const std::unordered_map<Id, std::uint64_t>& defaults);

}  // namespace spry::spirv
