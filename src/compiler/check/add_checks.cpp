// The scalars that one instruction moves are tested together, so a vector outside its buffer counts once.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "compiler/check/check.hpp"
#include "compiler/ir/expr.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler::check {
namespace {

using ir::Expr;
using ir::Node;
using ir::Nodes;
using ir::Op;
using ir::Type;

constexpr std::int64_t longest_run = 4096;

/// Bytes, counted from the offset of a group's first access.
struct Run {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// An offset's variable part, which may be null, and its constant.
std::pair<const Node*, std::uint64_t> split(const Node* offset) {
  if (offset->is_constant()) return {nullptr, offset->immediate};
  if (offset->op != Op::add || !offset->operands[1]->is_constant()) return {offset, 0};
  const auto [rest, constant] = split(offset->operands[0]);
  return {rest, constant + offset->operands[1]->immediate};
}

void add_run(std::vector<Run>& runs, Run run) {
  const auto touches = [&](const Run& other) { return other.start <= run.end && run.start <= other.end; };
  for (auto other = runs.begin(); (other = std::ranges::find_if(runs, touches)) != runs.end(); runs.erase(other))
    run = {std::min(run.start, other->start), std::max(run.end, other->end)};
  runs.push_back(run);
}

/// The loads whose value a compare-exchange expects. Any value will do as such a guess, so reading it is no race.
std::unordered_set<const Node*> find_guesses(const ir::Program& program) {
  link_jumps(program);
  std::vector<const Node*> pending;
  walk(program, [&](const Node* node) {
    if (node->op == Op::atomic && node->immediate == ir::Update::compare_exchange) pending.push_back(node->operands[4]);
  });
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->op == Op::bitcast) pending.push_back(node->operands[0]);
    if (const auto mark = request_of(*node); mark && mark->event == Event::read)
      pending.push_back(node->operands[first_operand]);
    if (node->op != Op::parameter) continue;
    const ir::Construct& loop = *node->target->construct;
    const std::size_t index = std::ranges::find(loop.parameters, node) - loop.parameters.begin();
    pending.push_back(node->target->operands[index]);
    for (const Node* repeat : loop.repeats) pending.push_back(repeat->operands[index]);
  }
  std::erase_if(seen, [](const Node* node) { return node->op != Op::load; });
  return seen;
}

class Checks : public Rewriter {
 public:
  explicit Checks(Lowered& lowered)
      : Rewriter(lowered.program), lowered_(lowered), notes_(*lowered.check_notes), guesses_(find_guesses(program_)) {
    group_accesses(program_.root->construct->body);
    ask(builder_.i64(0), 0);  // Having a question is what tells the device that the code is checked.
  }

 private:
  void group_accesses(const ir::Sequence& sequence) {
    std::vector<const Node*> firsts;
    for (const Node* node : sequence) {
      if (node->construct) {
        group_accesses(node->construct->body);
        group_accesses(node->construct->otherwise);
      }
      if (!is_access(node->op) || reach_of(lowered_, *node).note == nullptr) continue;
      if (!firsts.empty() && (firsts[0]->location != node->location || reach_of(lowered_, *node).note->is_scattered))
        firsts.clear();
      const auto distance_from = [&](const Node* first) {
        return static_cast<std::int64_t>(split(node->operands[2]).second - split(first->operands[2]).second);
      };
      const auto found = std::ranges::find_if(firsts, [&](const Node* first) {
        return first->op == node->op && first->operands[0] == node->operands[0] &&
               split(first->operands[2]).first == split(node->operands[2]).first &&
               distance_from(first) > -longest_run && distance_from(first) < longest_run;
      });
      const Node* first = found != firsts.end() ? *found : firsts.emplace_back(node);
      add_run(runs_[first], {distance_from(first), distance_from(first) + bytes_of(node->accessed_type())});
      const ir::Object* object = program_.object_at(node->operands[0]);
      if (node->op != Op::load) written_.push_back(object != nullptr ? node->operands[0] : nullptr);
      has_computed_bases_ |= object == nullptr;
    }
  }

  Expr expr(Node* node) { return {builder_, node}; }

  /// Builds `body` under a condition, unless that is known.
  template <class Body>
  void when(const Expr& condition, const Body& body) {
    if (!condition.node()->is_constant()) return builder_.when(condition, body);
    if (condition.node()->immediate != 0) body();
  }

