#include "frontend/hlsl/layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "frontend/hlsl/syntax.hpp"

namespace spry::frontend::hlsl {
namespace {

constexpr std::uint32_t register_size = 16;

struct Extent {
  std::uint32_t size;
  std::uint32_t alignment;
};

std::uint32_t in_bytes(const Context& c, std::uint64_t size) {
  if (size > INT32_MAX) fail(c.at, "this type takes more than 2 GiB");
  return static_cast<std::uint32_t>(size);
}

std::uint64_t rounded_up(std::uint64_t size, std::uint32_t step) { return (size + step - 1) / step * step; }

std::uint32_t stride_of(const Extent& element) { return rounded_up(element.size, element.alignment); }

std::uint32_t scalar_size(Scalar scalar) { return scalar == Scalar::boolean ? 4 : bits_of(scalar) / 8; }

/// The rows or the columns, whichever lie whole in memory.
Type stored_vectors(const Type& matrix) {
  const bool by_rows = matrix.order == MatrixOrder::row_major;
  return array_of(vector_of(matrix.scalar, by_rows ? matrix.columns : matrix.rows),
                  by_rows ? matrix.rows : matrix.columns);
}

const StructLayout& layout_of(Context& c, const Struct& structure, Packing packing);

Extent extent_of(Context& c, const Type& type, Packing packing);

Extent element_extent(Context& c, const Type& element, Packing packing) {
  Extent extent = extent_of(c, element, packing);
  if (packing == Packing::registers) extent.alignment = register_size;
  return extent;
}

Extent extent_of(Context& c, const Type& type, Packing packing) {
  if (type.structure != nullptr) {
    const StructLayout& layout = layout_of(c, *type.structure, packing);
    return {layout.size, layout.alignment};
  }
  if (type.is_matrix()) {
    const Type vectors = stored_vectors(type);
    return extent_of(c, vectors.length == 1 ? *vectors.element : vectors, packing);
  }
  if (type.is_array()) {
    if (type.length == 0) fail(c.at, "an array in a buffer needs a length");
    const Extent element = element_extent(c, *type.element, packing);
    const std::uint64_t last = packing == Packing::registers ? element.size : stride_of(element);
    return {in_bytes(c, std::uint64_t{stride_of(element)} * (type.length - 1) + last), element.alignment};
  }
  if (!type.is_numeric()) fail(c.at, "a buffer cannot hold a {}", to_string(type));
  const std::uint32_t each = scalar_size(type.scalar);
  return {each * type.columns, packing == Packing::push ? each * std::bit_ceil(type.columns) : each};
}

/// Where a member goes that follows `end`.
std::uint64_t next_offset(std::uint64_t end, const Type& type, const Extent& extent, Packing packing) {
  const bool is_vector = type.is_numeric() && (!type.is_matrix() || stored_vectors(type).length == 1);
  if (packing == Packing::tight || !is_vector) return rounded_up(end, extent.alignment);
  const std::uint64_t offset = rounded_up(end, scalar_size(type.scalar));
  return offset % register_size + extent.size > register_size ? rounded_up(offset, register_size) : offset;
}

void require_apart(const Context& c, const Struct& structure, const StructLayout& layout,
                   const std::vector<Extent>& extents) {
  std::vector<std::size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return layout.offsets[i]; });
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (layout.offsets[order[i - 1]] + extents[order[i - 1]].size <= layout.offsets[order[i]]) continue;
    const Member& member = structure.members[order[i]];
    fail(member.declaration != nullptr ? member.declaration->at : c.at, "{} overlaps {}", member.name,
         structure.members[order[i - 1]].name);
  }
}

