// Typed values in memory.
#include <algorithm>

#include "compiler/lower/lowering.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

constexpr std::uint64_t pointer_part_bytes = sizeof(std::uint64_t);

bool contains(const TypeInfo& type, bool (*wanted)(const TypeInfo&)) {
  if (wanted(type)) return true;
  if (type.element != nullptr) return contains(*type.element, wanted);
  return std::ranges::any_of(type.members, [&](const MemberInfo& member) {
    return member.type->parts != 0 && contains(*member.type, wanted);
  });
}

bool is_indexed(const TypeInfo& type) { return type.kind >= Kind::vector && type.kind <= Kind::array; }

bool is_buffer_reference(const TypeInfo& type) {
  return type.kind == Kind::pointer && type.storage == spv::StorageClassPhysicalStorageBuffer;
}

bool is_always_trusted(const TypeInfo& type) {
  return type.kind == Kind::handle || (type.kind == Kind::pointer && !is_buffer_reference(type));
}

/// Whether a place holds a pointer as a bare address. A base and size are trusted, so a buffer reference keeps them
/// only in a variable of its own: in an aggregate they could be left unset, or be overwritten through a neighbour.
bool holds_raw_address(Lowering& lowering, const Place& place) {
  if (place.type->kind != Kind::pointer) return false;
  if (place.placement.decorated || lowering.kernel) return true;
  const ir::Object* object = lowering.builder.program().object_at(place.address.base);
  const bool is_alone =
      object != nullptr && object->space == ir::Space::invocation && object->size == place.type->natural_size;
  return is_buffer_reference(*place.type) && !is_alone;
}

bool is_byte_boolean(const TypeInfo& type) { return type.scalar == Type::boolean && type.natural_size == 1; }

bool is_kernel_handle(const TypeInfo& type) {
  return type.kind == Kind::handle && type.natural_size == sizeof(std::uint64_t);
}

KernelState::Cell cell_at(const Address& address) {
  return {address.base, address.offset->is_constant() ? address.offset->immediate : ~0ULL};
}

/// The parts of the image or sampler in a kernel's variable; a first `value` sets them.
const Nodes& stored_handle(Lowering& lowering, const Place& place, std::span<Node* const> value = {}) {
  Nodes& stored = lowering.kernel->stored_handles[cell_at(place.address)];
  if (stored.empty()) stored.assign(value.begin(), value.end());
  if (place.address.base->op != Op::object_base || !place.address.offset->is_constant() ||
      stored.size() != place.type->parts || !(value.empty() || std::ranges::equal(stored, value))) {
    unsupported("a kernel can keep an image or sampler only in a plain variable that is set once");
  }
  return stored;
}

Node* load_scalar(Lowering& lowering, Type type, const Place& from) {
  if (lowering.kernel && type == Type::i64) {
    const auto known = lowering.kernel->launch_pointers.find(cell_at(from.address));
    if (known != lowering.kernel->launch_pointers.end()) return known->second;
  }
  if (from.type->spare_bits >= 8) {
    Expr value = lowering.expr(lowering.builder.constant(type, 0));
    for (unsigned bit = 0; bit < ir::bits_of(type) - from.type->spare_bits; bit += 8) {
      Node* byte =
          lowering.builder.load(Type::i8, lowering.builder.displace(from.address, bit / 8), from.placement.flags);
      value = value | lowering.expr(byte).resize(type) << bit;
    }
    return value;
  }
  if (!is_byte_boolean(*from.type)) return lowering.builder.load(type, from.address, from.placement.flags);
  return !equal(lowering.expr(lowering.builder.load(Type::i8, from.address, from.placement.flags)), 0);
}

void load_parts(Lowering& lowering, const Place& from, Nodes& parts) {
  ir::Builder& builder = lowering.builder;
  const TypeInfo& type = *from.type;
  const ir::Flags flags = from.placement.flags;
  if (type.kind == Kind::scalar) {
    parts.push_back(load_scalar(lowering, type.scalar, from));
  } else if (holds_raw_address(lowering, from)) {
    const Address address = lowering.resolve(load_scalar(lowering, Type::i64, from), type.storage);
    parts.insert(parts.end(), {address.base, address.size, address.offset});
  } else if (is_kernel_handle(type)) {
    std::ranges::copy(stored_handle(lowering, from), std::back_inserter(parts));
  } else if (type.kind == Kind::handle && lowering.argument_at(from.address.base)) {
    std::ranges::copy(load_handle(lowering, from), std::back_inserter(parts));
  } else if (type.kind == Kind::pointer || type.kind == Kind::handle) {
    for (std::uint64_t i = 0; i < type.parts; ++i) {
      parts.push_back(builder.load(Type::i64, builder.displace(from.address, i * pointer_part_bytes), flags));
    }
  } else if (type.parts != 0) {
    for (std::uint64_t i = 0; i < type.length; ++i) load_parts(lowering, lowering.child(from, i), parts);
  }
}

