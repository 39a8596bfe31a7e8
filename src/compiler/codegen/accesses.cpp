#include "compiler/codegen/accesses.hpp"

#include <algorithm>
#include <unordered_map>

namespace spry::compiler {
namespace {

using namespace ir;

constexpr std::int64_t largest_scale = std::int64_t{1} << 30;
// A group's loads are all held in registers at once, so it is kept to about one record.
constexpr std::int64_t largest_extent = 64;
constexpr std::size_t most_open_groups = 16;

void add_terms(const Node* node, std::int64_t scale, int depth, bool may_flip, const Shapes& shapes,
               LinearOffset& sum) {
  const Node* last = node->operands.empty() ? nullptr : node->operands.back();
  if (node->is_constant()) {
    sum.constant = static_cast<std::int64_t>(sum.constant + node->immediate * scale);
  } else if ((node->op == Op::add || node->op == Op::sub) && depth < 8) {
    add_terms(node->operands[0], scale, depth + 1, may_flip, shapes, sum);
    add_terms(last, node->op == Op::add ? scale : -scale, depth + 1, may_flip, shapes, sum);
  } else if (node->op == Op::mul && last->is_constant() &&
             last->immediate - 1 < static_cast<std::uint64_t>(largest_scale / std::abs(scale))) {
    add_terms(node->operands[0], scale * last->signed_value(), depth + 1, may_flip, shapes, sum);
  } else {
    // An unsigned index of 2^31 or more, times four, is outside every range whichever way it is extended.
    const bool extends =
        node->op == Op::sext || (node->op == Op::zext && scale >= 4 && may_flip && !shapes[node].is_uniform());
    sum.terms.push_back({extends && last->type == Type::i32 ? last : node, scale});
  }
}

/// Moves the constants out of the indices, so that `v[i]` and `v[i + 1]` have the same terms.
LinearOffset without_inner_constants(LinearOffset offset) {
  for (Term& term : offset.terms) {
    const Node* index = term.index;
    if (index->op != Op::add || index->type != Type::i32 || !index->operands[1]->is_constant()) continue;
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
    std::vector<Term> terms;
    std::int64_t first;  // The first member's constant.
  };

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
    if (access.op != model.op || access.op == Op::atomic || access.flags != model.flags || open.terms != offset.terms ||
        access.operands[0] != group.base() || access.operands[1] != group.size() ||
        access.accessed_type() != group.type()) {
      return false;
    }
    const auto displacement = static_cast<std::int64_t>(static_cast<std::uint64_t>(offset.constant) - open.first);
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
    for (const Term& term : linearise(access.operands[2], shapes_).terms) {
      const Shape& shape = shapes_[term.index];
      const std::int64_t step = std::clamp<std::int64_t>(shape.stride.value_or(1), -largest_extent, largest_extent);
      if (!shape.is_uniform()) record = std::min(record, std::abs(term.scale * (step == 0 ? 1 : step)));
    }
    return std::ranges::all_of(
        group.members, [&](const auto& member) { return std::abs(member.displacement - displacement) < record; });
  }

  void add(const Node& access) {
    const LinearOffset offset = without_inner_constants(linearise(access.operands[2], shapes_));
    const auto joined = std::ranges::find_if(open_, [&](const Open& open) { return join(open, access, offset); });
    const std::size_t group = joined != open_.end() ? joined->group : groups_.size();
    std::erase_if(
        open_, [&](const Open& open) { return open.group != group && conflict(groups_[open.group].model(), access); });
    if (group != groups_.size()) return;
    groups_.push_back({.members = {{&access, 0}}});
    if (open_.size() == most_open_groups) open_.erase(open_.begin());
    open_.push_back({group, offset.terms, offset.constant});
  }

  // Only the first member's index is sure to be computed by the group's position.
  void finish(AccessGroup& group) const {
    const std::int64_t lowest = std::ranges::min(group.members, {}, &AccessGroup::Member::displacement).displacement;
    for (AccessGroup::Member& member : group.members) member.displacement -= lowest;
    group.offset = linearise(group.model().operands[2], shapes_);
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

LinearOffset linearise(const Node* offset, const Shapes& shapes) {
  LinearOffset sum;
  add_terms(offset, 1, 0, true, shapes, sum);
  // A kernel's 64-bit difference can bring a large unsigned index back inside.
  const bool subtracts = std::ranges::any_of(
      sum.terms, [](const Term& term) { return term.scale < 0 && term.index->op != Op::object_base; });
  if (subtracts || sum.constant < -largest_scale) add_terms(offset, 1, 0, false, shapes, sum = {});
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
