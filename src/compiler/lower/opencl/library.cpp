// Kernels' own instructions: OpenCL.std's integer functions and vector accesses, and the way to all the others.
#include <algorithm>
#include <cmath>

#include "compiler/lower/conversion.hpp"
#include "compiler/lower/formulas.hpp"
#include "compiler/lower/kernel.hpp"
#include "compiler/lower/maths.hpp"
#include "compiler/lower/opencl/host_library.hpp"
#include "compiler/lower/opencl/instructions.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

namespace cl = OpenCLLIB;

Expr signed_sub_sat(const Exprs& x) {
  const Expr difference = x[0] - x[1];
  return select(((x[0] ^ x[1]) & (difference ^ x[0])) < 0, signed_limit(x[0]), difference);
}

Expr signed_mad_sat(const Exprs& x) {
  const Expr low = x[0] * x[1] + x[2];
  const Expr high =
      x[0].apply(Op::smul_high, x[1]) + sign_mask(x[2]) + select(low.apply(Op::ult, x[2]), low.like(1), 0);
  return select(equal(high, sign_mask(low)), low, signed_limit(high));
}

Expr unsigned_mad_sat(const Exprs& x) {
  return select(equal(x[0].apply(Op::umul_high, x[1]), 0), unsigned_add_sat({x[0] * x[1], x[2]}), -1);
}

template <Op shift>
Expr half_sum(const Exprs& x) {
  return (x[0] & x[1]) + (x[0] ^ x[1]).apply(shift, 1);
}

template <Op shift>
Expr rounded_half_sum(const Exprs& x) {
  return (x[0] | x[1]) - (x[0] ^ x[1]).apply(shift, 1);
}

template <Op first, Op second>
Expr chained(const Exprs& x) {
  return x[0].apply(first, x[1]).apply(second, x[2]);
}

Expr upsample(const Exprs& x) { return reinterpret({x[1], x[0]}, ir::integer_type(2 * ir::bits_of(x[0].type())))[0]; }

Expr select_bits(const Exprs& x) {
  const Expr differing = x[0].as_integer() ^ x[1].as_integer();
  return (x[0].as_integer() ^ (differing & x[2].as_integer())).convert(Op::bitcast, x[0].type());
}

struct IntegerRow {
  cl::Entrypoints instruction;
  Expr (*function)(const Exprs&);
};

constexpr IntegerRow integer_rows[] = {
    {cl::SAbs, [](const Exprs& x) { return abs(x[0]); }},
    {cl::UAbs, [](const Exprs& x) { return x[0]; }},
    {cl::SAbs_diff, [](const Exprs& x) { return max(x[0], x[1]) - min(x[0], x[1]); }},
    {cl::UAbs_diff, [](const Exprs& x) { return binary<Op::umax>(x) - binary<Op::umin>(x); }},
    {cl::SAdd_sat, signed_add_sat},
    {cl::UAdd_sat, unsigned_add_sat},
    {cl::SSub_sat, signed_sub_sat},
    {cl::USub_sat, [](const Exprs& x) { return binary<Op::umax>(x) - x[1]; }},
    {cl::SMad_sat, signed_mad_sat},
    {cl::UMad_sat, unsigned_mad_sat},
    {cl::SHadd, half_sum<Op::ashr>},
    {cl::UHadd, half_sum<Op::lshr>},
    {cl::SRhadd, rounded_half_sum<Op::ashr>},
    {cl::URhadd, rounded_half_sum<Op::lshr>},
    {cl::SMin, binary<Op::smin>},
    {cl::UMin, binary<Op::umin>},
    {cl::SMax, binary<Op::smax>},
    {cl::UMax, binary<Op::umax>},
    {cl::SClamp, chained<Op::smax, Op::smin>},
    {cl::UClamp, chained<Op::umax, Op::umin>},
    {cl::SMul_hi, binary<Op::smul_high>},
    {cl::UMul_hi, binary<Op::umul_high>},
    {cl::SMad_hi, chained<Op::smul_high, Op::add>},
    {cl::UMad_hi, chained<Op::umul_high, Op::add>},
    {cl::SMul24, binary<Op::mul>},
    {cl::UMul24, binary<Op::mul>},
    {cl::SMad24, chained<Op::mul, Op::add>},
    {cl::UMad24, chained<Op::mul, Op::add>},
    {cl::Clz, unary<Op::leading_zeros>},
    {cl::Ctz, unary<Op::trailing_zeros>},
    {cl::Popcount, unary<Op::popcount>},
    {cl::Rotate, [](const Exprs& x) { return (x[0] << x[1]) | x[0].apply(Op::lshr, -x[1]); }},
    {cl::S_Upsample, upsample},
    {cl::U_Upsample, upsample},
    {cl::Bitselect, select_bits},
};

