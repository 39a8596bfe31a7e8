// The loop that gives each of a workgroup's gangs its turn at a region.
//
// Where a gang may wait for another, it yields now and then, and the loop goes round until all have finished. The code
// is first written as if a yield went straight on; `connect_yields` then reroutes it, once all values are in SSA form.
#pragma once

#include "compiler/codegen/emitter.hpp"

namespace spry::compiler {

struct Yield {
  llvm::SwitchInst* dispatch;  // Sends a gang to where it stopped.
  llvm::ConstantInt* state;
  llvm::BranchInst* pause;
  BasicBlock* next_gang;
  llvm::AllocaInst* gang_index;
};

class GangLoop {
 public:
  /// Starts the loop, and sets the emitter's gang index and mask.
  GangLoop(Emitter& emitter, Value* count, bool yields);

  Yield emit_yield(bool at_once);
  void finish();

 private:
  Value* state_pointer() { return emitter_.scratch_at(states_, emitter_.gang_index, sizeof(std::uint32_t)); }

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  Value* count_;
  llvm::AllocaInst* index_;
  BasicBlock* head_;
  BasicBlock* next_gang_;
  BasicBlock* done_;
  // Only where gangs yield.
  llvm::SwitchInst* dispatch_ = nullptr;
  llvm::AllocaInst* unfinished_ = nullptr;
  llvm::AllocaInst* rounds_ = nullptr;
  std::uint64_t states_ = 0;  // In scratch memory, for each gang: zero at the start, else its yield's number.
};

void connect_yields(Emitter& emitter, const std::vector<Yield>& yields);

}  // namespace spry::compiler