const StructLayout& layout_of(Context& c, const Struct& structure, Packing packing) {
  if (const auto known = c.struct_layouts.find({&structure, packing}); known != c.struct_layouts.end()) {
    return known->second;
  }
  StructLayout layout{.alignment = packing == Packing::registers ? register_size : 1};
  std::vector<Extent> extents;
  for (const Member& member : structure.members) {
    const Extent& extent = extents.emplace_back(extent_of(c, member.type, packing));
    const std::uint64_t offset = next_offset(member.offset.value_or(layout.size), member.type, extent, packing);
    if (member.offset && *member.offset != offset) {
      fail(member.declaration->at, "a {} cannot start at byte {} of this buffer", to_string(member.type),
           *member.offset);
    }
    layout.offsets.push_back(in_bytes(c, offset));
    layout.size = std::max(layout.size, in_bytes(c, offset + extent.size));
    layout.alignment = std::max(layout.alignment, extent.alignment);
  }
  require_apart(c, structure, layout, extents);
  if (packing != Packing::registers) layout.size = in_bytes(c, rounded_up(layout.size, layout.alignment));
  return c.struct_layouts[{&structure, packing}] = std::move(layout);
}

/// SPIR-V counts the padding after a last row as part of its matrix, while Direct3D puts the next member there.
bool is_stored_natively(const Type& type, Packing packing) {
  const bool is_padded = packing == Packing::registers && type.order == MatrixOrder::row_major &&
                         type.columns * scalar_size(type.scalar) % register_size != 0;
  return type.is_native_matrix() && !is_padded;
}

/// SPIR-V's columns are HLSL's rows, so the two orders swap their names.
void decorate_member(Context& c, Id structure, std::uint32_t index, const Type& type, Packing packing) {
  const Type& inner = type.innermost();
  if (!is_stored_natively(inner, packing)) return;
  const bool by_rows = inner.order == MatrixOrder::row_major;
  c.code.decorate_member(structure, index, by_rows ? spv::DecorationColMajor : spv::DecorationRowMajor);
  c.code.decorate_member(structure, index, spv::DecorationMatrixStride,
                         {stride_of(element_extent(c, *stored_vectors(inner).element, packing))});
}

Id new_struct_type(Context& c, const Struct& structure, Packing packing) {
  constexpr std::size_t most_members = 16383;
  if (structure.members.size() > most_members) fail(c.at, "a struct may have at most {} members", most_members);
  const Id id = c.code.new_id();
  c.code.name(id, structure.name);
  Words types;
  for (const Member& member : structure.members) {
    const auto index = static_cast<std::uint32_t>(types.size());
    c.code.name_member(id, index, member.name);
    if (packing != Packing::none) {
      c.code.decorate_member(id, index, spv::DecorationOffset, {layout_of(c, structure, packing).offsets[index]});
      decorate_member(c, id, index, member.type, packing);
    }
    types.emplace_back(type_id(c, member.type, packing));
  }
  return c.code.define(id, spv::OpTypeStruct, 0, types);
}

/// A struct of one member. Those that differ only in decorations are told apart by `variant`.
Id wrapper_type(Context& c, Id member, std::string_view name, std::uint32_t variant) {
  const Id id = c.code.declare(spv::OpTypeStruct, 0, {member}, variant);
  c.code.name_member(id, 0, name);
  c.code.decorate_member(id, 0, spv::DecorationOffset, {0});
  return id;
}

void mark_block(Context& c, Id block, spv::StorageClass storage, bool is_storage_buffer) {
  const bool is_old_style = is_storage_buffer && storage == spv::StorageClassUniform;
  c.code.decorate(block, is_old_style ? spv::DecorationBufferBlock : spv::DecorationBlock);
}

Id array_type(Context& c, const Type& type, Packing packing) {
  const Id element = type_id(c, *type.element, packing);
  const std::uint32_t stride = packing == Packing::none ? 0 : stride_of(element_extent(c, *type.element, packing));
  if (packing != Packing::none && stride == 0) fail(c.at, "the elements of an array in a buffer cannot be empty");
  const Id length = type.special_length != 0 ? type.special_length : uint_constant(c.code, type.length);
  const Id id = type.length == 0 ? c.code.declare(spv::OpTypeRuntimeArray, 0, {element}, stride)
                                 : c.code.declare(spv::OpTypeArray, 0, {element, length}, stride);
  if (stride != 0) c.code.decorate(id, spv::DecorationArrayStride, {stride});
  return id;
}

