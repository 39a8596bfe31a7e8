// Typed values in memory, and the instructions on pointers.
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

/// The bytes between the things that a pointer can step over.
std::uint64_t pointer_stride(Lowering& lowering, Id pointer) {
  const Place place = lowering.place(pointer);
  const std::uint32_t decorated = lowering.type_of(pointer).array_stride;
  return place.placement.decorated && decorated != 0 ? decorated : extent_of(*place.type, place.placement);
}

/// An unsigned 32-bit index that stays inside an object of under 2 GiB may as well be signed, which lanes prefer.
Node* step_count(Lowering& lowering, const Instruction& chain, const Address& from) {
  Node* count = lowering.scalar(chain.operand(1));
  const bool is_small = lowering.kernel && from.base->op == Op::object_base && !lowering.options.launch.is_huge;
  const bool flips = is_small && chain.opcode == spv::OpInBoundsPtrAccessChain && !lowering.options.debug.check &&
                     count->op == Op::zext && count->operands[0]->type == Type::i32;
  return flips ? count->operands[0] : count;
}

Value access_chain(Lowering& lowering, const Instruction& instruction, bool steps) {
  Place place = lowering.place(instruction.operand(0));
  if (steps) {
    place.address = lowering.builder.element(place.address, step_count(lowering, instruction, place.address),
                                             pointer_stride(lowering, instruction.operand(0)));
  }
  for (const Id index : instruction.operands_from(steps ? 2 : 1)) {
    place = place.type->kind == Kind::structure ? lowering.child(place, lowering.literal(index))
                                                : lowering.element(place, lowering.scalar(index));
  }
  return {place.address, place.placement};
}

/// The place behind a pointer operand, with the memory operands that start at `mask_index`.
Place accessed_place(Lowering& lowering, const Instruction& instruction, std::size_t pointer, std::size_t mask_index) {
  Place place = lowering.place(instruction.operand(pointer));
  const std::uint32_t seen_by_others = spv::MemoryAccessVolatileMask | spv::MemoryAccessMakePointerVisibleMask;
  if (mask_index < instruction.operands.size() && (instruction.operand(mask_index) & seen_by_others) != 0) {
    place.placement.flags |= ir::flag::is_volatile;
  }
  return place;
}

/// The load that a store writes back with some components changed, if nothing but that change lies between them.
const Instruction* load_being_updated(Lowering& lowering, const Instruction& store, const Place& to) {
  constexpr spv::Op between[] = {spv::OpCompositeInsert,
                                 spv::OpVectorInsertDynamic,
                                 spv::OpVectorShuffle,
                                 spv::OpBitcast,
                                 spv::OpLine,
                                 spv::OpNoLine,
                                 spv::OpLoad};
  constexpr int most_between = 16;
  if (to.type->kind != Kind::vector || (to.placement.flags & ir::flag::is_volatile) != 0) return nullptr;
  const Instruction* earlier = &store - 1;
  for (; &store - earlier < most_between && std::ranges::count(between, earlier->opcode) != 0; --earlier) {
    if (earlier->opcode == spv::OpLoad && earlier->type == to.type->id &&
        lowering.value(earlier->operand(0)).parts == lowering.value(store.operand(0)).parts)
      return earlier;
  }
  return nullptr;
}

// Compilers spell `v.x = 1` as a load and a store of all of `v`, which would undo another invocation's `v.y = 2`.
void store_changes(Lowering& lowering, const Instruction& store, const Place& to) {
  const Value& value = lowering.value(store.operand(1));
  const Instruction* load = load_being_updated(lowering, store, to);
  if (load == nullptr) return lowering.store(to, value);
  const Instruction& change = lowering.module.definition(store.operand(1));
  if (change.opcode == spv::OpVectorInsertDynamic && change.operand(0) == load->result)
    return lowering.store(lowering.element(to, lowering.scalar(change.operand(2))), lowering.value(change.operand(1)));
  for (std::size_t i = 0; i < value.parts.size(); ++i) {
    Node* part = value.parts[i];
    if (part != lowering.value(load->result).parts.at(i) && part->op != Op::undefined)
      lowering.store(lowering.child(to, i), lowering.expr(part));
  }
}

Expr array_length(Lowering& lowering, const Instruction& instruction) {
  const Place array = lowering.child(lowering.place(instruction.operand(0)), instruction.operand(1));
  const Expr size = lowering.expr(array.address.size);
  const Expr bytes = size - size.apply(Op::umin, array.address.offset);
  const std::uint64_t stride = stride_of(*array.type, array.placement);
  return bytes.apply(Op::udiv, stride).resize(lowering.types[instruction.type].scalar);
}

}  // namespace

Place Lowering::place(Id pointer) {
  const Value& pointer_value = value(pointer);
  return {pointer_value.address(), &types[type_of(pointer).pointee], pointer_value.placement};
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

Place Lowering::temporary(Id type, std::string_view name) {
  const TypeInfo& usual = types[type];
  const bool is_changed_by_memory =
      usual.kind == Kind::handle || (usual.scalar == Type::boolean && usual.kind != Kind::array);
  return allocate(kernel && is_changed_by_memory ? kernel->temporary_types[type] : usual, name);
}

Place Lowering::child(const Place& parent, std::uint64_t index) {
  if (parent.type->kind != Kind::structure) return element(parent, builder.i64(index));
  const MemberInfo& member = parent.type->members.at(index);
  return {builder.displace(parent.address, offset_of(member, parent.placement)), member.type,
          placement_of(member, parent.placement)};
}

Place Lowering::element(const Place& parent, Node* index) {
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

Lowers lower_pointer(Lowering& lowering, const Instruction& instruction) {
  const auto address = [&](std::size_t i) {
    return lowering.raw_address(lowering.value(instruction.operand(i)).address());
  };
  switch (instruction.opcode) {
    case spv::OpLoad: return lowering.load(accessed_place(lowering, instruction, 0, 1));
    case spv::OpStore: {
      const Place to = accessed_place(lowering, instruction, 0, 2);
      const ir::Object* object = lowering.builder.program().object_at(to.address.base);
      // The one store to a constant variable gives it what it already holds.
      if (object == nullptr || object->space != ir::Space::constant) store_changes(lowering, instruction, to);
      return Value();
    }
    case spv::OpCopyMemory:
      lowering.copy(accessed_place(lowering, instruction, 0, 2), accessed_place(lowering, instruction, 1, 2));
      return Value();
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: return access_chain(lowering, instruction, false);
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: return access_chain(lowering, instruction, true);
    case spv::OpArrayLength: return array_length(lowering, instruction);
    case spv::OpPtrEqual: return equal(address(0), address(1));
    case spv::OpPtrNotEqual: return !equal(address(0), address(1));
    case spv::OpPtrDiff:
      return ((address(0) - address(1)) / pointer_stride(lowering, instruction.operand(0)))
          .resize(lowering.types[instruction.type].scalar);
    case spv::OpConvertPtrToU: return address(0).resize(lowering.types[instruction.type].scalar);
    case spv::OpConvertUToPtr:
      return Value(lowering.resolve(lowering.scalar(instruction.operand(0)).resize(Type::i64),
                                    lowering.types[instruction.type].storage));
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
