// Direct3D's memory layouts, and the SPIR-V type of each HLSL type in each of them.
#pragma once

#include "frontend/hlsl/context.hpp"

namespace spry::frontend::hlsl {

/// Without any padding after the last number, which a constant buffer's next member may use.
std::uint32_t size_of(Context& c, const Type& type, Packing packing);
/// From the start of the type, in bytes, of each of its numbers in the order that an initialiser lists them.
std::vector<std::uint32_t> leaf_offsets(Context& c, const Type& type);

/// SPIR-V can transpose only its own matrices. Any other that is stored by columns is a struct that holds an array of
/// them, which the manifest knows by its member's name.
bool is_stored_transposed(const Type& type, Packing packing);

/// In memory a bool is a uint. The value of a buffer is a pointer to it, with another to its counter if it has one.
Id type_id(Context& c, const Type& type, Packing packing = Packing::none);
/// A struct that is decorated as the block of a buffer.
Id block_type(Context& c, const Struct& members, Packing packing, spv::StorageClass storage, bool is_storage_buffer);

spv::StorageClass storage_buffer_class(const Context& c);
/// Of a structured or byte address buffer: a block that holds an array without a length.
Id buffer_type(Context& c, const Type& buffer);
Id counter_type(Context& c);
bool has_counter(const Context& c, const Type& buffer);

/// What an image instruction reads and writes for this texture.
Scalar texel_scalar(const Type& texture);

}  // namespace spry::frontend::hlsl
