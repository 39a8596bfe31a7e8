#include "compiler/codegen/accesses.hpp"

#include <algorithm>
#include <unordered_map>

#include "compiler/abi.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

constexpr std::int64_t largest_scale = std::int64_t{1} << 30;
// A group's loads are all held in registers at once, so it is kept to about one record.
constexpr std::int64_t largest_extent = 64;
static_assert(largest_extent <= wrap_margin, "a member may be inside its object while the first has wrapped");
constexpr std::size_t most_open_groups = 16;

// Sums and products are opened only at 64 bits, where they wrap as the offset does.
void add_terms(const Node* node, std::int64_t scale, int depth, LinearOffset& sum) {
  const Node* last = node->operands.empty() ? nullptr : node->operands.back();
  if (node->is_constant()) {
    sum.constant = static_cast<std::int64_t>(sum.constant + node->immediate * scale);
  } else if ((node->op == Op::add || node->op == Op::sub) && depth < 8) {
    add_terms(node->operands[0], scale, depth + 1, sum);
    add_terms(last, node->op == Op::add ? scale : -scale, depth + 1, sum);
  } else if (node->op == Op::mul && last->is_constant() &&
             last->immediate - 1 < static_cast<std::uint64_t>(largest_scale / std::abs(scale))) {
    add_terms(node->operands[0], scale * last->signed_value(), depth + 1, sum);
  } else if ((node->op == Op::sext || node->op == Op::zext) && last->type == Type::i32) {
    sum.terms.push_back({last, scale, node->op == Op::zext});
  } else {
    sum.terms.push_back({node, scale});
  }
}

std::uint64_t most_bytes(const Program& program, const Node& access) {
  if (access.operands[1]->is_constant()) return access.operands[1]->immediate;
  const bool is_argument = program.object_at(access.operands[0]) != nullptr;
  return is_argument ? std::min(range_size_limit, program.largest_argument) : range_size_limit;
}

/// Moves the constants out of the indices, so that `v[i]` and `v[i + 1]` have the same terms. That needs the sum not to
/// wrap, or both places to be outside the object when it does.
LinearOffset without_inner_constants(LinearOffset offset) {
  for (Term& term : offset.terms) {
    const Node* index = term.index;
    if (index->op != Op::add || index->type != Type::i32 || !index->operands[1]->is_constant()) continue;
    const bool carries = index->operands[1]->immediate > low_bits(std::min<unsigned>(index->operands[0]->zeros, 31));
    if (offset.may_wrap && carries && !index->is_non_negative()) continue;
    offset.constant = static_cast<std::int64_t>(static_cast<std::uint64_t>(offset.constant) +
                                                index->operands[1]->signed_value() * term.scale);
    term.index = index->operands[0];
  }
  return offset;
}

class Grouper {
 public:
  Grouper(const Program& program, const Shapes& shapes) : program_(program), shapes_(shapes) {}

  std::vector<AccessGroup> run(const Sequence& sequence) {
    for (const Node* node : sequence) {
      if (is_access(node->op)) {
        add(*node);
      } else if (node->construct || (kind_of(node->op) == OpKind::memory && !node->has(flag::no_effect))) {
        open_.clear();
      }
      positions_[node] = positions_.size();
    }
    for (AccessGroup& group : groups_) finish(group);
    std::ranges::sort(groups_, {}, [&](const AccessGroup& group) { return positions_[group.position]; });
    return std::move(groups_);
  }

 private:
  struct Open {
    std::size_t group;
    LinearOffset first;  // The first member's, without inner constants.
  };

  /// An access may move past another only if they are plain loads, or name different objects that cannot overlap.
  [[nodiscard]] bool conflict(const Node& a, const Node& b) const {
    if (a.op == Op::load && b.op == Op::load) return a.has(flag::is_volatile) || b.has(flag::is_volatile);
    const Object* first = program_.object_at(a.operands[0]);
    const Object* second = program_.object_at(b.operands[0]);
    return first == nullptr || second == nullptr || first == second || first->aliased || second->aliased ||
           a.op == Op::atomic || b.op == Op::atomic || a.has(flag::is_volatile) || b.has(flag::is_volatile);
  }

