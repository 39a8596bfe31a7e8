// The shape of each operation's result.
//
// An affine result's lane zero is the operation applied to the operands' lanes zero, so only its offsets are worked
// out here. Sums and constant multiples are exact in wrapping arithmetic. Other operations need the low bits of lane
// zero, to show that no lane's offset carries into the bits above them.
#include <algorithm>
#include <bit>

#include "compiler/ir/evaluate.hpp"
#include "compiler/passes/shapes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;
using Stride = std::optional<std::int64_t>;

class Rules {
 public:
  Rules(const Program& program, const Node& node, const Shapes& shapes)
      : program_(program), node_(node), shapes_(shapes) {}

  Shape derive() {
    Shape shape = is_pure(node_.op) ? pure() : impure();
    if (shape.is_varying()) return {.stride = guess_stride()};
    if (node_.op == Op::slot_load) return shape;
    if (shape.known_bits < node_.zeros) {
      shape.known_bits = node_.zeros;
      shape.residue = 0;
    }
    shape.known_bits = std::min<unsigned>(shape.known_bits, bits_of(node_.type));
    shape.residue &= low_bits(shape.known_bits);
    shape.stride = exact_stride(shape);
    if (!shape.stride) shape.stride = guess_stride();
    return shape;
  }

 private:
  [[nodiscard]] const Shape& operand(std::size_t i) const { return shapes_[node_.operands[i]]; }

  [[nodiscard]] Level operand_level() const {
    Level level = Level::group;
    for (const Node* each : node_.operands) level = std::max(level, shapes_[each].level);
    return level;
  }

  static Shape at_level(Level level) { return {.level = level == Level::affine ? Level::varying : level}; }

  /// From each lane's value, or anything that differs from it by the same amount in all lanes.
  template <class Lane>
  [[nodiscard]] Shape from_lanes(const Lane& lane) const {
    Shape shape{.level = Level::affine};
    const std::uint64_t first = lane(0);
    for (std::size_t i = 0; i < program_.width; ++i) shape.offsets.push_back(sign_extend(lane(i) - first, node_.type));
    if (std::ranges::count(shape.offsets, 0) == program_.width) return {.level = Level::gang};
    return is_integer(node_.type) ? shape : Shape();
  }

  Shape impure() {
    switch (node_.op) {
      case Op::constant: return {.level = Level::group, .known_bits = 64, .residue = node_.immediate};
      case Op::object_base:
        return at_level(program_.object_at(&node_)->space == Space::gang ? Level::gang : Level::group);
      case Op::lane_index: {
        Shape shape = from_lanes([](std::size_t lane) { return lane; });
        shape.known_bits = 64;
        return shape;
      }
      case Op::gang_index:
      case Op::ballot: return at_level(Level::gang);
      case Op::slot_load: return program_.slots[node_.immediate].shape;
      // One address gives all gangs one value only if it cannot change between their turns.
      case Op::load: {
        const bool may_change = node_.has(flag::is_volatile | flag::after_acquire);
        return at_level(std::max(operand_level(), may_change ? Level::gang : Level::group));
      }
      case Op::call: return at_level(node_.has(flag::no_effect) ? operand_level() : Level::varying);
      case Op::shuffle:
        return at_level(operand(0).is_uniform() || operand(1).is_uniform() ? Level::gang : Level::varying);
      case Op::reduce: return at_level(node_.operands[1]->is_constant(program_.width) ? Level::gang : Level::varying);
      default: return at_level(node_.is_floating() ? Level::group : Level::varying);
    }
  }

  Shape pure() {
    const Level level = operand_level();
    if (level == Level::varying) return {};
    Shape shape = level == Level::affine ? affine() : at_level(level);
    if (!shape.is_varying() && is_integer(node_.type)) derive_known_bits(shape);
    return shape;
  }

  [[nodiscard]] bool is_known(std::size_t i) const { return operand(i).known_bits >= bits_of(node_.operands[i]->type); }

  [[nodiscard]] bool all_known() const {
    for (std::size_t i = 0; i < node_.operands.size(); ++i) {
      if (!is_known(i)) return false;
    }
    return true;
  }

  /// The operation on a lane's operands, with their unknown bits taken as zero.
  [[nodiscard]] std::uint64_t evaluate_lane(std::size_t lane) const {
    std::array<std::uint64_t, 3> values{};
    for (std::size_t i = 0; i < node_.operands.size(); ++i) {
      values[i] = (operand(i).residue + operand(i).offset(lane)) & all_ones(node_.operands[i]->type);
    }
    return evaluate(node_.op, node_.type, node_.operands[0]->type, std::span(values).first(node_.operands.size()));
  }

  /// The low bits that the lanes of an operand can differ in; all of them where its offsets might carry.
  [[nodiscard]] unsigned differing_bits(std::size_t i) const {
    const Shape& shape = operand(i);
    std::uint64_t differing = 0;
    for (const std::int64_t offset : shape.offsets) differing |= (shape.residue + offset) ^ shape.residue;
    const unsigned bits = std::bit_width(differing);
    return bits <= shape.known_bits && bits < bits_of(node_.operands[i]->type) ? bits : 64;
  }

