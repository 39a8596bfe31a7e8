// The pure operations, on scalars or vectors alike. None may trap or give poison.
#include <cmath>

#include "compiler/codegen/emitter.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using llvm::CmpInst;
using llvm::ConstantFP;
using llvm::ConstantInt;
using llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

template <class Meaning>
struct Row {
  Op op;
  Meaning meaning;
};

template <class Meaning, std::size_t count>
const Meaning* find(const Row<Meaning> (&rows)[count], Op op) {
  const auto* row = std::ranges::find(rows, op, &Row<Meaning>::op);
  return row == std::end(rows) ? nullptr : &row->meaning;
}

constexpr Row<Instruction::BinaryOps> binary_operators[] = {
    {Op::add, Instruction::Add},     {Op::sub, Instruction::Sub},   {Op::mul, Instruction::Mul},
    {Op::bit_and, Instruction::And}, {Op::bit_or, Instruction::Or}, {Op::bit_xor, Instruction::Xor},
    {Op::fadd, Instruction::FAdd},   {Op::fsub, Instruction::FSub}, {Op::fmul, Instruction::FMul},
    {Op::fdiv, Instruction::FDiv},
};

constexpr Row<Instruction::BinaryOps> shifts[] = {
    {Op::shl, Instruction::Shl}, {Op::lshr, Instruction::LShr}, {Op::ashr, Instruction::AShr}};

constexpr Row<CmpInst::Predicate> comparisons[] = {
    {Op::eq, CmpInst::ICMP_EQ},   {Op::ne, CmpInst::ICMP_NE},   {Op::ult, CmpInst::ICMP_ULT},
    {Op::ule, CmpInst::ICMP_ULE}, {Op::slt, CmpInst::ICMP_SLT}, {Op::sle, CmpInst::ICMP_SLE},
    {Op::feq, CmpInst::FCMP_OEQ}, {Op::flt, CmpInst::FCMP_OLT}, {Op::fle, CmpInst::FCMP_OLE},
};

constexpr Row<intrinsic::ID> intrinsics[] = {
    {Op::umin, intrinsic::umin}, {Op::umax, intrinsic::umax},      {Op::smin, intrinsic::smin},
    {Op::smax, intrinsic::smax}, {Op::popcount, intrinsic::ctpop}, {Op::bit_reverse, intrinsic::bitreverse},
    {Op::fabs, intrinsic::fabs}, {Op::sqrt, intrinsic::sqrt},      {Op::floor, intrinsic::floor},
    {Op::ceil, intrinsic::ceil}, {Op::trunc, intrinsic::trunc},    {Op::round_even, intrinsic::roundeven},
};

constexpr Row<Instruction::CastOps> casts[] = {
    {Op::zext, Instruction::ZExt},
    {Op::sext, Instruction::SExt},
    {Op::narrow, Instruction::Trunc},
    {Op::bitcast, Instruction::BitCast},
    {Op::signed_to_float, Instruction::SIToFP},
    {Op::unsigned_to_float, Instruction::UIToFP},
};

Value* multiply_high(llvm::IRBuilder<>& builder, Value* a, Value* b, bool is_signed) {
  llvm::Type* wide = a->getType()->getExtendedType();
  Value* product =
      builder.CreateMul(builder.CreateIntCast(a, wide, is_signed), builder.CreateIntCast(b, wide, is_signed));
  return builder.CreateTrunc(builder.CreateLShr(product, a->getType()->getScalarSizeInBits()), a->getType());
}

Value* harmless_divisor(llvm::IRBuilder<>& builder, Value* divisor, bool is_signed) {
  Value* one = ConstantInt::get(divisor->getType(), 1);
  Value* traps =
      is_signed ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one) : builder.CreateIsNull(divisor);
  return builder.CreateSelect(traps, one, divisor);
}