  /// Gives whether the access could join.
  bool join(const Open& open, const Node& access, const LinearOffset& offset) {
    AccessGroup& group = groups_[open.group];
    const Node& model = group.model();
    if (access.op != model.op || access.op == Op::atomic || access.flags != model.flags ||
        open.first.terms != offset.terms || open.first.may_wrap != offset.may_wrap ||
        access.operands[0] != group.base() || access.operands[1] != group.size() ||
        access.accessed_type() != group.type()) {
      return false;
    }
    const auto displacement =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(offset.constant) - open.first.constant);
    if (displacement <= -largest_extent || displacement >= largest_extent || displacement % group.bytes() != 0)
      return false;
    for (const AccessGroup::Member& member : group.members) {
      if (member.displacement == displacement || std::abs(member.displacement - displacement) >= largest_extent)
        return false;
    }
    // Lanes that store to one another's places must do so one instruction after another.
    if (access.op == Op::store && !has_room(group, displacement, access)) return false;
    group.members.push_back({&access, displacement});
    return true;
  }

  [[nodiscard]] bool has_room(const AccessGroup& group, std::int64_t displacement, const Node& access) const {
    std::int64_t record = largest_extent;
    for (const Term& term : linearise(program_, access).terms) {
      const Shape& shape = shapes_[term.index];
      const std::int64_t step = std::clamp<std::int64_t>(shape.stride.value_or(1), -largest_extent, largest_extent);
      if (!shape.is_uniform()) record = std::min(record, std::abs(term.scale * (step == 0 ? 1 : step)));
    }
    return std::ranges::all_of(
        group.members, [&](const auto& member) { return std::abs(member.displacement - displacement) < record; });
  }

  void add(const Node& access) {
    const LinearOffset offset = without_inner_constants(linearise(program_, access));
    const auto joined = std::ranges::find_if(open_, [&](const Open& open) { return join(open, access, offset); });
    const std::size_t group = joined != open_.end() ? joined->group : groups_.size();
    std::erase_if(
        open_, [&](const Open& open) { return open.group != group && conflict(groups_[open.group].model(), access); });
    if (group != groups_.size()) return;
    groups_.push_back({.members = {{&access, 0}}});
    if (open_.size() == most_open_groups) open_.erase(open_.begin());
    open_.push_back({group, offset});
  }

  // Only the first member's index is sure to be computed by the group's position.
  void finish(AccessGroup& group) const {
    const std::int64_t lowest = std::ranges::min(group.members, {}, &AccessGroup::Member::displacement).displacement;
    for (AccessGroup::Member& member : group.members) member.displacement -= lowest;
    group.offset = linearise(program_, group.model());
    group.offset.constant = static_cast<std::int64_t>(static_cast<std::uint64_t>(group.offset.constant) + lowest);
    group.position = (group.model().op == Op::load ? group.members.front() : group.members.back()).access;
  }

  const Program& program_;
  const Shapes& shapes_;
  std::vector<AccessGroup> groups_;
  std::vector<Open> open_;
  std::unordered_map<const Node*, std::size_t> positions_;
};

}  // namespace

LinearOffset linearise(const Program& program, const Node& access) {
  LinearOffset sum;
  add_terms(access.operands[2], 1, 0, sum);
  constexpr auto small = static_cast<std::int64_t>(scratch_size_limit);
  // The bounds of all but the large term.
  std::int64_t lowest = std::clamp(sum.constant, -2 * small, 2 * small);
  std::int64_t highest = lowest;
  Term* large = nullptr;
  for (Term& term : sum.terms) {
    if (term.index->max <= scratch_size_limit / std::abs(term.scale)) {
      (term.scale < 0 ? lowest : highest) += static_cast<std::int64_t>(term.index->max) * term.scale;
    } else {
      sum.may_cancel |= std::exchange(large, &term) != nullptr;
    }
  }
  sum.may_wrap = sum.may_cancel |= lowest < -small || highest > small;
  if (sum.may_cancel || large == nullptr || large->index->type != Type::i32) return sum;

  const std::int64_t nearest_to_wrap = ((std::int64_t{1} << 31) - wrap_margin) * std::abs(large->scale) + lowest;
  const bool is_outside_at_limit = std::cmp_greater_equal(nearest_to_wrap, most_bytes(program, access));
  // An unsigned index of 2^31 or more is then outside. It may count as signed if every negative one is outside too,
  // which moves its wrap away from zero.
  if (is_outside_at_limit && large->scale > 0 && highest < large->scale)
    sum.is_never_negative = std::exchange(large->is_unsigned, false) && lowest >= 0;
  sum.may_wrap = !is_outside_at_limit || large->is_unsigned;
  return sum;
}

std::int64_t AccessGroup::extent() const {
  return std::ranges::max(members, {}, &Member::displacement).displacement + bytes();
}

bool AccessGroup::is_always_inside() const {
  if (!size()->is_constant() || size()->immediate < static_cast<std::uint64_t>(bytes())) return false;
  return std::ranges::all_of(
      members, [&](const Member& member) { return member.access->operands[2]->max <= size()->immediate - bytes(); });
}

std::vector<AccessGroup> group_accesses(const Program& program, const Sequence& sequence, const Shapes& shapes) {
  return Grouper(program, shapes).run(sequence);
}

}  // namespace spry::compiler
