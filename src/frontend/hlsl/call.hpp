// A call of an intrinsic or of a built-in method, and the families that answer one. Each family gives nothing for a
// name that is not its own.
#pragma once

#include "frontend/hlsl/operands.hpp"

namespace spry::frontend::hlsl {

/// What the arguments of an intrinsic are converted to.
enum class Domain {
  any,
  numbers,       // A bool becomes an int.
  integers,      // Floats are refused.
  floats,        // An integer becomes a float.
  short_floats,  // So does a double, since Direct3D has the function only for 16 and 32 bits.
};

struct Call {
  Context& c;
  std::string_view name;
  std::vector<Operand> arguments;
  std::optional<Type> template_argument;

  void expect(std::size_t fewest, std::size_t most) const;
  void expect(std::size_t count) const { expect(count, count); }
  [[nodiscard]] Value value(std::size_t index) const { return load(c, arguments[index]); }
  [[nodiscard]] Value as(std::size_t index, const Type& type) const { return convert(c, value(index), type); }
  /// The first `count` arguments, converted to one type.
  [[nodiscard]] Values unified(std::size_t count, Domain domain) const;
  void require_stage(Stage stage) const;
  /// In a compute shader this groups the invocations into quads.
  void require_derivatives() const;
};

using Answer = std::optional<Value>;

Answer call_maths(const Call& call);
Answer call_linear_algebra(const Call& call);
Answer call_bits(const Call& call);
Answer call_wave(const Call& call);
/// Barriers, atomics, derivatives, `clip`, `printf`.
Answer call_system(const Call& call);

Answer call_buffer_method(const Call& call, const Operand& buffer);
Answer call_texture_method(const Call& call, const Operand& texture);
/// `texture[place]`, and with a level or a sample, `texture.mips[level][place]`.
Operand texel_at(Context& c, const Operand& texture, const Value& place, const std::optional<Value>& level = {});

/// Any of the `Interlocked` family, on `target` and the arguments from the second on.
Answer call_atomic(const Call& call, const Operand& target);
/// A `discard`.
void emit_discard(Context& c);
/// After all other code, because what a `discard` does depends on that.
void define_discard(Context& c);

}  // namespace spry::frontend::hlsl