void store_parts(Lowering& lowering, const Place& to, std::span<Node* const> parts) {
  ir::Builder& builder = lowering.builder;
  const TypeInfo& type = *to.type;
  const ir::Flags flags = to.placement.flags;
  if (type.kind == Kind::scalar && type.spare_bits >= 8) {  // Its spare bytes may be a neighbour's.
    for (unsigned bit = 0; bit < ir::bits_of(type.scalar) - type.spare_bits; bit += 8)
      builder.store(builder.displace(to.address, bit / 8), (lowering.expr(parts[0]) >> bit).resize(Type::i8), flags);
  } else if (type.kind == Kind::scalar) {
    const auto byte = [&](std::uint64_t value) { return builder.constant(Type::i8, value); };
    builder.store(to.address, is_byte_boolean(type) ? builder.select(parts[0], byte(1), byte(0)) : parts[0], flags);
  } else if (is_kernel_handle(type)) {
    stored_handle(lowering, to, parts.first(type.parts));
  } else if (holds_raw_address(lowering, to)) {
    builder.store(to.address, lowering.raw_address({parts[0], parts[1], parts[2]}), flags);
  } else if (type.kind == Kind::pointer || type.kind == Kind::handle) {
    for (std::uint64_t i = 0; i < type.parts; ++i) {
      builder.store(builder.displace(to.address, i * pointer_part_bytes), parts[i], flags);
    }
  } else if (type.parts != 0) {
    for (std::uint64_t i = 0; i < type.length; ++i) {
      store_parts(lowering, lowering.child(to, i), parts.subspan(type.first_part(i)));
    }
  }
}

/// An element of an array of descriptors. Once no array is left, it is the buffer that the descriptor names.
Place descriptor_element(Lowering& lowering, const Place& array, Node* index) {
  ir::Builder& builder = lowering.builder;
  std::uint64_t stride = sizeof(Range);
  for (const TypeInfo* inner = array.type->element; inner->kind == Kind::array; inner = inner->element) {
    stride *= inner->length;
  }
  Place result{builder.element(array.address, index, stride), array.type->element, array.placement};
  if (result.type->kind == Kind::array) return result;
  result.address = {builder.load(Type::i64, result.address),
                    builder.load(Type::i64, builder.displace(result.address, offsetof(Range, size))), builder.i64(0)};
  result.placement.descriptors = false;
  return result;
}

}  // namespace

Place Lowering::place(Id pointer) {
  const Value& pointer_value = value(pointer);
  return {pointer_value.address(), &types[type_of(pointer).pointee], pointer_value.placement};
}

Place Lowering::place_as(Id pointer, Id type) {
  if (type == 0) return place(pointer);
  Place result{value(pointer).address(), &types[type], value(pointer).placement};
  Placement& placement = result.placement;
  if (!placement.decorated || result.type->holds_handles || (placement.descriptors && placement.reached != type))
    bad_program(
        "it takes %{} for a pointer to the type %{}, but only memory with an explicit layout can be reinterpreted",
        pointer, type);
  // The gaps in a column of a row-major matrix are no part of another vector that starts at the same byte.
  const TypeInfo* innermost = result.type;
  while (innermost->kind == Kind::array) innermost = innermost->element;
  if (innermost->kind != Kind::matrix && placement.reached != type) placement.row_major = false;
  return result;
}

Place Lowering::allocate(const TypeInfo& type, std::string_view name, ir::Space space) {
  const std::uint64_t copies = space == ir::Space::invocation ? grid.width : 1;
  if (type.natural_size > scratch_size_limit / copies) {
    unsupported("the variable \"{}\" takes more than the CPU device's limit of {} KiB", name,
                scratch_size_limit / copies >> 10);
  }
  // An array of one buffer reference must not pass for a variable of its own.
  const bool wraps_reference = type.parts == 3 && contains(type, is_buffer_reference) && contains(type, is_indexed);
  const std::uint64_t size = type.natural_size + (wraps_reference ? type.alignment : 0);
  const Address address =
      builder.allocate({.space = space, .name = std::string(name), .size = size, .addressable = kernel.has_value()});
  if (!kernel && contains(type, is_always_trusted)) trusted_objects_.insert(address.base);
  return {address, &type};
}