// Processors have no vector division of integers, but a double holds the quotient of two 32-bit ones closely enough.
// A uniform divisor is inverted once; moving the dividend half a step from zero then covers the product's error.
Value* divide_in_doubles(Emitter& emitter, const Node& node, Value* a, Value* b, bool is_signed) {
  llvm::IRBuilder<>& builder = emitter.builder;
  builder.clearFastMathFlags();
  const auto widen = [&](Value* value, bool fits_signed) {
    llvm::Type* type = value->getType()->getWithNewType(builder.getDoubleTy());
    return fits_signed ? builder.CreateSIToFP(value, type) : builder.CreateUIToFP(value, type);
  };
  const bool fits_signed = is_signed || node.operands[0]->is_non_negative();
  Value* dividend = widen(a, fits_signed);
  Value* quotient = nullptr;
  if (emitter.shapes[node.operands[1]].is_uniform()) {
    Value* divisor = widen(harmless_divisor(builder, emitter.scalar(node.operands[1]), is_signed), is_signed);
    Value* half = ConstantFP::get(dividend->getType(), 0.5);
    if (is_signed) half = builder.CreateCopySign(half, dividend);
    Value* inverse = builder.CreateFDiv(ConstantFP::get(builder.getDoubleTy(), 1), divisor);
    quotient = builder.CreateFMul(builder.CreateFAdd(dividend, half), emitter.splat(inverse));
  } else {
    quotient = builder.CreateFDiv(dividend, widen(b, is_signed || node.operands[1]->is_non_negative()));
  }
  return fits_signed ? builder.CreateFPToSI(quotient, a->getType()) : builder.CreateFPToUI(quotient, a->getType());
}

Value* divide(Emitter& emitter, const Node& node, Value* a, Value* given_divisor) {
  llvm::IRBuilder<>& builder = emitter.builder;
  const bool is_signed = node.op == Op::sdiv || node.op == Op::srem;
  Value* b = harmless_divisor(builder, given_divisor, is_signed);
  const bool in_doubles = a->getType()->isVectorTy() && !node.operands[1]->is_constant() && node.type != ir::Type::i64;
  Value* quotient = in_doubles ? divide_in_doubles(emitter, node, a, b, is_signed)
                               : builder.CreateBinOp(is_signed ? Instruction::SDiv : Instruction::UDiv, a, b);
  if (node.op == Op::urem || node.op == Op::srem) return builder.CreateSub(a, builder.CreateMul(quotient, b));
  if (!is_signed) return quotient;
  Value* by_minus_one = builder.CreateICmpEQ(given_divisor, llvm::Constant::getAllOnesValue(a->getType()));
  return builder.CreateSelect(by_minus_one, builder.CreateNeg(a), quotient);
}

Value* float_to_integer(llvm::IRBuilder<>& builder, const Node& node, Value* x, llvm::Type* type) {
  const bool is_signed = node.op == Op::float_to_signed;
  builder.clearFastMathFlags();
  if (x->getType()->getScalarType()->isHalfTy())
    x = builder.CreateFPExt(x, x->getType()->getWithNewType(builder.getFloatTy()));
  const auto convert = [&](Value* value) {
    return builder.CreateFreeze(is_signed ? builder.CreateFPToSI(value, type) : builder.CreateFPToUI(value, type));
  };
  if (node.has(ir::flag::in_range)) return convert(x);
  const unsigned value_bits = ir::bits_of(node.type) - (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, static_cast<int>(value_bits));
  Value* lowest = ConstantFP::get(x->getType(), is_signed ? -limit : 0);
  Value* result = convert(builder.CreateSelect(builder.CreateFCmpOGT(x, lowest), x, lowest));
  if (is_signed) result = builder.CreateSelect(builder.CreateFCmpORD(x, x), result, ConstantInt::get(type, 0));
  return builder.CreateSelect(builder.CreateFCmpOGE(x, ConstantFP::get(x->getType(), limit)),
                              ConstantInt::get(type, ir::low_bits(value_bits)), result);
}