/// A form of vloadn or vstoren.
struct AccessRow {
  cl::Entrypoints instruction;
  bool stores;
  bool of_halves = false;
  bool is_aligned = false;  // Three components then take the room of four.
};

constexpr AccessRow access_rows[] = {
    {cl::Vloadn, false},
    {cl::Vload_half, false, true},
    {cl::Vload_halfn, false, true},
    {cl::Vloada_halfn, false, true, true},
    {cl::Vstoren, true},
    {cl::Vstore_half, true, true},
    {cl::Vstore_half_r, true, true},
    {cl::Vstore_halfn, true, true},
    {cl::Vstore_halfn_r, true, true},
    {cl::Vstorea_halfn, true, true, true},
    {cl::Vstorea_halfn_r, true, true, true},
};

Value access_vector(Lowering& lowering, const Instruction& instruction, const AccessRow& row) {
  ir::Builder& builder = lowering.builder;
  const std::size_t offset_operand = row.stores ? 3 : 2;
  const TypeInfo& type = row.stores ? lowering.type_of(instruction.operand(2)) : lowering.types[instruction.type];
  const Type stored = row.of_halves ? Type::f16 : type.scalar;
  const std::uint64_t stride = ir::bytes_of(stored) * (row.is_aligned && type.parts == 3 ? 4 : type.parts);
  const Value pointer = lowering.value(instruction.operand(offset_operand + 1));
  const Address first =
      builder.element(pointer.address(), lowering.scalar(instruction.operand(offset_operand)), stride);
  if (row.stores) {
    Conversion how{.to = stored};
    if (instruction.operands.size() > 5) how.rounding = static_cast<spv::FPRoundingMode>(instruction.operand(5));
    Exprs values = lowering.components(instruction.operand(2));
    for (Expr& value : values) value = convert_number(value, how);
    store_row(lowering, first, values, pointer.placement.flags);
    return {};
  }
  Exprs values;
  for (std::uint64_t i = 0; i < type.parts; ++i) {
    Node* loaded = builder.load(stored, builder.displace(first, i * ir::bytes_of(stored)), pointer.placement.flags);
    values.push_back(convert_number(lowering.expr(loaded), {.to = type.scalar}));
  }
  return values;
}

/// The last operand picks from the components of those before it.
Exprs shuffle(Lowering& lowering, std::span<const Id> operands) {
  Exprs sources;
  for (const Id id : operands.first(operands.size() - 1))
    std::ranges::copy(lowering.components(id), std::back_inserter(sources));
  return lowering.map(operands.last(1), [&](const Exprs& mask) {
    Expr picked = sources[0];
    for (std::size_t i = 1; i < sources.size(); ++i)
      picked = select(equal(mask[0] & (sources.size() - 1), i), sources[i], picked);
    return picked;
  });
}

Expr is_normal(const Exprs& x) {
  return (abs(x[0]) >= std::ldexp(1.0, 1 - maths::format_of(x[0].type()).bias)) & (abs(x[0]) < maths::infinity);
}

Value lower_async_copy(Lowering& lowering, const Instruction& instruction) {
  if (lowering.literal(instruction.operand(0)) != spv::ScopeWorkgroup) {
    unsupported("OpGroupAsyncCopy is supported only across a workgroup");
  }
  // Clang passes a whole array for its first element.
  const TypeInfo* element = lowering.place(instruction.operand(1)).type;
  while (element->kind == TypeInfo::Kind::array) element = element->element;
  copy_as_group(lowering, instruction.operands_from(1), lowering.scalar(instruction.operand(4)), element->natural_size,
                std::max(ir::bytes_of(element->scalar), 1U));
  return lowering.value(instruction.operand(5));
}

