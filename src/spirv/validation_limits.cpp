// The validator climbs a function's dominator tree from each block, again for each construct around that block, and
// follows every call from each function and entry. These are counted for the whole module, so that many large functions
// are no way around the limits.
#include "spirv/validation_limits.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace spry::spirv {
namespace {

constexpr std::uint64_t most_blocks = 1 << 15;
constexpr std::uint64_t deepest_nesting = 600;
constexpr std::uint64_t longest_chain = 1 << 12;
constexpr std::uint64_t more_calls_per_word = 4;

struct Function {
  std::uint64_t blocks = 0;
  std::vector<Function*> callees;
  std::uint64_t last_walk = 0;
};

struct CallGraph {
  std::unordered_map<Id, Function> functions;
  std::vector<Function*> starts;  // Every function, and again for each entry.
};

CallGraph call_graph(const Module& module) {
  CallGraph graph;
  std::unordered_map<Id, const Function*> last_caller;
  Function* current = nullptr;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpFunction) {
      current = graph.starts.emplace_back(&graph.functions[instruction.result]);
    } else if (instruction.opcode == spv::OpEntryPoint && instruction.operands.size() > 1) {
      graph.starts.push_back(&graph.functions[instruction.operand(1)]);
    } else if (current != nullptr && instruction.opcode == spv::OpLabel) {
      ++current->blocks;
    } else if (current != nullptr && instruction.opcode == spv::OpFunctionCall && !instruction.operands.empty()) {
      const Id callee = instruction.operand(0);
      if (std::exchange(last_caller[callee], current) != current) current->callees.push_back(&graph.functions[callee]);
    }
  }
  return graph;
}

void require_few_blocks(const Module& module, const CallGraph& graph) {
  std::uint64_t squares = 0;
  std::uint64_t largest = 0;
  for (const auto& [id, function] : graph.functions) {
    squares += function.blocks * function.blocks;
    largest = std::max(largest, function.blocks);
  }
  if (squares <= most_blocks * most_blocks) return;
  bad_request(
      "{}: its functions are too long to validate: the longest has {} blocks, and the limit is one of {}, or four of "
      "half that, and so on; split them into shorter ones",
      module.name(), largest, most_blocks);
}

/// A block's depth in the dominator tree is estimated from the blocks' order.
void require_shallow_nesting(const Module& module) {
  struct Place {
    std::uint64_t depth = 0;
    std::uint64_t nesting = 0;
  };
  constexpr std::uint64_t allowed = 2 * deepest_nesting * deepest_nesting * (deepest_nesting + 5) / 3;
  std::unordered_map<Id, Place> header_of_merge;
  Place place;
  std::uint64_t steps = 0;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpFunction) place = {};
    const bool opens = instruction.opcode == spv::OpSelectionMerge || instruction.opcode == spv::OpLoopMerge;
    if (opens && !instruction.operands.empty()) {
      header_of_merge[instruction.operand(0)] = place;
      ++place.nesting;
    }
    if (instruction.opcode != spv::OpLabel) continue;
    if (const auto header = header_of_merge.find(instruction.result); header != header_of_merge.end()) {
      place = header->second;
    }
    ++place.depth;
    steps += place.depth * place.nesting;
  }
  if (steps <= allowed) return;
  bad_request("{}: its control flow is too deep to validate: the limit is that of {} ifs, each inside the last",
              module.name(), deepest_nesting);
}

void require_short_chains(const Module& module, CallGraph& graph) {
  const std::uint64_t allowed = longest_chain * longest_chain / 2 + more_calls_per_word * module.words().size();
  std::uint64_t followed = 0;
  std::uint64_t walk = 0;
  for (Function* start : graph.starts) {
    ++walk;
    for (std::vector<Function*> pending{start}; !pending.empty();) {
      Function* function = pending.back();
      pending.pop_back();
      if (std::exchange(function->last_walk, walk) == walk) continue;
      followed += function->callees.size();
      for (Function* callee : function->callees) pending.push_back(callee);
    }
    if (followed <= allowed) continue;
    bad_request("{}: its functions reach too many others to validate: the limit is that of a chain of calls {} deep",
                module.name(), longest_chain);
  }
}

}  // namespace

void require_quick_to_validate(const Module& module) {
  CallGraph graph = call_graph(module);
  require_few_blocks(module, graph);
  require_shallow_nesting(module);
  require_short_chains(module, graph);
}

}  // namespace spry::spirv
