// What an expression stands for before it is read: a value, or somewhere to load from and store to.
#pragma once

#include "frontend/hlsl/operators.hpp"

namespace spry::frontend::hlsl {

struct Operand {
  enum class Kind : std::uint8_t {
    value,
    pointer,  // The access chain is emitted only where it is used, so that nothing is read that is not wanted.
    parts,    // Scattered: a swizzle, a matrix that is stored transposed, or a struct of resources.
    chosen,   // A component of the only one of `parts`, which is no pointer, at an index that is not a constant.
    texel,    // Of the image that is the only one of `parts`, or one channel of that texel.
  };

  Operand() = default;
  Operand(const Value& value) : type(value.type), known(value.id) {}

  Type type;
  Kind kind = Kind::value;
  Id known = 0;  // What a load would give, where that is known. A `const` has both this and a pointer.
  bool is_writable = false;

  Id base = 0;
  std::vector<Id> indices;  // For a texel, the coordinate.
  spv::StorageClass storage = spv::StorageClassFunction;
  Packing packing = Packing::none;
  Id counter = 0;  // Of a buffer: the variable that `indices` lead from to its counter.

  std::vector<Operand> parts;
  std::optional<std::uint32_t> channel;
};

Operand variable_at(const Type& type, Id pointer, spv::StorageClass storage, bool is_writable = true);
Operand new_local(Context& c, const Type& type, std::string_view name = {}, Id initialiser = 0);
Operand new_global(Context& c, const Type& type, spv::StorageClass storage, std::string_view name, Id initialiser = 0);
Operand scattered(const Type& type, std::vector<Operand> parts);
/// The one input variable of a built-in.
Operand built_in_input(Context& c, spv::BuiltIn built_in, const Type& type);

/// A member, an element, a row or a component.
Operand part_at(Context& c, const Operand& whole, std::uint32_t index);
/// The members that a struct has from one of its bases, or from itself.
Operand as_base(Context& c, const Operand& derived, const Struct& base);
/// Of an array, a matrix or a vector.
Operand indexed(Context& c, const Operand& whole, const Value& index);
/// A struct's member, or a swizzle such as `zyx` or `_m01_m10`.
Operand member_named(Context& c, const Operand& whole, std::string_view name);

/// The block of a structured or byte address buffer, as the array that it holds.
Operand elements_of(Context& c, const Operand& buffer);
Operand counter_of(Context& c, const Operand& buffer);
/// The element of a texture at a coordinate, from all four channels that an image instruction gives.
Value texel_value(Context& c, const Type& texture, Id channels);
/// Marks what is made from a resource that `NonUniformResourceIndex` chose.
void pass_on_non_uniformity(Context& c, Id from, Id to);

Id pointer_to(Context& c, const Operand& operand);
Value load(Context& c, const Operand& operand);
/// Converts the value, and gives what was stored.
Value store(Context& c, const Operand& target, const Value& value);

}  // namespace spry::frontend::hlsl
