#include "compiler/codegen/gang_loop.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace spry::compiler {
namespace {

// A compare-and-swap loop needs up to a round for each lane; yielding sooner would make its attempts stale.
constexpr std::uint32_t rounds_between_yields = 128;
constexpr std::uint32_t finished = ~0U;

Value* first_mask(Emitter& emitter) {
  const std::uint32_t remainder = emitter.program.invocations % emitter.width;
  if (remainder == 0) return nullptr;
  llvm::IRBuilder<>& builder = emitter.builder;
  Value* left = builder.CreateSub(builder.getInt32(emitter.program.invocations),
                                  builder.CreateMul(emitter.gang_index, builder.getInt32(emitter.width)));
  return emitter.to_mask(
      builder.CreateICmpSLT(builder.CreateStepVector(emitter.vector_type(ir::Type::i32)), emitter.splat(left)));
}

/// Keeps a value in the gang's own memory, for the uses that a resumed gang reaches without passing it.
void keep_per_gang(Emitter& emitter, llvm::Instruction& value, const std::vector<llvm::Use*>& uses,
                   llvm::AllocaInst* gang_index) {
  llvm::IRBuilder<>& builder = emitter.builder;
  const std::uint64_t bytes = emitter.function->getParent()->getDataLayout().getTypeStoreSize(value.getType());
  const std::uint64_t offset = emitter.reserve_scratch(bytes * emitter.program.gang_count());
  const auto place = [&] {
    return emitter.scratch_at(offset, builder.CreateLoad(builder.getInt32Ty(), gang_index), bytes);
  };
  builder.SetInsertPoint(*value.getInsertionPointAfterDef());
  builder.CreateAlignedStore(&value, place(), llvm::Align(1));
  for (llvm::Use* use : uses) {
    auto* user = llvm::cast<llvm::Instruction>(use->getUser());
    auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    builder.SetInsertPoint(phi != nullptr ? phi->getIncomingBlock(*use)->getTerminator() : user);
    use->set(builder.CreateAlignedLoad(value.getType(), place(), llvm::Align(1)));
  }
}

}  // namespace

GangLoop::GangLoop(Emitter& emitter, Value* count, bool yields)
    : emitter_(emitter),
      builder_(emitter.builder),
      count_(count),
      index_(yields ? emitter.stack_memory(builder_.getInt32Ty()) : emitter.variable(builder_.getInt32Ty())),
      head_(emitter.new_block()),
      next_gang_(emitter.new_block()),
      done_(emitter.new_block()) {
  if (yields) {
    const std::uint64_t bytes = emitter.program.gang_count() * sizeof(std::uint32_t);
    states_ = emitter.reserve_scratch(bytes);
    builder_.CreateMemSet(emitter.scratch_at(states_), builder_.getInt8(0), bytes, llvm::Align(4));
    unfinished_ = emitter.stack_memory(builder_.getInt1Ty());
    rounds_ = emitter.stack_memory(builder_.getInt32Ty());
    builder_.CreateStore(builder_.getFalse(), unfinished_);
    builder_.CreateStore(builder_.getInt32(0), rounds_);
  }
  builder_.CreateStore(builder_.getInt32(0), index_);
  builder_.CreateCondBr(builder_.CreateIsNotNull(count), head_, done_);
  emitter.enter(head_);
  emitter.gang_index = builder_.CreateLoad(builder_.getInt32Ty(), index_);
  emitter.mask = first_mask(emitter);
  if (!yields) return;
  BasicBlock* start = emitter.new_block();
  dispatch_ = builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt32Ty(), state_pointer()), next_gang_);
  dispatch_->addCase(builder_.getInt32(0), start);
  emitter.enter(start);
}

Yield GangLoop::emit_yield(bool at_once) {
  BasicBlock* pause = emitter_.new_block();
  BasicBlock* resume = emitter_.new_block();
  BasicBlock* after = emitter_.new_block();
  Value* rounds = builder_.CreateAdd(builder_.CreateLoad(builder_.getInt32Ty(), rounds_), builder_.getInt32(1));
  builder_.CreateStore(rounds, rounds_);
  emitter_.branch_likely(builder_.CreateICmpULT(rounds, builder_.getInt32(at_once ? 1 : rounds_between_yields)), after,
                         pause);
  emitter_.enter(pause);
  Yield yield{.dispatch = dispatch_,
              .state = builder_.getInt32(emitter_.function->size()),
              .next_gang = next_gang_,
              .gang_index = index_};
  builder_.CreateStore(yield.state, state_pointer());
  builder_.CreateStore(builder_.getTrue(), unfinished_);
  builder_.CreateStore(builder_.getInt32(0), rounds_);
  yield.pause = builder_.CreateBr(resume);
  emitter_.enter(resume);
  builder_.CreateBr(after);
  emitter_.enter(after);
  return yield;
}

void GangLoop::finish() {
  if (dispatch_ != nullptr) builder_.CreateStore(builder_.getInt32(finished), state_pointer());
  builder_.CreateBr(next_gang_);
  emitter_.enter(next_gang_);
  Value* next = builder_.CreateAdd(emitter_.gang_index, builder_.getInt32(1), "", true, true);
  builder_.CreateStore(next, index_);
  BasicBlock* round_over = dispatch_ != nullptr ? emitter_.new_block() : done_;
  builder_.CreateCondBr(emitter_.program.gang_count() > 1 ? builder_.CreateICmpULT(next, count_) : builder_.getFalse(),
                        head_, round_over);
  if (dispatch_ != nullptr) {
    emitter_.enter(round_over);
    Value* again = builder_.CreateLoad(builder_.getInt1Ty(), unfinished_);
    builder_.CreateStore(builder_.getFalse(), unfinished_);
    builder_.CreateStore(builder_.getInt32(0), index_);
    builder_.CreateCondBr(again, head_, done_);
  }
  emitter_.enter(done_);
  emitter_.gang_index = nullptr;
  emitter_.mask = nullptr;
}

void connect_yields(Emitter& emitter, const std::vector<Yield>& yields) {
  if (yields.empty()) return;
  for (const Yield& yield : yields) {
    yield.dispatch->addCase(yield.state, yield.pause->getSuccessor(0));
    yield.pause->setSuccessor(0, yield.next_gang);
  }
  const llvm::DominatorTree dominators(*emitter.function);
  std::vector<std::pair<llvm::Instruction*, std::vector<llvm::Use*>>> broken;
  for (llvm::Instruction& value : llvm::instructions(*emitter.function)) {
    std::vector<llvm::Use*> uses;
    for (llvm::Use& use : value.uses()) {
      if (!dominators.dominates(&value, use)) uses.push_back(&use);
    }
    if (!uses.empty()) broken.emplace_back(&value, std::move(uses));
  }
  for (const auto& [value, uses] : broken) {
    // Regions do not nest, so the last one whose start dominates the value holds it.
    const auto owner = std::find_if(yields.rbegin(), yields.rend(), [&, defined = value](const Yield& yield) {
      return dominators.dominates(yield.dispatch->getParent(), defined->getParent());
    });
    keep_per_gang(emitter, *value, uses, owner->gang_index);
  }
}

}  // namespace spry::compiler
