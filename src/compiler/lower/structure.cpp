#include "compiler/lower/structure.hpp"

#include <algorithm>

#include "compiler/lower/reducible.hpp"
#include "spirv/kernels.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using spirv::Id;
using spirv::Instruction;

constexpr std::size_t none = ~std::size_t{0};

struct Edges {
  std::span<const Instruction> instructions;
  std::vector<Id> declared;  // The merge block, then any continue target.
  std::vector<Id> branches;
  bool visited = false;
};

std::vector<Id> branch_targets(const spirv::Module& module, const Instruction& terminator) {
  if (terminator.opcode == spv::OpBranch) return {terminator.operand(0)};
  if (terminator.opcode == spv::OpBranchConditional) return {terminator.operand(1), terminator.operand(2)};
  if (terminator.opcode != spv::OpSwitch) return {};
  std::vector<Id> targets;
  for (const SwitchCase& each : switch_cases(module, terminator)) targets.push_back(each.target);
  targets.push_back(terminator.operand(1));
  return targets;
}

class Planner {
 public:
  Planner(const spirv::Module& module, std::span<const Instruction> function) {
    order_blocks(split_blocks(module, function));
    if (module.declares(spv::CapabilityKernel)) add_dispatchers();
  }

  Plan run() {
    find_predecessors();
    find_dominators();
    find_undeclared_loop_exits();
    for (std::size_t i = 1; i < size(); ++i) {
      if (owner_[i] == none && predecessors_[i].size() == 1) continue;
      plan_.blocks[i].is_follower = true;
      PlannedBlock& owner = plan_.blocks[owner_[i] != none ? owner_[i] : dominator_[i]];
      (exits_owner_[i] && owner.is_loop_header ? owner.after_loop : owner.followers).push_back(i);
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] std::size_t size() const { return plan_.blocks.size(); }
  const Edges& edges_of(std::size_t block) { return edges_[plan_.blocks[block].label]; }

  Id split_blocks(const spirv::Module& module, std::span<const Instruction> function) {
    const bool is_kernel = module.declares(spv::CapabilityKernel);
    Id entry = 0;
    const Instruction* label = nullptr;
    for (const Instruction& instruction : function) {
      // In a kernel they only carry hints, and need not nest.
      if ((instruction.opcode == spv::OpSelectionMerge || instruction.opcode == spv::OpLoopMerge) && !is_kernel) {
        const auto declared = instruction.operands.first(instruction.opcode == spv::OpLoopMerge ? 2 : 1);
        edges_[label->result].declared.assign(declared.begin(), declared.end());
      }
      if (instruction.opcode != spv::OpLabel && instruction.opcode != spv::OpFunctionEnd) continue;
      if (label != nullptr) {
        const Instruction* last = &instruction - 1;
        while (last->opcode == spv::OpLine || last->opcode == spv::OpNoLine) --last;
        edges_[label->result].instructions = {label + 1, last + 1};
        edges_[label->result].branches = branch_targets(module, *last);
      }
      label = &instruction;
      if (entry == 0) entry = instruction.result;
    }
    if (entry == 0)
      bad_program("the function \"{}\" has no body; link the module that defines it",
                  spirv::source_name(module, function[0].result));
    return entry;
  }

  // Declared targets are entered first, which puts them after the rest of their construct.
  void order_blocks(Id entry) {
    std::vector<std::pair<Id, std::size_t>> stack{{entry, 0}};
    edges_[entry].visited = true;
    while (!stack.empty()) {
      const Id label = stack.back().first;
      const Edges& edges = edges_[label];
      const std::size_t next = stack.back().second++;
      if (next == edges.declared.size() + edges.branches.size()) {
        plan_.blocks.push_back({.label = label, .instructions = edges.instructions});
        if (edges.instructions.empty()) plan_.blocks.back().entries = edges.branches;
        stack.pop_back();
        continue;
      }
      const Id target =
          next < edges.declared.size() ? edges.declared[next] : edges.branches.rbegin()[next - edges.declared.size()];
      if (!std::exchange(edges_.at(target).visited, true)) stack.emplace_back(target, 0);
    }
    std::ranges::reverse(plan_.blocks);
    for (std::size_t i = 0; i < size(); ++i) plan_.index_of[plan_.blocks[i].label] = i;
  }

  void add_dispatchers() {
    Graph graph(size());
    std::vector<Id> labels;
    for (std::size_t i = 0; i < size(); ++i) {
      labels.push_back(plan_.blocks[i].label);
      for (const Id label : edges_of(i).branches) graph[i].push_back(plan_.index_of[label]);
    }
    make_reducible(graph);
    if (graph.size() == size()) return;
    for (Id label = ~Id{0}; labels.size() < graph.size(); --label) labels.push_back(label);  // Above any real id.
    edges_ = [&] {
      std::unordered_map<Id, Edges> bent;
      for (std::size_t i = 0; i < graph.size(); ++i) {
        Edges& edges = bent[labels[i]] = {.instructions = edges_[labels[i]].instructions};
        for (const std::size_t target : graph[i]) edges.branches.push_back(labels[target]);
        for (const Id entry : i < size() ? std::vector<Id>() : edges.branches) plan_.dispatcher_of[entry] = labels[i];
      }
      return bent;
    }();
    plan_.blocks.clear();
    order_blocks(labels[0]);
  }

  void find_predecessors() {
    predecessors_.resize(size());
    latches_.resize(size());
    owner_.assign(size(), none);
    exits_owner_.resize(size());
    for (std::size_t i = 0; i < size(); ++i) {
      for (const Id label : edges_of(i).branches) {
        const std::size_t target = plan_.index_of[label];
        (target > i ? predecessors_ : latches_)[target].push_back(i);
        if (target <= i) plan_.blocks[target].is_loop_header = true;
      }
      for (const Id label : edges_of(i).declared) {
        if (const std::size_t target = plan_.index_of[label]; target > i)
          adopt(i, target, label == edges_of(i).declared[0]);
      }
    }
  }

  /// Makes a block follow `owner`, as if there were a branch between them.
  void adopt(std::size_t owner, std::size_t block, bool exits) {
    predecessors_[block].push_back(owner);
    if (owner > owner_[block]) return;
    owner_[block] = owner;
    exits_owner_[block] = exits;
  }

  [[nodiscard]] std::size_t common_dominator(std::size_t a, std::size_t b) const {
    while (a != b) {
      if (a < b) std::swap(a, b);
      a = dominator_[a];
    }
    return a;
  }

  void find_dominators() {
    dominator_.assign(size(), 0);
    for (std::size_t i = 1; i < size(); ++i) {
      std::size_t dominator = predecessors_[i].back();
      for (const std::size_t other : predecessors_[i]) dominator = common_dominator(dominator, other);
      plan_.blocks[i].dominator = dominator_[i] = dominator;
      if (owner_[i] != none && dominator < owner_[i]) owner_[i] = dominator;
    }
    for (std::size_t header = 0; header < size(); ++header) {
      for (const std::size_t latch : latches_[header]) {
        if (common_dominator(header, latch) != header) unsupported("irreducible control flow is not supported");
      }
    }
  }

  // Outer loops come first, so that a block which is outside several follows the outermost.
  void find_undeclared_loop_exits() {
    std::vector<std::vector<std::size_t>> dominated(size());
    for (std::size_t i = 1; i < size(); ++i) dominated[dominator_[i]].push_back(i);
    std::vector<std::size_t> loop_of(size(), none);
    for (std::size_t header = 0; header < size(); ++header) {
      if (!plan_.blocks[header].is_loop_header || edges_of(header).declared.size() == 2) continue;
      for (const std::size_t member : loop_members(header, loop_of)) {
        for (const std::size_t block : dominated[member]) {
          if (loop_of[block] != header) adopt(header, block, true);
        }
      }
    }
  }

  std::vector<std::size_t> loop_members(std::size_t header, std::vector<std::size_t>& loop_of) const {
    std::vector<std::size_t> members{header};
    loop_of[header] = header;
    for (std::size_t next = 0; next < members.size(); ++next) {
      const auto include = [&](const std::vector<std::size_t>& blocks) {
        for (const std::size_t block : blocks) {
          if (std::exchange(loop_of[block], header) != header) members.push_back(block);
        }
      };
      include(latches_[members[next]]);
      if (next != 0) include(predecessors_[members[next]]);
    }
    return members;
  }

  std::unordered_map<Id, Edges> edges_;
  Plan plan_;
  // By block.
  std::vector<std::vector<std::size_t>> predecessors_;  // Through forward edges.
  std::vector<std::vector<std::size_t>> latches_;
  std::vector<std::size_t> dominator_;
  std::vector<std::size_t> owner_;  // The header that it must follow, if any.
  std::vector<bool> exits_owner_;   // Whether it lies outside the loop that its owner starts.
};

}  // namespace

std::vector<SwitchCase> switch_cases(const spirv::Module& module, const Instruction& instruction) {
  const bool wide = module.definition(module.definition(instruction.operand(0)).type).operand(0) > 32;
  const std::size_t words = wide ? 2 : 1;
  std::vector<SwitchCase> cases;
  std::unordered_map<Id, std::size_t> case_of;
  for (std::size_t i = 2; i < instruction.operands.size(); i += words + 1) {
    const Id target = instruction.operand(i + words);
    if (target == instruction.operand(1)) continue;
    if (case_of.emplace(target, cases.size()).second) cases.push_back({.target = target});
    cases[case_of[target]].literals.push_back(instruction.operand(i) |
                                              (wide ? std::uint64_t{instruction.operand(i + 1)} << 32 : 0));
  }
  return cases;
}

Plan plan_structure(const spirv::Module& module, std::span<const Instruction> function) {
  return Planner(module, function).run();
}

}  // namespace spry::compiler