  Node* rewrite_value(Node& node, Nodes operands) override {
    if (const auto request = request_of(node))
      return rewrite_request(node, *request, {operands.begin() + first_operand, operands.end()});
    if (!node.is_floating()) finish_clearing();
    if (const auto found = runs_.find(&node); found != runs_.end()) check_access(node, operands, found->second);
    if (node.op == Op::fence) note_fence(node);
    if (node.op != Op::barrier || node.location == 0) return Rewriter::rewrite_value(node, std::move(operands));
    emit(builder_, {Event::arrive, notes_.add_site(program_.locations[node.location])});
    builder_.emit(Op::barrier, Type::none, {});
    return emit(builder_, {Event::resume});
  }

  Node* rewrite_request(const Node& node, Request request, const Nodes& operands) {
    if (request.event != Event::clear) finish_clearing();
    switch (request.event) {
      case Event::read:
      case Event::undefined: return operands[0];
      case Event::is_unset: return ask_if_unset(request, operands);
      case Event::clear: clear(operands[0]); break;
      case Event::begin: begin(request, operands); break;
      case Event::use:
        when(expr(builder_.i32(first_origin)).apply(Op::ule, operands[0]), [&] { emit(builder_, request, operands); });
        break;
      case Event::guard:
        bad_indices_[request.site] = node.operands[first_operand];
        when(expr(operands[0]),
             [&] { emit(builder_, {Event::bad_index, request.site}, {operands.begin() + 1, operands.end()}); });
        break;
      default: emit(builder_, request, operands);
    }
    return nullptr;
  }

  // The start.

  void clear(Node* base) {
    const ir::Address shadow{base, program_.size_of(base), builder_.i64(0)};
    const bool is_shared = program_.object_at(base)->space == ir::Space::workgroup;
    const std::uint64_t cells = shadow.size->immediate / sizeof(Origin);
    const std::uint32_t step = is_shared ? program_.invocations : 1;
    const Expr own = !is_shared ? expr(builder_.i32(0))
                                : expr(program_.floating(Op::gang_index, Type::i32)) * program_.width +
                                      program_.floating(Op::lane_index, Type::i32);
    builder_.count_up(builder_.i32((cells + step - 1) / step), [&](Node* round) {
      builder_.store(builder_.element(shadow, expr(round) * step + own, sizeof(Origin)), builder_.i32(unset));
    });
    is_clearing_shared_ |= is_shared;
  }

  void finish_clearing() {
    if (std::exchange(is_clearing_shared_, false)) builder_.emit(Op::barrier, Type::none, {});
  }

  void begin(Request request, const Nodes& operands) {
    const bool is_one_gang = program_.gang_count() == 1;
    when(is_one_gang ? expr(builder_.boolean(true)) : equal(expr(program_.floating(Op::gang_index, Type::i32)), 0),
         [&] {
           emit(builder_, request, operands);
           for (std::size_t i = 0; i < program_.objects.size() && has_computed_bases_; ++i) {
             if (program_.objects[i].space == ir::Space::workgroup)
               emit(builder_, {Event::shared_object}, {program_.floating(Op::object_base, Type::i64, i)});
           }
         });
  }

  // Memory.

  /// What the host says of the buffer behind a base, when it is launched.
  Expr ask(Node* base, std::uint64_t question) {
    const ir::Object* object = program_.object_at(base);
    const std::uint32_t about = object != nullptr ? object->argument : question::computed_pointers;
    Node*& answers = answers_[about];
    if (answers == nullptr) {
      const bool writes = std::ranges::count(written_, object != nullptr ? base : nullptr) != 0;
      const auto index = static_cast<std::uint32_t>(lowered_.arguments.size());
      lowered_.arguments.push_back({.kind = Argument::Kind::checker, .set = writes ? 1U : 0U, .binding = about});
      answers = program_.size_of(program_.add_object({.space = ir::Space::argument, .argument = index}));
    }
    return !equal(expr(answers) & question, 0);
  }

  Node* ask_if_unset(Request request, const Nodes& operands) {
    Node* branch = builder_.open_branch(ask(operands[0], question::may_be_unset));
    builder_.leave(branch, {emit(builder_, request, operands)});
    builder_.open_otherwise();
    builder_.leave(branch, {builder_.i64(0)});
    const Nodes results = builder_.close();
    return results.empty() ? builder_.i64(0) : results[0];
  }

