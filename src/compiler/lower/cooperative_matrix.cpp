// SPV_KHR_cooperative_matrix. A matrix's elements are dealt to the lanes of a gang in row-major order, whatever its
// use, and to each lane it is an array of its own share. So only what crosses lanes or computes is lowered here.
// Where the elements do not go round evenly, some lanes end with padding, which their length leaves out and which
// reaches no memory.
#include <algorithm>
#include <numeric>

#include "compiler/lower/formulas.hpp"
#include "compiler/lower/signatures.hpp"
#include "compiler/lower/small_floats.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

namespace recent = spirv::recent;

/// Where a lane's component lies in the matrix.
struct MatrixPosition {
  Expr row;
  Expr column;
  Expr exists;  // False for padding.
};

class MatrixOperation {
 public:
  MatrixOperation(Lowering& lowering, const Instruction& instruction)
      : lowering_(lowering),
        builder_(lowering.builder),
        instruction_(instruction),
        lanes_(matrix_lanes(lowering.grid)),
        own_lane_(compute_built_in(lowering, spv::BuiltInSubgroupLocalInvocationId)[0]),
        lane_(has_idle_lanes() ? own_lane_ & (lanes_ - 1) : own_lane_),
        holds_share_(has_idle_lanes() ? own_lane_ < lanes_ : lowering.expr(builder_.boolean(true))) {
    if (lowering.options.stage) unsupported("the CPU device has cooperative matrices only in compute shaders");
  }

  Expr length(const TypeInfo& type) {
    const Expr most = lowering_.u32(type.length);
    return select(holds_share_, select(position_of(type, most - 1).exists, most, most - 1), 0);
  }

  Value load() {
    const TypeInfo& type = lowering_.types[instruction_.type];
    const Place start = accessed_place(lowering_, instruction_, 0, 3);
    return generate(type, [&](const Expr& index) {
      const MatrixPosition position = position_of(type, index);
      const auto read = [&] {
        return lowering_.expr(builder_.load(type.scalar, address_of(type, start, position, 1), start.placement.flags));
      };
      if (position.exists.node()->is_constant(1)) return read();
      const Address element = builder_.allocate({.size = ir::bytes_of(type.scalar)});
      builder_.store(element, builder_.constant(type.scalar, 0));
      builder_.when(position.exists, [&] { builder_.store(element, read()); });
      return lowering_.expr(builder_.load(type.scalar, element));
    });
  }

  void store() {
    const Id matrix = instruction_.operand(1);
    const TypeInfo& type = lowering_.type_of(matrix);
    const Place start = accessed_place(lowering_, instruction_, 0, 4);
    for_each_component(type, [&](const Expr& index) {
      const MatrixPosition position = position_of(type, index);
      const Expr element = component(matrix, index);
      where(position.exists,
            [&] { builder_.store(address_of(type, start, position, 2), element, start.placement.flags); });
    });
  }

  Value map(const Componentwise& function) {
    const TypeInfo& type = lowering_.types[instruction_.type];
    for (const Id id : instruction_.operands) {
      const TypeInfo& operand = lowering_.type_of(id);
      if (operand.kind != TypeInfo::Kind::scalar) require_size(operand, type.rows, type.columns);
    }
    return generate(type, [&](const Expr& index) {
      Exprs operands;
      for (const Id id : instruction_.operands)
        operands.push_back(lowering_.type_of(id).is_cooperative_matrix() ? component(id, index) : lowering_.scalar(id));
      return select(position_of(type, index).exists, function(operands), 0);
    });
  }

