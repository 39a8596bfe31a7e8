// An access is tested against the object that its pointer seems to come from, which is a guess for a pointer that was
// outside its object when it was passed or stored. A flat access that fails the test asks the host where it really is.
//
// With flat addresses it also traps if it is nowhere, so it must be made only by the invocations that the program says.
// A load that is lifted out of loops therefore does not trap. It leaves behind a probe, a trapping load whose value is
// unused, which is lifted only out of the loops that are certain to reach it.
#include <algorithm>
#include <unordered_map>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

/// Whether an access is to the program's own data, rather than to its constants, its arguments or the host's tables.
bool is_to_data(const Program& program, const Node& node) {
  if (!is_access(node.op) || node.has(flag::no_effect)) return false;
  const Object* object = program.object_at(node.operands[0]);
  if (object == nullptr) return true;
  return object->addressable && object->space != Space::constant &&
         (object->space != Space::argument || object->size == 0);
}

class Traps : public Rewriter {
 public:
  explicit Traps(Program& program) : Rewriter(program) { survey(*program.root, 0, 0); }

  void place_probes(Sequence& sequence) {
    Sequence output;
    for (Node* node : sequence) {
      if (node->construct) {
        std::ranges::copy(probes_[node], std::back_inserter(output));
        place_probes(node->construct->body);
        place_probes(node->construct->otherwise);
      }
      output.push_back(node);
    }
    sequence = std::move(output);
  }

 private:
  /// Counts for each load the innermost loops that reach it whenever they are entered. Gives the depth of the outermost
  /// construct that a jump inside this one names.
  std::size_t survey(const Node& construct, std::size_t depth, std::size_t certain_loops) {
    depths_[&construct] = depth;
    if (construct.op == Op::branch) certain_loops = 0;
    if (construct.op == Op::loop && !construct.construct->repeats.empty()) ++certain_loops;
    std::size_t outermost = depth;
    for (const Sequence* sequence : {&construct.construct->body, &construct.construct->otherwise}) {
      for (const Node* node : *sequence) {
        if (node->op == Op::load) certain_loops_[node] = certain_loops;
        if (node->is_jump()) outermost = std::min(outermost, depths_.at(node->target));
        if (!node->construct) continue;
        const std::size_t reach = survey(*node, depth + 1, certain_loops);
        if (reach <= depth) certain_loops = 0;
        outermost = std::min(outermost, reach);
      }
    }
    return outermost;
  }

  void rewrite_loop(Node& loop) override {
    open_loop(loop);
    const bool stays_a_loop = mapped(&loop)->op == Op::loop;
    if (stays_a_loop) loops_.push_back(mapped(&loop));
    rewrite(loop.construct->body);
    if (stays_a_loop) loops_.pop_back();
    close(loop);
  }

  Node* rewrite_value(Node& node, Nodes operands) override {
    if (!is_to_data(program_, node)) return Rewriter::rewrite_value(node, std::move(operands));
    const auto emit = [&](Flags flags) { return builder_.emit(node.op, node.type, operands, node.immediate, flags); };
    const Flags trapping = node.flags | flag::flat | flag::traps;
    const std::size_t invariant_loops = loops_.size() - std::ranges::max(operands, {}, &Node::loop_depth)->loop_depth;
    if (!is_movable(program_, node) || invariant_loops == 0 || invariant_loops > loops_.size()) return emit(trapping);

    if (const std::size_t lifted = std::min(invariant_loops, certain_loops_.at(&node)); lifted == 0) {
      emit(trapping);
    } else {
      Node* probe = probes_[loops_[loops_.size() - lifted]].emplace_back(program_.make(Op::load, node.type, operands));
      probe->flags = trapping;
      probe->location = node.location;
    }
    return emit(node.flags | flag::flat);
  }

  std::unordered_map<const Node*, std::size_t> depths_;
  std::unordered_map<const Node*, std::size_t> certain_loops_;
  Nodes loops_;                                    // The new ones that are open.
  std::unordered_map<const Node*, Nodes> probes_;  // By the new loop that they precede.
};

}  // namespace

void mark_flat_accesses(Program& program) {
  if (!program.flat_addresses) {
    walk(program, [&](Node* node) {
      if (is_to_data(program, *node) && program.object_at(node->operands[0]) == nullptr) node->flags |= flag::flat;
    });
    return;
  }
  link_jumps(program);
  Traps traps(program);
  traps.run();
  traps.place_probes(program.root->construct->body);
}

}  // namespace spry::compiler
