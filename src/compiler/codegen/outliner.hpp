// Moves stretches of a very long sequence into functions of their own. LLVM's register allocator and some of its other
// passes take time that grows with the square of a function's size, and this keeps the whole about linear.
#pragma once

#include <unordered_map>

#include "compiler/codegen/emitter.hpp"

namespace spry::compiler {

class Outliner {
 public:
  explicit Outliner(Emitter& emitter) : emitter_(emitter) {}

  /// Calls `emit` for each node in order, and notes the stretches.
  void emit_sequence(const ir::Sequence& sequence, llvm::function_ref<void(const Node&)> emit);
  /// Makes the functions, once the kernel is complete and in SSA form.
  void finish();

 private:
  std::size_t weight_of(const ir::Sequence& sequence);
  std::size_t weight_of(const Node& node);
  BasicBlock* start_block();

  Emitter& emitter_;
  std::unordered_map<const Node*, std::size_t> construct_weights_;
  std::vector<std::vector<BasicBlock*>> stretches_;
};

}  // namespace spry::compiler
