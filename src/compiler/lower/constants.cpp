#include <cstring>

#include "compiler/limits.hpp"
#include "compiler/lower/image/image.hpp"
#include "compiler/lower/lowering.hpp"
#include "compiler/lower/signatures.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

bool is_replicate(spv::Op opcode) {
  return opcode == spirv::recent::op_constant_composite_replicate ||
         opcode == spirv::recent::op_spec_constant_composite_replicate;
}

bool is_composite(const Instruction& constant) {
  return constant.opcode == spv::OpConstantComposite || constant.opcode == spv::OpSpecConstantComposite ||
         is_replicate(constant.opcode);
}

/// Whether a composite's one constituent stands for all.
bool is_replicated(const Instruction& constant, const TypeInfo& type) {
  return is_replicate(constant.opcode) || type.is_cooperative_matrix();
}

bool is_all_zero(const Instruction& constant) {
  return constant.opcode == spv::OpConstantNull || constant.opcode == spv::OpUndef;
}

void write_parts(const TypeInfo& type, std::span<Node* const> parts, char* bytes) {
  if (type.kind == Kind::pointer) return;  // A constant pointer is null.
  if (type.kind == Kind::scalar) {
    if (!parts[0]->is_constant() && parts[0]->op != Op::undefined)
      unsupported("a constant that holds an address as an integer is not supported");
    std::memcpy(bytes, &parts[0]->immediate, type.natural_size);
    return;
  }
  for (std::uint64_t i = 0; i < type.length; ++i) {
    write_parts(type.child(i), parts.subspan(type.first_part(i)), bytes + type.natural_offset(i));
  }
}

void write_constant(Lowering& lowering, Id id, char* bytes) {
  const Instruction& constant = lowering.module.definition(id);
  const TypeInfo& type = lowering.types[constant.type];
  if (is_all_zero(constant) || type.natural_size == 0) return;
  if (!type.in_memory()) return write_parts(type, lowering.value(id).parts, bytes);
  if (!is_composite(constant)) unsupported("{} of a large aggregate is not supported", spirv::name_of(constant.opcode));
  for (std::uint64_t i = 0; i < type.length; ++i) {
    if (i != 0 && is_replicated(constant, type)) {
      std::memcpy(bytes + type.natural_offset(i), bytes, type.child(i).natural_size);
    } else {
      write_constant(lowering, constant.operand(i), bytes + type.natural_offset(i));
    }
  }
}

void store_constant(Lowering& lowering, const Place& to, Id id) {
  const Instruction& constant = lowering.module.definition(id);
  if (to.type->natural_size == 0) return;
  if (!is_composite(constant)) return lowering.store(to, lowering.value(id));
  for (std::uint64_t i = 0; i < to.type->length; ++i)
    store_constant(lowering, lowering.child(to, i), constant.operand(is_replicated(constant, *to.type) ? 0 : i));
}

}  // namespace

Value Lowering::zero(const TypeInfo& type, Op op) {
  if (type.kind == Kind::pointer && kernel)
    return Address{builder.i64(0), builder.i64(0), builder.program().floating(op, Type::i64)};
  // Every load from an empty object gives zero. In a kernel it is a real one, unlike that of a null pointer.
  if (type.in_memory() && kernel) return builder.allocate({.space = ir::Space::constant, .read_only = true});
  if (type.in_memory() || type.kind == Kind::pointer) {
    return {Address{builder.i64(0), builder.i64(0), builder.i64(0)}, placement_in(type.storage)};
  }
  if (type.kind == Kind::handle) return Nodes(type.parts, builder.i64(0));
  if (type.kind == Kind::scalar) return expr(builder.program().floating(op, type.scalar));
  Nodes parts;
  for (std::uint64_t i = 0; i < type.length && type.parts != 0; ++i) {
    const Value child = zero(type.child(i), op);
    parts.insert(parts.end(), child.parts.begin(), child.parts.end());
  }
  return parts;
}

Place Lowering::constant_place(Id id) {
  if (const auto found = constant_places_.find(id); found != constant_places_.end()) return found->second;
  const TypeInfo& type = type_of(id);
  // Addresses are known only at run time.
  if (kernel && (type.holds_pointers || type.holds_handles) && !is_all_zero(module.definition(id))) {
    const Place copy = allocate(type, module.name_of(id));
    store_constant(*this, copy, id);
    return copy;
  }
  constant_bytes_ += type.natural_size;
  if (constant_bytes_ > constant_bytes_limit)
    unsupported("its constants take more than the CPU device's limit of {} MiB", constant_bytes_limit >> 20);
  const Place place = allocate(type, module.name_of(id), ir::Space::constant);
  std::string bytes(type.natural_size, '\0');
  write_constant(*this, id, bytes.data());
  ir::Object& object = builder.program().objects[place.address.base->immediate];
  object.bytes = std::move(bytes);
  object.read_only = true;
  return constant_places_[id] = place;
}

Value Lowering::constant(const Instruction& instruction) {
  const TypeInfo& type = types[instruction.type];
  if (instruction.opcode == spv::OpFunction || instruction.opcode == spv::OpConstantFunctionPointerINTEL)
    unsupported("function pointers are not supported on the CPU device");
  if (is_all_zero(instruction)) return zero(type, instruction.opcode == spv::OpUndef ? Op::undefined : Op::constant);
  if (instruction.opcode == spv::OpConstantSampler) return constant_sampler(*this, instruction);
  if (type.in_memory()) return constant_place(instruction.result).address;
  if (is_composite(instruction)) {
    if (is_replicated(instruction, type)) return replicate(*this, type, value(instruction.operand(0)));
    Nodes parts;
    for (const Id id : instruction.operands) parts.insert(parts.end(), value(id).parts.begin(), value(id).parts.end());
    return parts;
  }
  if (instruction.opcode > spv::OpSpecConstantOp)
    unsupported("{} is not supported on the CPU device",
                spirv::with_extension(module, spirv::name_of(instruction.opcode)));
  if (instruction.opcode != spv::OpSpecConstantOp)
    return expr(
        builder.constant(type.scalar, constant_bits(instruction) & ir::all_ones(type.scalar) >> type.spare_bits));

  // Its operands are constants, so the builder folds it to one, unless it depends on a kernel's address.
  const ir::Flags interrupted = builder.float_flags;
  const Instruction operation{static_cast<spv::Op>(instruction.operand(0)), instruction.type, instruction.result,
                              instruction.operands_from(1)};
  const bool is_length = operation.opcode == spirv::recent::op_cooperative_matrix_length;
  if (!(has_signature(operation.opcode) || is_length) || type.is_cooperative_matrix())
    unsupported("{} is not supported in a constant", spirv::name_of(operation.opcode));
  lower(operation);
  builder.float_flags = interrupted;
  return values_.at(instruction.result);
}

}  // namespace spry::compiler
