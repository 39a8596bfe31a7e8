// A compute shader's built-in inputs, from the workgroup's id, the gang's index and the lane's.
#include "compiler/lower/lowering.hpp"

namespace spry::compiler {
namespace {

class BuiltIns {
 public:
  explicit BuiltIns(Lowering& lowering)
      : lowering_(lowering), grid_(lowering.grid), gang_(primitive(Op::gang_index)), lane_(primitive(Op::lane_index)) {}

  Exprs get(spv::BuiltIn built_in) {
    const Expr bit = lane_.resize(Type::i64).like(1) << lane_.resize(Type::i64);
    const Expr all = bit.like(ir::low_bits(grid_.width));
    switch (built_in) {
      case spv::BuiltInNumWorkgroups: return axes([&](unsigned axis) { return primitive(Op::group_count, axis); });
      case spv::BuiltInWorkgroupSize:
        return axes([&](unsigned axis) { return lowering_.u32(grid_.workgroup_size[axis]); });
      case spv::BuiltInWorkgroupId: return axes([&](unsigned axis) { return group_id(axis); });
      case spv::BuiltInLocalInvocationId: return axes([&](unsigned axis) { return local_id(axis); });
      case spv::BuiltInGlobalInvocationId: return axes([&](unsigned axis) { return global_id(axis); });
      case spv::BuiltInLocalInvocationIndex:
        if (!lowering_.modes.derivative_quads) return {local_index()};
        return {(local_id(2) * grid_.workgroup_size[1] + local_id(1)) * grid_.workgroup_size[0] + local_id(0)};
      case spv::BuiltInSubgroupSize: return {lowering_.u32(grid_.width)};
      case spv::BuiltInNumSubgroups: return {lowering_.u32(lowering_.builder.program().gang_count())};
      case spv::BuiltInSubgroupId: return {gang_};
      case spv::BuiltInSubgroupLocalInvocationId: return {lane_};
      case spv::BuiltInSubgroupEqMask: return ballot_words(bit);
      case spv::BuiltInSubgroupLtMask: return ballot_words(bit - 1);
      case spv::BuiltInSubgroupLeMask: return ballot_words((bit - 1) | bit);
      case spv::BuiltInSubgroupGeMask: return ballot_words(~(bit - 1) & all);
      case spv::BuiltInSubgroupGtMask: return ballot_words(~((bit - 1) | bit) & all);
      case spv::BuiltInDeviceIndex: return {lowering_.u32(0)};
      default: return {};
    }
  }

 private:
  template <class Component>
  static Exprs axes(const Component& component) {
    return {component(0), component(1), component(2)};
  }

  Expr primitive(Op op, unsigned axis = 0) {
    ir::Program& program = lowering_.builder.program();
    if (op == Op::gang_index && program.gang_count() == 1) return lowering_.u32(0);
    return lowering_.expr(program.floating(op, Type::i32, axis));
  }

  /// The place among the lanes of the workgroup's gangs. It is the local index unless quads are squares.
  Expr local_index() {
    return grid_.fused_groups > 1 ? lane_.apply(Op::urem, grid_.invocations()) : gang_ * grid_.width + lane_;
  }

  Expr group_id(unsigned axis) {
    const Expr id = primitive(Op::group_id, axis);
    if (axis != 0 || grid_.fused_groups == 1) return id;
    return id * grid_.fused_groups + lane_.apply(Op::udiv, grid_.invocations());
  }

  Expr local_id(unsigned axis) {
    const auto [x, y, z] = grid_.workgroup_size;
    if (grid_.workgroup_size[axis] == 1) return lowering_.u32(0);
    if (lowering_.modes.derivative_quads && axis < 2) {
      const Expr quad = local_index().apply(Op::udiv, quad_lanes);
      const Expr square = axis == 0 ? quad.apply(Op::urem, x / 2) : quad.apply(Op::udiv, x / 2).apply(Op::urem, y / 2);
      return square * 2 + (lane_.apply(Op::lshr, axis) & 1);
    }
    if (x == grid_.invocations()) return local_index();
    // Where gangs do not straddle rows, the row is found without dividing in each lane.
    const bool whole_gangs = x % grid_.width == 0;
    if (axis == 0) {
      return whole_gangs ? gang_.apply(Op::urem, x / grid_.width) * grid_.width + lane_
                         : local_index().apply(Op::urem, x);
    }
    const Expr row = whole_gangs ? gang_.apply(Op::udiv, x / grid_.width) : local_index().apply(Op::udiv, x);
    return row.apply(axis == 1 ? Op::urem : Op::udiv, y);
  }

  Expr global_id(unsigned axis) {
    const std::uint32_t size = grid_.workgroup_size[axis];
    if (axis == 0 && grid_.fused_groups > 1 && size == grid_.invocations()) {
      return primitive(Op::group_id) * (grid_.fused_groups * size) + lane_;
    }
    return group_id(axis) * size + local_id(axis);
  }

  Lowering& lowering_;
  const Grid& grid_;
  Expr gang_;
  Expr lane_;
};

}  // namespace

Exprs compute_built_in(Lowering& lowering, spv::BuiltIn built_in) { return BuiltIns(lowering).get(built_in); }

}  // namespace spry::compiler