spv::ImageFormat format_of(const Type& texture) {
  using enum spv::ImageFormat;
  if (texture.format) return *texture.format;
  if (!texture.object->is_writable && texture.object->dimension != spv::DimBuffer) return ImageFormatUnknown;
  const Scalar scalar = texel_scalar(texture);
  const std::uint64_t count = texture.element->leaf_count();
  if (scalar == Scalar::f32) return count == 1 ? ImageFormatR32f : count == 2 ? ImageFormatRg32f : ImageFormatRgba32f;
  if (scalar == Scalar::i32) return count == 1 ? ImageFormatR32i : count == 2 ? ImageFormatRg32i : ImageFormatRgba32i;
  return count == 1 ? ImageFormatR32ui : count == 2 ? ImageFormatRg32ui : ImageFormatRgba32ui;
}

bool is_extended(spv::ImageFormat format) {
  return (format >= spv::ImageFormatRg32f && format <= spv::ImageFormatR8Snorm) ||
         (format >= spv::ImageFormatRg32i && format <= spv::ImageFormatR8i) || format >= spv::ImageFormatRgb10a2ui;
}

Id image_type(Context& c, const Type& texture) {
  const Object& object = *texture.object;
  const spv::Dim dimension = object.dimension;
  const bool is_sampled = !object.is_writable && dimension != spv::DimSubpassData;
  const spv::ImageFormat format = format_of(texture);
  const Id id =
      c.code.declare(spv::OpTypeImage, 0,
                     {type_id(c, texel_scalar(texture)), literal(dimension), literal(0), literal(object.is_arrayed),
                      literal(object.is_multisampled), literal(is_sampled ? 1 : 2), literal(format)});
  const auto require_if = [&](bool is_needed, spv::Capability capability) {
    if (is_needed) c.code.require_with(id, capability);
  };
  require_if(dimension == spv::Dim1D, is_sampled ? spv::CapabilitySampled1D : spv::CapabilityImage1D);
  require_if(dimension == spv::DimBuffer, is_sampled ? spv::CapabilitySampledBuffer : spv::CapabilityImageBuffer);
  require_if(dimension == spv::DimCube && object.is_arrayed, spv::CapabilitySampledCubeArray);
  require_if(dimension == spv::DimSubpassData, spv::CapabilityInputAttachment);
  require_if(is_extended(format), spv::CapabilityStorageImageExtendedFormats);
  return id;
}

Id object_type(Context& c, const Type& type) {
  switch (type.object->kind) {
    case Object::Kind::texture: return image_type(c, type);
    case Object::Kind::sampler: return c.code.declare(spv::OpTypeSampler, 0, {});
    case Object::Kind::stream: return type_id(c, Scalar::u32);  // There is one stream, so its value says nothing.
    default: break;
  }
  const Id pointer = pointer_type(c.code, storage_buffer_class(c), buffer_type(c, type));
  if (!has_counter(c, type)) return pointer;
  return c.code.declare(spv::OpTypeStruct, 0,
                        {pointer, pointer_type(c.code, storage_buffer_class(c), counter_type(c))});
}

void add_leaf_offsets(Context& c, const Type& type, std::uint32_t start, std::vector<std::uint32_t>& offsets) {
  if (type.is_numeric()) {
    const bool by_rows = type.order == MatrixOrder::row_major;
    for (std::uint32_t i = 0; i < type.rows * type.columns; ++i) {
      const std::uint32_t place = by_rows ? i : i % type.columns * type.rows + i / type.columns;
      offsets.push_back(start + place * scalar_size(type.scalar));
    }
    return;
  }
  for (std::uint32_t i = 0; i < type.part_count(); ++i) {
    const std::uint32_t offset = type.is_array() ? i * size_of(c, *type.element, Packing::tight)
                                                 : layout_of(c, *type.structure, Packing::tight).offsets[i];
    add_leaf_offsets(c, type.part(i), start + offset, offsets);
  }
}

}  // namespace

std::uint32_t size_of(Context& c, const Type& type, Packing packing) { return extent_of(c, type, packing).size; }

std::vector<std::uint32_t> leaf_offsets(Context& c, const Type& type) {
  std::vector<std::uint32_t> offsets;
  add_leaf_offsets(c, type, 0, offsets);
  return offsets;
}