  Shape affine() {
    const auto by_lane = [&] { return from_lanes([&](std::size_t lane) { return evaluate_lane(lane); }); };
    if (all_known()) return by_lane();
    const Shape& a = operand(0);
    const auto unchanged = [&] { return from_lanes([&](std::size_t lane) { return a.offset(lane); }); };
    switch (node_.op) {
      case Op::add:
      case Op::sub:
      case Op::narrow: return by_lane();
      case Op::mul:
        return (a.is_uniform() && is_known(0)) || (operand(1).is_uniform() && is_known(1)) ? by_lane() : Shape();
      // The offsets survive only if no two lanes lie on either side of a wrap.
      case Op::zext:
      case Op::sext: return node_.operands[0]->is_non_negative() || differing_bits(0) < 64 ? unchanged() : Shape();
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: {
        const unsigned bits = std::max(differing_bits(0), differing_bits(1));
        return bits < 64 && bits <= std::min(a.known_bits, operand(1).known_bits) ? by_lane() : Shape();
      }
      case Op::lshr:
      case Op::ashr: return node_.operands[1]->is_constant() && differing_bits(0) < 64 ? by_lane() : Shape();
      case Op::select:
        if (!a.is_uniform() || operand(1).offsets != operand(2).offsets) return {};
        return from_lanes([&](std::size_t lane) { return operand(1).offset(lane); });
      // An aligned bound has a whole gang on one side.
      case Op::ult:
      case Op::slt: return at_level(is_aligned_bound(1, 0) ? Level::gang : Level::varying);
      case Op::ule:
      case Op::sle: return at_level(is_aligned_bound(0, 1) ? Level::gang : Level::varying);
      default: return {};
    }
  }

  [[nodiscard]] bool is_aligned_bound(std::size_t bound, std::size_t value) const {
    const unsigned zeros = std::min<unsigned>(operand(bound).known_bits, std::countr_zero(operand(bound).residue));
    return operand(bound).is_uniform() && differing_bits(value) < 64 && differing_bits(value) <= zeros;
  }

  void derive_known_bits(Shape& shape) const {
    const unsigned a = operand(0).known_bits;
    const unsigned b = operand(node_.operands.size() - 1).known_bits;
    const auto zeros = [&](std::size_t i) {
      return std::min<unsigned>(operand(i).known_bits, std::countr_zero(operand(i).residue));
    };
    unsigned known = 0;
    if (all_known() && is_integer(node_.operands[0]->type)) {
      known = 64;
    } else if (node_.op == Op::mul) {
      known = std::min(a + zeros(1), b + zeros(0));
    } else if (node_.op == Op::add || node_.op == Op::sub || (node_.op >= Op::bit_and && node_.op <= Op::bit_xor) ||
               (node_.op >= Op::zext && node_.op <= Op::narrow)) {
      known = std::min(a, b);
    } else if ((node_.op == Op::lshr || node_.op == Op::ashr) && node_.operands[1]->is_constant()) {
      known = a - std::min<std::uint64_t>(a, node_.operands[1]->immediate % bits_of(node_.type));
    }
    shape.known_bits = std::min(known, 64U);
    if (known != 0) shape.residue = evaluate_lane(0);
  }

  [[nodiscard]] Stride exact_stride(const Shape& shape) const {
    for (std::size_t lane = 1; lane < shape.offsets.size(); ++lane) {
      const auto step =
          static_cast<std::int64_t>(static_cast<std::uint64_t>(shape.offset(lane)) - shape.offset(lane - 1));
      if (lane % program_.run_length != 0 && step != shape.offset(1)) return {};
    }
    return shape.offset(1);
  }

  // It guesses that a clamp, a wrap-around or a division seldom falls inside a run. Each use tests that at run time.
  [[nodiscard]] Stride guess_stride() const {
    if (node_.op == Op::slot_load) return program_.slots[node_.immediate].shape.stride;
    if (!is_pure(node_.op) && node_.op != Op::load) return {};
    if (std::ranges::all_of(node_.operands, [&](const Node* each) { return shapes_[each].stride == 0; })) return 0;
    if (node_.op == Op::load) return {};
    const Stride a = operand(node_.op == Op::select ? 1 : 0).stride;
    const Stride b = operand(node_.operands.size() - 1).stride;
    const Node* last = node_.operands.back();
    constexpr std::int64_t largest = 1 << 16;
    if (!a || !b || std::min(*a, *b) < -largest || std::max(*a, *b) > largest) return {};
    switch (node_.op) {
      case Op::add: return *a + *b;
      case Op::sub: return *a - *b;
      case Op::mul:
        return last->is_constant() && last->immediate < largest ? Stride(*a * last->signed_value()) : Stride();
      case Op::udiv:
      case Op::sdiv:
        return *b == 0 && (!last->is_constant() || last->immediate >= program_.run_length) ? Stride(0) : Stride();
      case Op::lshr:
      case Op::ashr: return *b == 0 && (!last->is_constant() || last->immediate >= 4) ? Stride(0) : Stride();
      case Op::urem:
      case Op::srem: return *b == 0 && (!last->is_constant() || last->immediate >= program_.run_length) ? a : Stride();
      case Op::bit_and:
        if (last->is_constant() && last->zeros >= 4) return 0;
        if (last->is_constant() && (~last->immediate & (program_.run_length - 1)) != 0) return {};
        [[fallthrough]];
      case Op::bit_or:
      case Op::bit_xor:
      case Op::umin:
      case Op::umax:
      case Op::smin:
      case Op::smax:
      case Op::select: return *a == 0 ? b : *b == 0 || a == b ? a : Stride();
      case Op::zext:
      case Op::sext:
      case Op::narrow: return a;
      default: return {};
    }
  }

  const Program& program_;
  const Node& node_;
  const Shapes& shapes_;
};

}  // namespace

Shape derive_shape(const Program& program, const Node& node, const Shapes& shapes) {
  return Rules(program, node, shapes).derive();
}

}  // namespace spry::compiler
