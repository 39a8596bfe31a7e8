#include <algorithm>
#include <bit>

#include "compiler/ir/fold.hpp"

namespace spry::ir {
namespace {

constexpr std::uint64_t unknown = ~0ULL;

std::uint64_t binary_max(Op op, const Node& a, const Node& b) {
  const bool both_non_negative = a.is_non_negative() && b.is_non_negative();
  std::uint64_t result = 0;
  switch (op) {
    case Op::add: return __builtin_add_overflow(a.max, b.max, &result) ? unknown : result;
    case Op::sub: return a.is_constant() && a.immediate >= b.max ? a.immediate : unknown;
    case Op::mul: return __builtin_mul_overflow(a.max, b.max, &result) ? unknown : result;
    case Op::udiv: return b.is_constant() && b.immediate != 0 ? a.max / b.immediate : a.max;
    case Op::urem: return std::min(a.max, std::max<std::uint64_t>(b.max, 1) - 1);
    case Op::srem: return a.is_non_negative() ? a.max : unknown;
    case Op::lshr: return b.is_constant() ? a.max >> (b.immediate % bits_of(a.type)) : a.max;
    case Op::bit_and:
    case Op::umin: return std::min(a.max, b.max);
    case Op::bit_or:
    case Op::bit_xor: return low_bits(std::bit_width(a.max | b.max));
    case Op::umax: return std::max(a.max, b.max);
    case Op::smin: return both_non_negative ? std::min(a.max, b.max) : unknown;
    case Op::smax:
      if (both_non_negative) return std::max(a.max, b.max);
      return a.is_non_negative() || b.is_non_negative() ? all_ones(a.type) / 2 : unknown;
    default: return unknown;
  }
}

std::uint64_t max_of(const Program& program, const Node& node) {
  const Nodes& operands = node.operands;
  switch (node.op) {
    case Op::constant: return node.immediate;
    case Op::lane_index: return program.width - 1;
    case Op::gang_index: return program.gang_count() - 1;
    case Op::group_id:
    case Op::group_count: return program.most_groups.at(node.immediate);
    case Op::ballot: return low_bits(program.width);
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros: return bits_of(node.type);
    case Op::zext:
    case Op::narrow: return operands[0]->max;
    case Op::sext: return operands[0]->is_non_negative() ? operands[0]->max : unknown;
    case Op::select: return std::max(operands[1]->max, operands[2]->max);
    default:
      return is_pure(node.op) && operands.size() == 2 ? binary_max(node.op, *operands[0], *operands[1]) : unknown;
  }
}

unsigned zeros_of(const Node& node) {
  const Nodes& operands = node.operands;
  switch (node.op) {
    case Op::constant: return std::countr_zero(node.immediate);
    case Op::add:
    case Op::sub:
    case Op::bit_or:
    case Op::bit_xor: return std::min(operands[0]->zeros, operands[1]->zeros);
    case Op::mul: return operands[0]->zeros + operands[1]->zeros;
    case Op::bit_and: return std::max(operands[0]->zeros, operands[1]->zeros);
    case Op::shl:
    case Op::zext:
    case Op::sext:
    case Op::narrow: return operands[0]->zeros;
    case Op::select: return std::min(operands[1]->zeros, operands[2]->zeros);
    default: return 0;
  }
}

}  // namespace

void derive_bounds(const Program& program, Node& node) {
  node.max = all_ones(node.type);
  if (!is_integer(node.type)) return;
  node.zeros = std::min(zeros_of(node), bits_of(node.type));
  node.max = std::min(node.max, max_of(program, node)) & ~low_bits(node.zeros);
}

}  // namespace spry::ir