bool is_stored_transposed(const Type& type, Packing packing) {
  if (packing == Packing::none || !type.is_matrix() || type.is_native_matrix()) return false;
  const bool order_matters = packing != Packing::tight || (type.rows > 1 && type.columns > 1);
  return type.order != MatrixOrder::row_major && order_matters;
}

Id type_id(Context& c, const Type& type, Packing packing) {
  const bool in_memory = packing != Packing::none;
  switch (type.kind) {
    case Type::Kind::scalar:
    case Type::Kind::vector: {
      const Scalar scalar = in_memory && type.scalar == Scalar::boolean ? Scalar::u32 : type.scalar;
      if (in_memory && bits_of(scalar) == 16) {
        c.code.require(packing == Packing::registers ? spv::CapabilityUniformAndStorageBuffer16BitAccess
                       : packing == Packing::push    ? spv::CapabilityStoragePushConstant16
                                                     : spv::CapabilityStorageBuffer16BitAccess);
        if (c.version < spirv::version_word(1, 3)) c.code.require("SPV_KHR_16bit_storage");
      }
      return number_type(c.code, number_of(scalar), type.columns);
    }
    case Type::Kind::matrix:
      if (is_stored_natively(type, packing)) {
        return c.code.declare(spv::OpTypeMatrix, 0, {type_id(c, type.part(0), packing), literal(type.rows)});
      }
      if (!is_stored_transposed(type, packing)) return array_type(c, array_of(type.part(0), type.rows), packing);
      return wrapper_type(c, array_type(c, stored_vectors(type), packing), "@columns", 1);
    case Type::Kind::array: return array_type(c, type, packing);
    case Type::Kind::structure: {
      if (!type.structure->is_complete) fail(c.at, "{} is not defined yet", to_string(type));
      Id& id = c.struct_types[{type.structure, packing}];
      if (id == 0) id = new_struct_type(c, *type.structure, packing);
      return id;
    }
    case Type::Kind::object:
      if (in_memory) fail(c.at, "a buffer cannot hold a {}", to_string(type));
      return object_type(c, type);
    default: fail(c.at, "a value is needed here, not {}", to_string(type));
  }
}

Id block_type(Context& c, const Struct& members, Packing packing, spv::StorageClass storage, bool is_storage_buffer) {
  const Id id = new_struct_type(c, members, packing);
  mark_block(c, id, storage, is_storage_buffer);
  for (std::uint32_t i = 0; is_storage_buffer && i < members.members.size(); ++i) {
    c.code.decorate_member(id, i, spv::DecorationNonWritable);
  }
  return id;
}

spv::StorageClass storage_buffer_class(const Context& c) {
  return c.version >= spirv::version_word(1, 3) ? spv::StorageClassStorageBuffer : spv::StorageClassUniform;
}

Id buffer_type(Context& c, const Type& buffer) {
  const Type element = buffer.element ? *buffer.element : Type(Scalar::u32);
  const bool by_rows = element.innermost().order == MatrixOrder::row_major;
  const std::uint32_t variant = 2 + (buffer.object->is_writable ? 1 : 0) + (by_rows ? 2 : 0);
  const Id id = wrapper_type(c, array_type(c, array_of(element, 0), Packing::tight), "@data", variant);
  decorate_member(c, id, 0, element, Packing::tight);
  mark_block(c, id, storage_buffer_class(c), true);
  if (!buffer.object->is_writable) c.code.decorate_member(id, 0, spv::DecorationNonWritable);
  return id;
}

Id counter_type(Context& c) {
  const Id id = wrapper_type(c, type_id(c, Scalar::u32), "@count", 1);
  mark_block(c, id, storage_buffer_class(c), true);
  return id;
}

bool has_counter(const Context& c, const Type& buffer) {
  return buffer.is(Object::Kind::structured) && buffer.object->is_writable &&
         (c.has_counters || buffer.object->is_queue());
}

Scalar texel_scalar(const Type& texture) {
  Type first = *texture.element;
  while (!first.is_numeric()) first = first.part(0);
  return is_float(first.scalar) ? Scalar::f32 : is_signed(first.scalar) ? Scalar::i32 : Scalar::u32;
}

}  // namespace spry::frontend::hlsl