// Lowering has chosen what to fuse. LLVM would choose by blocks and counts of uses, which barriers and checks change.
llvm::FastMathFlags float_flags(const Node& node) {
  llvm::FastMathFlags flags;
  if (node.has(ir::flag::fast) && !node.has(ir::flag::exact)) {
    flags.setAllowContract();
    flags.setAllowReassoc();
    flags.setAllowReciprocal();
    flags.setApproxFunc();
    flags.setNoSignedZeros();
  }
  return flags;
}

Value* emit_unary(llvm::IRBuilder<>& builder, const Node& node, Value* x, llvm::Type* type) {
  if (const auto* cast = find(casts, node.op)) return builder.CreateCast(*cast, x, type);
  if (const auto* id = find(intrinsics, node.op)) return builder.CreateIntrinsic(*id, {type}, {x});
  switch (node.op) {
    case Op::leading_zeros: return builder.CreateBinaryIntrinsic(intrinsic::ctlz, x, builder.getFalse());
    case Op::trailing_zeros: return builder.CreateBinaryIntrinsic(intrinsic::cttz, x, builder.getFalse());
    case Op::fneg: return builder.CreateFNeg(x);
    case Op::float_convert:
      builder.clearFastMathFlags();  // With contraction, a narrowing and a widening would cancel.
      return builder.CreateFPCast(x, type);
    default: return float_to_integer(builder, node, x, type);
  }
}

}  // namespace

Value* emit_binary(Emitter& emitter, Op op, Value* a, Value* b) {
  llvm::IRBuilder<>& builder = emitter.builder;
  if (const auto* opcode = find(binary_operators, op)) return builder.CreateBinOp(*opcode, a, b);
  if (const auto* id = find(intrinsics, op)) return builder.CreateBinaryIntrinsic(*id, a, b);
  if (const auto* opcode = find(shifts, op)) {
    return builder.CreateBinOp(*opcode, a, builder.CreateAnd(b, a->getType()->getScalarSizeInBits() - 1));
  }
  switch (op) {
    case Op::umul_high: return multiply_high(builder, a, b, false);
    case Op::smul_high: return multiply_high(builder, a, b, true);
    case Op::fmin: return builder.CreateSelect(builder.CreateFCmpOLT(a, b), a, b);
    case Op::fmax: return builder.CreateSelect(builder.CreateFCmpOGT(a, b), a, b);
    default: internal_error("{} does not combine two values", name_of(op));
  }
}

Value* emit_pure(Emitter& emitter, const Node& node) {
  llvm::IRBuilder<>& builder = emitter.builder;
  const ir::Shape& shape = emitter.shapes[&node];
  const auto operand = [&](std::size_t i) { return emitter.as_shape(node.operands[i], shape); };
  const llvm::IRBuilder<>::FastMathFlagGuard restore(builder);
  builder.setFastMathFlags(float_flags(node));
  llvm::Type* type = emitter.type_for(node.type, shape);
  Value* a = operand(0);
  if (node.operands.size() == 1) return emit_unary(builder, node, a, type);
  Value* b = operand(1);
  if (const auto* found = find(comparisons, node.op)) {
    CmpInst::Predicate predicate = *found;
    // Before AVX-512, x86 compares only signed vectors.
    if (CmpInst::isUnsigned(predicate) && node.operands[0]->is_non_negative() && node.operands[1]->is_non_negative()) {
      predicate = llvm::ICmpInst::getSignedPredicate(predicate);
    }
    Value* holds = builder.CreateCmp(predicate, a, b);
    return shape.is_varying() ? emitter.to_mask(holds) : holds;
  }
  switch (node.op) {
    case Op::select: return builder.CreateSelect(shape.is_varying() ? emitter.to_predicate(a) : a, b, operand(2));
    case Op::fma: return builder.CreateIntrinsic(intrinsic::fma, {type}, {a, b, operand(2)});
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return divide(emitter, node, a, b);
    default: return node.op == Op::umin && node.has(ir::flag::in_range) ? a : emit_binary(emitter, node.op, a, b);
  }
}

}  // namespace spry::compiler
