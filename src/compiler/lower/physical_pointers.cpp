// What kernels do with pointers beyond shaders: casts between storage classes, and copies of untyped memory.
#include <algorithm>
#include <bit>

#include "compiler/lower/kernel.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

constexpr std::uint64_t most_unrolled_units = 64;
constexpr unsigned usual_unit = 4;

unsigned widest_scalar(const TypeInfo& type) {
  if (type.element != nullptr) return widest_scalar(*type.element);
  if (type.kind != Kind::structure) return std::clamp<std::uint64_t>(type.natural_size, 1, 8);
  unsigned widest = 1;
  for (const MemberInfo& member : type.members) {
    if (member.type->alignment > widest) widest = std::max(widest, widest_scalar(*member.type));
  }
  return widest;
}

/// The widest scalar behind a pointer, from before it was cast to bytes; zero where that cannot be told.
unsigned unit_behind(Lowering& lowering, Id pointer) {
  constexpr spv::Op derivations[] = {spv::OpBitcast, spv::OpPtrCastToGeneric, spv::OpGenericCastToPtr,
                                     spv::OpPtrAccessChain, spv::OpInBoundsPtrAccessChain};
  while (lowering.type_of(pointer).kind == Kind::pointer) {
    const Instruction& definition = lowering.module.definition(pointer);
    const unsigned unit = widest_scalar(lowering.types[lowering.type_of(pointer).pointee]);
    const bool is_private = definition.opcode == spv::OpVariable && definition.operand(0) == spv::StorageClassFunction;
    if (unit > 1 || is_private) return unit;
    if (std::ranges::count(derivations, definition.opcode) == 0) break;
    pointer = definition.operand(0);
  }
  return 0;
}

// Copying in the units that other accesses use lets a variable be promoted or interleaved, and keeps pointers whole.
void copy_sized(Lowering& lowering, const Instruction& instruction) {
  const std::uint32_t mask = instruction.operands.size() > 3 ? instruction.operand(3) : 0;
  unsigned unit =
      std::max(unit_behind(lowering, instruction.operand(0)), unit_behind(lowering, instruction.operand(1)));
  if (unit == 0) unit = (mask & spv::MemoryAccessAlignedMask) != 0 && instruction.operand(4) == 8 ? 8 : usual_unit;
  const Placement placement{.flags = (mask & spv::MemoryAccessVolatileMask) != 0 ? ir::flag::is_volatile : ir::Flags{}};
  const auto place = [&](std::size_t i) {
    return Place{lowering.value(instruction.operand(i)).address(), nullptr, placement};
  };
  copy_bytes(lowering, place(0), place(1), lowering.scalar(instruction.operand(2)).resize(Type::i64), unit);
}

/// All loads come first, so that neighbouring ones can be made together.
void copy_few_bytes(ir::Builder& builder, const Place& to, const Place& from, std::uint64_t count, unsigned unit) {
  std::vector<std::pair<std::uint64_t, Node*>> pieces;
  for (std::uint64_t offset = 0; offset < count; offset += unit) {
    while (unit > count - offset) unit /= 2;
    pieces.emplace_back(
        offset, builder.load(ir::integer_type(8 * unit), builder.displace(from.address, offset), from.placement.flags));
  }
  for (const auto& [offset, value] : pieces)
    builder.store(builder.displace(to.address, offset), value, to.placement.flags);
}

Value cast_if_in(Lowering& lowering, const Address& address, spv::StorageClass storage) {
  const Expr fits = is_in(lowering, address, storage);
  const auto or_null = [&](Node* part) { return select(fits, lowering.expr(part), 0); };
  return Address{or_null(address.base), or_null(address.size), or_null(address.offset)};
}

}  // namespace

void copy_bytes(Lowering& lowering, const Place& to, const Place& from, Node* count, unsigned unit) {
  ir::Builder& builder = lowering.builder;
  if (count->is_constant() && count->immediate <= most_unrolled_units * unit)
    return copy_few_bytes(builder, to, from, count->immediate, unit);
  const auto copy_units = [&](const Expr& start, const Expr& units, unsigned bytes) {
    builder.count_up(units, [&](Node* index) {
      const auto at = [&](const Place& place) {
        return builder.element(builder.displace(place.address, start), index, bytes);
      };
      builder.store(at(to), builder.load(ir::integer_type(8 * bytes), at(from), from.placement.flags),
                    to.placement.flags);
    });
  };
  // A wild count would otherwise spend years on stores that are dropped. With flat addresses it ends in a fault.
  const bool is_plausible = count->max <= scratch_size_limit || builder.program().flat_addresses;
  const Expr bytes =
      is_plausible ? lowering.expr(count) : (lowering.expr(to.address.size) + unit).apply(Op::umin, count);
  copy_units(bytes.like(0), bytes.apply(Op::udiv, unit), unit);
  if (count->zeros < std::countr_zero(unit)) copy_units(bytes & (0 - std::uint64_t{unit}), bytes & (unit - 1), 1);
}

Place copy_for_callee(Lowering& lowering, const Instruction& parameter, const Address& original) {
  const TypeInfo& type = lowering.types[lowering.types[parameter.type].pointee];
  const Place copy = lowering.allocate(type, spirv::source_name(lowering.module, parameter.result));
  copy_bytes(lowering, copy, {original}, lowering.builder.i64(type.natural_size), widest_scalar(type));
  return copy;
}

Expr is_in(Lowering& lowering, const Address& address, spv::StorageClass storage) {
  const Expr space = lowering.expr(lowering.look_up(Op::space_at, address.base));
  const auto is = [&](ir::Space wanted) { return equal(space, static_cast<int>(wanted)); };
  if (storage == spv::StorageClassWorkgroup) return is(ir::Space::workgroup);
  if (storage == spv::StorageClassFunction) return is(ir::Space::invocation);
  return is(ir::Space::argument) | is(ir::Space::constant);
}

Lowers lower_physical_pointer(Lowering& lowering, const Instruction& instruction) {
  if (!lowering.kernel) return std::nullopt;
  const auto address = [&] { return lowering.value(instruction.operand(0)).address(); };
  switch (instruction.opcode) {
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr: return Value(address());
    case spv::OpGenericCastToPtrExplicit:
      return cast_if_in(lowering, address(), static_cast<spv::StorageClass>(instruction.operand(1)));
    case spv::OpGenericPtrMemSemantics:
      return select(is_in(lowering, address(), spv::StorageClassWorkgroup),
                    lowering.u32(spv::MemorySemanticsWorkgroupMemoryMask),
                    lowering.u32(spv::MemorySemanticsCrossWorkgroupMemoryMask));
    case spv::OpCopyMemorySized: copy_sized(lowering, instruction); return Value();
    case spv::OpSizeOf:
      return lowering.u32(lowering.types[lowering.type_of(instruction.operand(0)).pointee].natural_size);
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