void Lowering::require_plain_pointee(Id pointer_type, const Placement& placement) {
  const TypeInfo& pointer = types[pointer_type];
  if (kernel || pointer.kind != Kind::pointer || is_buffer_reference(pointer)) return;
  const auto is_trusted = [&](const TypeInfo& pointee) {
    return pointee.holds_handles || (pointee.holds_pointers && !placement.decorated);
  };
  if (placement.descriptors || (pointer.pointee != 0 && is_trusted(types[pointer.pointee])))
    unsupported("a shader cannot cast or step a pointer to pointers, images, samplers or an array of buffers");
}

Place Lowering::temporary(Id type, std::string_view name) {
  const TypeInfo& usual = types[type];
  const bool is_changed_by_memory =
      usual.kind == Kind::handle || (usual.scalar == Type::boolean && usual.kind != Kind::array);
  return allocate(kernel && is_changed_by_memory ? kernel->temporary_types[type] : usual, name);
}

Place Lowering::child(const Place& parent, std::uint64_t index) {
  if (parent.type->kind != Kind::structure) return element(parent, builder.i64(index));
  if (index >= parent.type->length)
    bad_program("it indexes a struct of {} members with {}", parent.type->length, index);
  const MemberInfo& member = parent.type->members[index];
  return {builder.displace(parent.address, offset_of(member, parent.placement)), member.type,
          placement_of(member, parent.placement)};
}

Place Lowering::element(const Place& parent, Node* index) {
  if (parent.type->element == nullptr) bad_program("it indexes what is neither a composite nor an array");
  if (parent.placement.descriptors) return descriptor_element(*this, parent, index);
  // Such an index could read a base and size unset or overwrite them, and so forge a way into the host's memory.
  if (trusted_objects_.contains(parent.address.base) &&
      !(index->is_constant() && index->immediate < parent.type->length)) {
    unsupported("the variable \"{}\" holds a pointer, image or sampler, and may only be indexed by constants within it",
                builder.program().object_at(parent.address.base)->name);
  }
  return {builder.element(parent.address, index, stride_of(*parent.type, parent.placement)), parent.type->element,
          parent.placement};
}

Value Lowering::load(const Place& from) {
  if (from.type->in_memory()) {
    const ir::Object* object = builder.program().object_at(from.address.base);
    if (object != nullptr && object->space == ir::Space::constant) return from.address;
    const Place snapshot = allocate(*from.type);
    copy(snapshot, from);
    return snapshot.address;
  }
  Value loaded;
  if (from.type->kind == Kind::handle) loaded.placement.flags = from.placement.flags;
  load_parts(*this, from, loaded.parts);
  return loaded;
}

void Lowering::store(const Place& to, const Value& value) {
  if (to.type->in_memory()) {
    copy(to, {value.address(), to.type});
  } else {
    store_parts(*this, to, value.parts);
  }
}

void Lowering::copy(const Place& to, const Place& from) {
  const TypeInfo& type = *to.type;
  if (!type.in_memory()) {
    store(to, load(from));
  } else if (type.kind == Kind::structure) {
    for (std::uint64_t i = 0; i < type.length; ++i) copy(child(to, i), child(from, i));
  } else {
    builder.count_up(builder.i32(type.length), [&](Node* index) { copy(element(to, index), element(from, index)); });
  }
}

Node* Lowering::look_up(Op question, Node* address, bool is_global) {
  const ir::Object* object = builder.program().object_at(address);
  if (object != nullptr && question == Op::space_at) return builder.i64(static_cast<std::uint64_t>(object->space));
  const Address table = argument({.kind = Argument::Kind::allocations}, "allocations");
  return builder.emit(question, Type::i64, {address, table.base}, is_global ? 1 : 0);
}

Address Lowering::resolve(Node* raw_address, spv::StorageClass storage) {
  if (kernel) {
    const bool is_global = storage == spv::StorageClassCrossWorkgroup || storage == spv::StorageClassUniformConstant;
    const ir::Object* object = builder.program().object_at(raw_address);
    if (object != nullptr && object->addressable)
      return {raw_address, builder.program().size_of(raw_address), builder.i64(0)};
    Node* base = look_up(Op::base_at, raw_address, is_global);
    return {base, look_up(Op::size_at, base), expr(raw_address) - base};
  }
  const Address table = argument({.kind = Argument::Kind::allocations}, "allocations");
  const auto function = static_cast<std::uint64_t>(HostFunction::find_allocation);
  const Address range =
      builder.displace(table, builder.emit(Op::call, Type::i64, {raw_address}, function, ir::flag::no_effect));
  Node* base = builder.load(Type::i64, range);
  return {base, builder.load(Type::i64, builder.displace(range, offsetof(Range, size))), expr(raw_address) - base};
}

}  // namespace spry::compiler
