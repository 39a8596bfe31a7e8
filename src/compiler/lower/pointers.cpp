// The instructions on pointers: loads, stores, access chains and comparisons.
#include <algorithm>

#include "compiler/lower/kernel.hpp"
#include "compiler/lower/relocation.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

/// The bytes between the things that a pointer can step over.
std::uint64_t pointer_stride(Lowering& lowering, Id pointer, const Place& place) {
  const std::uint32_t decorated = lowering.type_of(pointer).array_stride;
  return place.placement.decorated && decorated != 0 ? decorated : extent_of(*place.type, place.placement);
}

Value access_chain(Lowering& lowering, const spirv::AccessChain& chain) {
  Place place = lowering.place_as(chain.base, chain.base_type);
  if (chain.element != 0) {
    lowering.require_plain_pointee(lowering.type_of(chain.base).id, place.placement);
    place.address = lowering.builder.element(place.address, lowering.scalar(chain.element),
                                             pointer_stride(lowering, chain.base, place));
  }
  for (const Id index : chain.indices) {
    const TypeInfo& type = lowering.type_of(index);
    if (type.kind != Kind::scalar || !ir::is_integer(type.scalar))
      bad_program("the index %{} is not an integer", index);
    place = place.type->kind == Kind::structure ? lowering.child(place, lowering.literal(index))
                                                : lowering.element(place, lowering.scalar(index));
  }
  place.placement.reached = place.type->id;
  return {place.address, place.placement};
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
  const Place block = instruction.opcode == spv::OpArrayLength
                          ? lowering.place(instruction.operand(0))
                          : lowering.place_as(instruction.operand(1), instruction.operand(0));
  const Place array = lowering.child(block, instruction.operands.back());
  const Expr size = lowering.expr(array.address.size);
  const Expr bytes = size - size.apply(Op::umin, array.address.offset);
  const std::uint64_t stride = stride_of(*array.type, array.placement);
  return bytes.apply(Op::udiv, stride).resize(lowering.types[instruction.type].scalar);
}

/// The type that an instruction reads or writes through its untyped operand `pointer`. Zero where it counts in bytes.
Id interpreted_type(Lowering& lowering, const Instruction& instruction, std::size_t pointer) {
  switch (instruction.opcode) {
    case spv::OpLoad:
    case spv::OpAtomicLoad: return instruction.type;
    case spv::OpStore: return lowering.type_of(instruction.operand(1)).id;
    case spv::OpAtomicStore: return lowering.type_of(instruction.operand(3)).id;
    case spv::OpCopyMemory: return lowering.type_of(instruction.operand(1 - pointer)).pointee;
    default: return 0;
  }
}

/// Unlike a kernel, a shader keeps bases and sizes in its own variables, so it may not take those for bytes.
void copy_laid_out_bytes(Lowering& lowering, const Instruction& instruction) {
  const Place to = accessed_place(lowering, instruction, 0, 3);
  const Place from = accessed_place(lowering, instruction, 1, 3);
  for (const Placement& placement : {to.placement, from.placement}) {
    if (!placement.decorated || placement.descriptors)
      unsupported("in a shader, OpCopyMemorySized is supported only between memory with an explicit layout");
  }
  copy_bytes(lowering, to, from, lowering.scalar(instruction.operand(2)).resize(Type::i64), sizeof(std::uint32_t));
}

}  // namespace

Place operand_place(Lowering& lowering, const Instruction& instruction, std::size_t pointer) {
  static const TypeInfo byte{.kind = Kind::scalar, .scalar = Type::i8, .parts = 1, .natural_size = 1};
  const Id id = instruction.operand(pointer);
  if (lowering.type_of(id).pointee != 0) return lowering.place(id);
  if (const Id type = interpreted_type(lowering, instruction, pointer)) return lowering.place_as(id, type);
  lowering.require_plain_pointee(lowering.type_of(id).id, lowering.value(id).placement);
  return {lowering.value(id).address(), &byte, lowering.value(id).placement};
}

Place accessed_place(Lowering& lowering, const Instruction& instruction, std::size_t pointer, std::size_t mask_index) {
  Place place = operand_place(lowering, instruction, pointer);
  const std::uint32_t seen_by_others = spv::MemoryAccessVolatileMask | spv::MemoryAccessMakePointerVisibleMask;
  if (mask_index < instruction.operands.size() && (instruction.operand(mask_index) & seen_by_others) != 0) {
    place.placement.flags |= ir::flag::is_volatile;
  }
  return place;
}

Lowers lower_pointer(Lowering& lowering, const Instruction& instruction) {
  const auto address = [&](std::size_t i) {
    return lowering.raw_address(lowering.value(instruction.operand(i)).address());
  };
  if (may_relocate(lowering, instruction)) {
    return Value(lowering.resolve(address(0) + lowering.scalar(instruction.operand(1)),
                                  lowering.types[instruction.type].storage));
  }
  if (const auto chain = spirv::as_access_chain(instruction)) return access_chain(lowering, *chain);
  if (instruction.opcode == spirv::recent::op_untyped_array_length) return array_length(lowering, instruction);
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
    case spv::OpCopyMemorySized:
      if (lowering.kernel) return std::nullopt;
      copy_laid_out_bytes(lowering, instruction);
      return Value();
    case spv::OpArrayLength: return array_length(lowering, instruction);
    case spv::OpPtrEqual: return equal(address(0), address(1));
    case spv::OpPtrNotEqual: return !equal(address(0), address(1));
    case spv::OpPtrDiff: {
      const Id pointer = instruction.operand(0);
      const std::uint64_t stride =
          lowering.type_of(pointer).pointee == 0 ? 1 : pointer_stride(lowering, pointer, lowering.place(pointer));
      return ((address(0) - address(1)) / stride).resize(lowering.types[instruction.type].scalar);
    }
    case spv::OpConvertPtrToU: return address(0).resize(lowering.types[instruction.type].scalar);
    case spv::OpConvertUToPtr:
      return Value(lowering.resolve(lowering.scalar(instruction.operand(0)).resize(Type::i64),
                                    lowering.types[instruction.type].storage));
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