  /// The lanes lay both factors out in memory, and each then sums the products for its own share of the result.
  Value multiply_add() {
    const TypeInfo& type = lowering_.types[instruction_.type];
    const TypeInfo& left = lowering_.type_of(instruction_.operand(0));
    const TypeInfo& right = lowering_.type_of(instruction_.operand(1));
    require_size(left, type.rows, left.columns);
    require_size(right, left.columns, type.columns);
    require_size(lowering_.type_of(instruction_.operand(2)), type.rows, type.columns);

    const Type sum_type = accumulated_type();
    const unsigned bytes = ir::bytes_of(sum_type);
    const Address a = gang_memory((left.length + right.length) * lanes_ * bytes);
    const Address b = builder_.displace(a, left.length * lanes_ * bytes);
    lay_out(0, a, sum_type, has(recent::matrix_a_signed));
    lay_out(1, b, sum_type, has(recent::matrix_b_signed));
    const auto element = [&](const Address& matrix, const Expr& number) {
      return lowering_.expr(builder_.load(sum_type, builder_.element(matrix, number, bytes)));
    };

    return generate_in_runs(type, [&](const Exprs& indices) {
      Nodes firsts{builder_.i32(0)};
      for (const Expr& index : indices) {
        firsts.push_back(saturates() ? builder_.constant(sum_type, 0)
                                     : converted_component(2, index, sum_type, has(recent::matrix_c_signed)));
      }
      Node* loop = builder_.open_loop(firsts);
      const Nodes carried = loop->construct->parameters;
      const Expr k = lowering_.expr(carried[0]);
      builder_.when(k.like(left.columns).apply(Op::ule, k),
                    [&] { builder_.leave(loop, {carried.begin() + 1, carried.end()}); });
      Nodes nexts{k + 1};
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const MatrixPosition position = position_of(type, indices[i]);
        const Expr factor = element(a, position.row * left.columns + k);
        nexts.push_back(k.like(carried[i + 1]) + factor * element(b, k * type.columns + position.column));
      }
      builder_.repeat(loop, nexts);
      Nodes sums = builder_.close();
      sums.resize(indices.size(), builder_.constant(sum_type, 0));  // Where it cannot be reached, it gives none.

      Exprs results;
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const Expr sum = lowering_.expr(sums[i]);
        const Expr result = saturates() ? add_saturating(sum, indices[i])
                                        : convert_number(sum, {.to = type.scalar, .to_encoding = type.encoding});
        results.push_back(select(position_of(type, indices[i]).exists, result, 0));
      }
      return results;
    });
  }

 private:
  /// The lanes of a full gang beyond those that a partial one has hold nothing.
  [[nodiscard]] bool has_idle_lanes() const {
    return lanes_ < std::min(lowering_.grid.width, lowering_.grid.invocations());
  }

  template <class Body>
  void where(const Expr& condition, const Body& body) {
    condition.node()->is_constant(1) ? body() : builder_.when(condition, body);
  }

  /// Sizes can be specialisation constants, which the validator cannot compare.
  void require_size(const TypeInfo& matrix, std::uint32_t rows, std::uint32_t columns) const {
    if (matrix.rows == rows && matrix.columns == columns) return;
    bad_program("{} needs a cooperative matrix of {}x{}, and is given one of {}x{}",
                spirv::name_of(instruction_.opcode), rows, columns, matrix.rows, matrix.columns);
  }

  /// Visits a lane's components by their indices: all at once, or those of a long share in a loop.
  template <class Visit>
  void for_each_run(const TypeInfo& type, const Visit& visit) {
    constexpr std::uint64_t longest_run = 16;
    const std::uint64_t run = type.in_memory() ? std::gcd(type.length, longest_run) : type.length;
    const auto visit_from = [&](const Expr& first) {
      Exprs indices;
      for (std::uint64_t i = 0; i < run; ++i) indices.push_back(first + i);
      visit(indices);
    };
    if (!type.in_memory()) return visit_from(lowering_.u32(0));
    builder_.count_up(builder_.i32(type.length / run), [&](Node* round) { visit_from(lowering_.expr(round) * run); });
  }

  template <class Visit>
  void for_each_component(const TypeInfo& type, const Visit& visit) {
    for_each_run(type, [&](const Exprs& indices) { std::ranges::for_each(indices, visit); });
  }

  template <class Compute>
  Value generate_in_runs(const TypeInfo& type, const Compute& compute) {
    Value result = type.in_memory() ? Value(lowering_.allocate(type).address) : Value();
    for_each_run(type, [&](const Exprs& indices) {
      const Exprs components = compute(indices);
      if (!type.in_memory()) result = components;
      for (std::size_t i = 0; i < indices.size() && type.in_memory(); ++i)
        lowering_.store(lowering_.element({result.address(), &type}, indices[i]), components[i]);
    });
    return result;
  }

  template <class Compute>
  Value generate(const TypeInfo& type, const Compute& compute) {
    return generate_in_runs(type, [&](Exprs indices) {
      std::ranges::transform(indices, indices.begin(), compute);
      return indices;
    });
  }

  Expr component(Id matrix, const Expr& index) {
    const TypeInfo& type = lowering_.type_of(matrix);
    const Value& value = lowering_.value(matrix);
    if (!type.in_memory()) return lowering_.expr(value.parts.at(index.node()->immediate));
    return lowering_.expr(lowering_.load(lowering_.element({value.address(), &type}, index)).parts[0]);
  }

  // The first two forms keep the lane apart from the index, so that components share loads.
  [[nodiscard]] MatrixPosition position_of(const TypeInfo& type, const Expr& index) const {
    const Expr first = index * lanes_;
    const auto row = [&](const Expr& number) { return number.apply(Op::udiv, type.columns); };
    const auto column = [&](const Expr& number) { return number.apply(Op::urem, type.columns); };
    const std::uint32_t count = type.rows * type.columns;
    if (type.columns % lanes_ == 0) return {row(first), column(first) + lane_, holds_share_};
    if (lanes_ % type.columns == 0 && count % lanes_ == 0)
      return {row(first) + row(lane_), column(lane_), holds_share_};
    const Expr number = (first + lane_).apply(Op::umin, count - 1);
    return {row(number), column(number), count % lanes_ == 0 ? holds_share_ : holds_share_ & (first + lane_ < count)};
  }

  /// The layout is the operand at `layout_at`. The stride after it counts in the pointer's type, not the matrix's.
  Address address_of(const TypeInfo& type, const Place& start, const MatrixPosition& position, std::size_t layout_at) {
    const std::uint64_t layout = lowering_.literal(instruction_.operand(layout_at));
    if (layout != recent::row_major && layout != recent::column_major)
      bad_program("{} is not the layout of a cooperative matrix: 0 is row-major, and 1 column-major", layout);
    const bool by_rows = layout == recent::row_major;
    const Expr stride =
        lowering_.scalar(instruction_.operand(layout_at + 1)).resize(Type::i64) * start.type->natural_size;
    const Address line =
        builder_.displace(start.address, (by_rows ? position.row : position.column).resize(Type::i64) * stride);
    return builder_.element(line, by_rows ? position.column : position.row, ir::bytes_of(type.scalar));
  }

  // Products.

  [[nodiscard]] bool has(std::uint32_t operand) const {
    return instruction_.operands.size() > 3 && (instruction_.operand(3) & operand) != 0;
  }

  [[nodiscard]] bool saturates() const {
    return has(recent::saturating_accumulation) && !lowering_.types[instruction_.type].holds_floats();
  }

  /// Narrow numbers are summed in 32 bits, so a half's sum is rounded only once.
  [[nodiscard]] Type accumulated_type() const {
    const TypeInfo& type = lowering_.types[instruction_.type];
    unsigned bits = std::max(32U, ir::bits_of(type.scalar));
    for (const Id id : instruction_.operands.first(3)) bits = std::max(bits, ir::bits_of(lowering_.type_of(id).scalar));
    return type.holds_floats() ? ir::float_type(bits) : ir::integer_type(bits);
  }

  Expr converted_component(std::size_t operand, const Expr& index, Type to, bool is_signed) {
    const Id matrix = instruction_.operand(operand);
    return convert_number(decode(component(matrix, index), lowering_.type_of(matrix).encoding),
                          {to, is_signed, is_signed});
  }

  /// Memory that the lanes of one gang share.
  Address gang_memory(std::uint64_t bytes) {
    Address& all = lowering_.matrix_factors[bytes];
    if (all.base == nullptr) {
      all = lowering_
                .allocate({.natural_size = bytes * builder_.program().gang_count()}, "matrix factors",
                          ir::Space::workgroup)
                .address;
    }
    return builder_.element(all, compute_built_in(lowering_, spv::BuiltInSubgroupId)[0], bytes);
  }

  void lay_out(std::size_t operand, const Address& to, Type type, bool is_signed) {
    where(holds_share_, [&] {
      for_each_component(lowering_.type_of(instruction_.operand(operand)), [&](const Expr& index) {
        builder_.store(builder_.element(to, index * lanes_ + lane_, ir::bytes_of(type)),
                       converted_component(operand, index, type, is_signed));
      });
    });
  }

  /// Only this last sum saturates; the products must fit.
  Expr add_saturating(const Expr& products, const Expr& index) {
    const bool is_signed = has(recent::matrix_result_signed);
    const Expr addend = converted_component(2, index, Type::i64, has(recent::matrix_c_signed));
    const Expr wide = products.resize(Type::i64, has(recent::matrix_a_signed | recent::matrix_b_signed));
    const bool is_exact = products.type() != Type::i64;
    const Expr sum = is_exact ? wide + addend : (is_signed ? signed_add_sat : unsigned_add_sat)({wide, addend});
    return convert_number(sum, {lowering_.types[instruction_.type].scalar, is_exact || is_signed, is_signed, true});
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  const Instruction& instruction_;
  const std::uint32_t lanes_;
  const Expr own_lane_;
  const Expr lane_;  // Among `lanes_`.
  const Expr holds_share_;
};

}  // namespace

