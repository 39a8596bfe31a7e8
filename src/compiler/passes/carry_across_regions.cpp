// A value that a later region needs is computed again where that is cheap, and otherwise kept in a slot: once for the
// workgroup, once for each gang or once for each lane, as its shape allows.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/shapes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

// The most operations that are done again for one value; a vector one counts as several.
constexpr int recompute_limit = 16;
constexpr int vector_cost = 4;

class Carrier {
 public:
  explicit Carrier(Program& program) : program_(program), shapes_(program), home_(program.node_count()) {}

  void run() {
    link_jumps(program_);
    find_regions(*program_.root);
    for (const Node* loop : loops_) share_parameter_slots(*loop);
    fix_uses(program_.root->construct->body);
    for (Region& region : regions_) finish(region);
  }

 private:
  struct Region {
    Node* gangs = nullptr;
    Sequence* parent = nullptr;
    Sequence prologue;
    Sequence epilogue;
    Sequence after;  // Loads of the values that are the same across the workgroup.
    std::unordered_map<const Node*, Node*> imported;
  };

  /// The parameters and results that `form_regions` moved to slots are in no sequence.
  [[nodiscard]] bool lives_in_slot(const Node* value) const {
    return value->op == Op::slot_load && !placed_.contains(value);
  }

  void find_regions(Node& construct) {
    if (construct.op == Op::loop) loops_.push_back(&construct);
    for (Sequence* sequence : {&construct.construct->body, &construct.construct->otherwise}) {
      for (Node* node : *sequence) {
        if (node->op == Op::slot_load) placed_.insert(node);
        if (node->op == Op::gangs) {
          note_region(regions_.emplace_back(Region{.gangs = node, .parent = sequence}));
        } else if (node->construct) {
          find_regions(*node);
        }
      }
    }
  }

  void note_region(Region& region) {
    home_[region.gangs->id] = &region;
    walk(region.gangs->construct->body, [&](const Node* node) {
      home_[node->id] = &region;
      if (node->op == Op::slot_load) placed_.insert(node);
      for (const Node* operand : node->operands) {
        if (lives_in_slot(operand)) last_reader_[operand->immediate] = region.gangs->id;
      }
      if (!node->construct) return;
      for (const Node* value : node->construct->parameters) home_[value->id] = &region;
      for (const Node* value : node->construct->results) home_[value->id] = &region;
    });
  }

  /// A loop's next value goes straight to the parameter's slot where nothing later reads the parameter.
  void share_parameter_slots(const Node& loop) {
    const Sequence& body = loop.construct->body;
    const auto last =
        std::find_if(body.rbegin(), body.rend(), [](const Node* node) { return node->construct != nullptr; });
    if (last == body.rend() || (*last)->op != Op::gangs || loop.construct->repeats != Nodes{body.back()}) return;
    std::erase_if((*last)->construct->body, [&](const Node* node) {
      if (node->op != Op::slot_store || node->operands[0]->is_floating()) return false;
      Node* value = node->operands[0];
      Region* home = home_[value->id];
      const Shape& kept = program_.slots[node->immediate].shape;
      if (home == nullptr || home->gangs == *last || home->parent != &body || slots_.contains(value)) return false;
      if (shapes_[value].level != kept.level || last_reader_[node->immediate] > home->gangs->id) return false;
      if (!kept.is_varying() && shapes_[value] != kept) return false;
      keep_in(node->immediate, value);
      return true;
    });
  }

  void keep_in(std::size_t slot, Node* value) {
    slots_[value] = slot;
    home_[value->id]->epilogue.push_back(program_.make(Op::slot_store, Type::none, {value}, slot));
  }

  Node* load_of(Node* value) {
    if (!lives_in_slot(value) && !slots_.contains(value)) {
      program_.slots.push_back({value->type, shapes_[value]});
      keep_in(program_.slots.size() - 1, value);
    }
    Node* load = program_.make(Op::slot_load, value->type, {}, lives_in_slot(value) ? value->immediate : slots_[value]);
    load->max = value->max;
    load->zeros = value->zeros;
    return load;
  }

  [[nodiscard]] bool is_per_group(const Node* value) const {
    return !lives_in_slot(value) &&
           (value->is_floating() || home_[value->id] == nullptr || shapes_[value].level == Level::group);
  }

  // A copy must give the very same bits, which fast math does not promise.
  bool can_recompute(const Node* value, int& budget) const {
    if (is_per_group(value)) return true;
    const bool divides =
        (value->op >= Op::udiv && value->op <= Op::srem) || value->op == Op::fdiv || value->op == Op::sqrt;
    budget -= !shapes_[value].is_varying() ? 1 : divides ? recompute_limit + 1 : vector_cost;
    return is_pure(value->op) && !value->has(flag::fast) && budget >= 0 &&
           std::ranges::all_of(value->operands, [&](const Node* operand) { return can_recompute(operand, budget); });
  }

  /// A value as `user` can see it. A null user stands for the code between regions.
  Node* bring(Node* value, Region* user) {
    if (value->is_floating()) return value;
    Region* home = home_[value->id];
    if (!lives_in_slot(value) && (home == nullptr || home == user)) return value;
    Region& holder = is_per_group(value) ? *home : *user;
    if (const auto found = holder.imported.find(value); found != holder.imported.end()) return found->second;
    if (is_per_group(value)) return holder.imported[value] = home->after.emplace_back(load_of(value));

    int budget = recompute_limit;
    if (!can_recompute(value, budget)) return holder.imported[value] = user->prologue.emplace_back(load_of(value));
    Nodes operands;
    for (Node* operand : value->operands) operands.push_back(bring(operand, user));
    Node* copy = program_.make(value->op, value->type, std::move(operands), value->immediate);
    copy->flags = value->flags;
    return holder.imported[value] = user->prologue.emplace_back(copy);
  }

  // Operands are replaced only at the end, so that recomputing always reads the original graph.
  void fix_uses(const Sequence& body) {
    std::vector<std::pair<Node**, Node*>> changes;
    walk(body, [&](Node* node) {
      for (Node*& operand : node->operands) {
        Node* visible = bring(operand, node->op == Op::gangs ? nullptr : home_[node->id]);
        if (visible != operand) changes.emplace_back(&operand, visible);
      }
    });
    for (const auto& [operand, visible] : changes) *operand = visible;
  }

  static void finish(Region& region) {
    Sequence& body = region.gangs->construct->body;
    body.insert(body.end() - 1, region.epilogue.begin(), region.epilogue.end());
    body.insert(body.begin(), region.prologue.begin(), region.prologue.end());
    const auto next = std::ranges::find(*region.parent, region.gangs) + 1;
    region.parent->insert(next, region.after.begin(), region.after.end());
  }

  Program& program_;
  Shapes shapes_;
  std::deque<Region> regions_;
  std::vector<Region*> home_;  // By node; null between regions.
  std::unordered_set<const Node*> placed_;
  std::vector<const Node*> loops_;
  std::unordered_map<const Node*, std::size_t> slots_;
  std::unordered_map<std::size_t, std::uint32_t> last_reader_;  // By slot: a region's id, which rises in program order.
};

}  // namespace

void carry_across_regions(Program& program) { Carrier(program).run(); }

}  // namespace spry::compiler