  /// An imported function's fence says too little of itself, so it counts as all that it might be.
  void note_fence(const Node& fence) {
    if (fence.location < notes_.orders_itself.size() && notes_.orders_itself[fence.location]) return;
    const bool is_wide = static_cast<ir::Fence>(fence.immediate) != ir::Fence::workgroup;
    emit(builder_, {Event::subgroup_barrier});
    emit(builder_, {Event::fence, 0, trait::acquire | trait::release | (is_wide ? trait::device : 0)});
  }

  [[nodiscard]] unsigned traits_of(const Node& access, const Reach& reach) const {
    unsigned traits = reach.note->traits;
    if (access.op != Op::store) traits |= trait::reads;
    if (access.op != Op::load) traits |= trait::writes;
    if (access.op == Op::atomic || guesses_.contains(&access)) traits |= trait::atomic;
    if (access.has(ir::flag::is_volatile) && !notes_.spells_out_order) traits |= trait::coherent;
    // Kernels have long used volatile flags between workgroups, which CUDA defines as relaxed atomics.
    if (access.has(ir::flag::is_volatile) && program_.is_kernel && reach.space != Space::shared)
      traits |= trait::atomic;
    if (reach.space == Space::shared) traits |= trait::shared;
    if (reach.space == Space::unknown) traits |= trait::any_space;
    return traits;
  }

  void check_access(const Node& access, const Nodes& operands, const std::vector<Run>& runs) {
    const Reach reach = reach_of(lowered_, access);
    Node* base = operands[0];
    Site& site = notes_.sites.all[reach.site];
    site.space = reach.space;
    const ir::Object* object = program_.object_at(base);
    if (object != nullptr && !object->name.empty() && (!reach.note->is_anchored || site.path.variable.empty()))
      site.path.variable = object->name;

    const Expr size = expr(operands[1]);
    const std::int64_t start = std::ranges::min(runs, {}, &Run::start).start;
    const std::int64_t bytes = std::ranges::max(runs, {}, &Run::end).end - start;
    const Expr lowest = expr(operands[2]) + start;
    const Expr inside = lowest.apply(Op::ult, size - size.apply(Op::umin, bytes - 1));
    const auto bad = bad_indices_.find(reach.site);
    const Expr is_unreported = !expr(bad != bad_indices_.end() ? mapped(bad->second) : builder_.boolean(false));
    when(is_unreported & !inside, [&] {
      // The base only tells what kind of pointer has no object, and a private one must not escape.
      const bool is_private = reach.space == Space::invocation && object != nullptr;
      emit(builder_, {Event::outside, reach.site, 0, static_cast<std::uint64_t>(bytes)},
           {is_private ? builder_.i64(~0U) : base, lowest, size});
    });

    if (reach.space == Space::invocation || reach.space == Space::constant) return;
    const unsigned traits = traits_of(access, reach);
    when(reach.space == Space::shared ? expr(builder_.boolean(true)) : ask(base, question::may_race), [&] {
      when(is_unreported & inside, [&] {
        for (const Run& run : runs) {
          emit(builder_, {Event::access, reach.site, traits, static_cast<std::uint64_t>(run.end - run.start)},
               {base, expr(operands[2]) + run.start});
        }
      });
    });
  }

  Lowered& lowered_;
  CheckNotes& notes_;
  const std::unordered_set<const Node*> guesses_;
  std::unordered_map<const Node*, std::vector<Run>> runs_;  // By the first access of a group.
  std::unordered_map<std::uint32_t, Node*> bad_indices_;    // By site.
  std::unordered_map<std::uint32_t, Node*> answers_;        // By the argument that they are about.
  std::vector<const Node*> written_;                        // Bases; null for a computed one.
  bool has_computed_bases_ = false;
  bool is_clearing_shared_ = false;
};

}  // namespace

void add_checks(Lowered& lowered) {
  Checks(lowered).run();
  const CheckNotes& notes = *lowered.check_notes;
  ir::Object& table = lowered.program.objects[notes.table->immediate];
  table.bytes = notes.sites.serialise();
  table.size = table.bytes.size();
}

}  // namespace spry::compiler::check