std::uint32_t matrix_lanes(const Grid& grid) { return std::gcd(grid.width, grid.invocations()); }

Lowers lower_cooperative_matrix(Lowering& lowering, const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  if (opcode == recent::op_cooperative_matrix_length) {
    const Type type = lowering.types[instruction.type].scalar;
    if (!ir::is_integer(type)) refuse_result_type(instruction);
    const TypeInfo& matrix = lowering.types[instruction.operand(0)];
    if (!matrix.is_cooperative_matrix()) bad_program("%{} is not a type of cooperative matrices", matrix.id);
    const bool is_constant = lowering.module.find(instruction.result) != &instruction;  // And so one for all lanes.
    return (is_constant ? lowering.u32(matrix.length) : MatrixOperation(lowering, instruction).length(matrix))
        .resize(type);
  }
  if (opcode == recent::op_cooperative_matrix_store) {
    MatrixOperation(lowering, instruction).store();
    return Value();
  }
  if (!gives_cooperative_matrix(lowering, instruction)) return std::nullopt;
  if (opcode == recent::op_cooperative_matrix_load) return MatrixOperation(lowering, instruction).load();
  if (opcode == recent::op_cooperative_matrix_mul_add) return MatrixOperation(lowering, instruction).multiply_add();
  const bool scales_integers = opcode == spv::OpMatrixTimesScalar && !lowering.types[instruction.type].holds_floats();
  Componentwise function = arithmetic_function(scales_integers ? spv::OpIMul : opcode);
  if (!function) function = conversion_function(lowering, instruction);
  if (opcode == spv::OpBitcast) {
    const Type to = lowering.types[instruction.type].scalar;
    if (ir::bits_of(lowering.type_of(instruction.operand(0)).scalar) != ir::bits_of(to))
      refuse_result_type(instruction);
    function = [to](const Exprs& x) { return x[0].convert(Op::bitcast, to); };
  }
  return function ? Lowers(MatrixOperation(lowering, instruction).map(function)) : std::nullopt;
}

bool gives_cooperative_matrix(Lowering& lowering, const Instruction& instruction) {
  return instruction.type != 0 &&
         lowering.module.definition(instruction.type).opcode == recent::op_type_cooperative_matrix;
}

}  // namespace spry::compiler