Exprs read_clock(Lowering& lowering, const Instruction& instruction) {
  const Nodes operands{lowering.u32(static_cast<std::uint32_t>(HostLibrary::clock)), lowering.u32(0)};
  Node* time = lowering.builder.emit(Op::call, Type::i64, operands, static_cast<std::uint64_t>(HostFunction::maths));
  return reinterpret({lowering.expr(time)}, lowering.types[instruction.type].scalar);
}

}  // namespace

Lowers lower_opencl_instruction(Lowering& lowering, const Instruction& instruction) {
  const std::uint32_t number = instruction.operand(1);
  const std::span<const Id> operands = instruction.operands_from(2);
  if (const auto* row = std::ranges::find(integer_rows, number, &IntegerRow::instruction);
      row != std::end(integer_rows)) {
    return lowering.map(operands, row->function);
  }
  if (const auto* row = std::ranges::find(access_rows, number, &AccessRow::instruction); row != std::end(access_rows)) {
    return access_vector(lowering, instruction, *row);
  }
  switch (number) {
    case cl::Prefetch: return Value();
    case cl::Shuffle:
    case cl::Shuffle2: return shuffle(lowering, operands);
    case cl::Select: {
      const bool is_vector = lowering.types[instruction.type].parts > 1;
      return lowering.map(operands,
                          [&](const Exprs& x) { return select(is_vector ? x[2] < 0 : !equal(x[2], 0), x[1], x[0]); });
    }
    default: return lower_float_function(lowering, instruction);
  }
}

void copy_as_group(Lowering& lowering, std::span<const Id> operands, const Expr& stride, std::uint64_t element_bytes,
                   unsigned scalar_bytes) {
  ir::Builder& builder = lowering.builder;
  const bool to_local = lowering.type_of(operands[0]).storage == spv::StorageClassWorkgroup;
  const Expr count = lowering.scalar(operands[2]).resize(Type::i64);
  const Expr own = compute_built_in(lowering, spv::BuiltInLocalInvocationIndex)[0].resize(Type::i64);
  const std::uint32_t invocations = lowering.grid.invocations();
  builder.count_up((count + (invocations - 1)).apply(Op::udiv, invocations), [&](Node* round) {
    const Expr index = lowering.expr(round) * invocations + own;
    const auto element = [&](Id pointer, bool is_local) {
      return Place{builder.element(lowering.value(pointer).address(),
                                   is_local ? index : index * stride.resize(Type::i64), element_bytes)};
    };
    builder.when(index.apply(Op::ult, count), [&] {
      copy_bytes(lowering, element(operands[0], to_local), element(operands[1], !to_local), builder.i64(element_bytes),
                 scalar_bytes);
    });
  });
}

void store_row(Lowering& lowering, const Address& first, const Exprs& values, ir::Flags flags) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    lowering.builder.store(lowering.builder.displace(first, i * ir::bytes_of(values[i].type())), values[i], flags);
  }
}

Lowers lower_kernel_library(Lowering& lowering, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpExtInst:
      if (lowering.module.definition(instruction.operand(0)).string(0) != "OpenCL.std") return std::nullopt;
      return lower_opencl_instruction(lowering, instruction);
    case spv::OpFunctionCall: return lower_import(lowering, instruction);
    case spv::OpFRem:
    case spv::OpFMod:
      if (!lowering.module.declares(spv::CapabilityKernel)) return std::nullopt;
      return lower_float_remainder(lowering, instruction);
    case spv::OpReadClockKHR: return read_clock(lowering, instruction);
    case spv::OpIsNormal: return lowering.map(instruction.operands, is_normal);
    case spv::OpGroupAsyncCopy: return lower_async_copy(lowering, instruction);
    case spv::OpGroupWaitEvents: lowering.builder.emit(Op::barrier, Type::none, {}); return Value();
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
