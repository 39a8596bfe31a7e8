#include "compiler/codegen/outliner.hpp"

#include <llvm/Transforms/Utils/CodeExtractor.h>

namespace spry::compiler {
namespace {

// In about the time that one pure operation takes to compile. A call costs nothing beside a stretch this long.
constexpr std::size_t stretch_weight = 600;
constexpr std::size_t heaviest_whole_sequence = 2400;
constexpr std::size_t access_weight = 12;
constexpr std::size_t construct_weight = 8;

}  // namespace

std::size_t Outliner::weight_of(const ir::Sequence& sequence) {
  std::size_t weight = 0;
  for (const Node* node : sequence) weight += weight_of(*node);
  return weight;
}

std::size_t Outliner::weight_of(const Node& node) {
  if (!node.construct) return ir::is_access(node.op) ? access_weight : 1;
  if (const auto found = construct_weights_.find(&node); found != construct_weights_.end()) return found->second;
  const std::size_t weight = construct_weight + weight_of(node.construct->body) + weight_of(node.construct->otherwise);
  return construct_weights_[&node] = weight;
}

BasicBlock* Outliner::start_block() {
  BasicBlock* block = emitter_.new_block();
  emitter_.builder.CreateBr(block);
  emitter_.enter(block);
  return block;
}

void Outliner::emit_sequence(const ir::Sequence& sequence, llvm::function_ref<void(const Node&)> emit) {
  const bool is_long = weight_of(sequence) > heaviest_whole_sequence;
  BasicBlock* first = nullptr;
  std::size_t weight = 0;
  for (const Node* node : sequence) {
    // A long construct has stretches of its own.
    const bool joins = is_long && node != sequence.back() && weight_of(*node) <= heaviest_whole_sequence;
    if (first != nullptr && (!joins || weight >= stretch_weight)) {
      const BasicBlock* after = start_block();
      if (weight >= stretch_weight / 2) stretches_.emplace_back();
      for (; weight >= stretch_weight / 2 && first != after; first = first->getNextNode())
        stretches_.back().push_back(first);
      first = nullptr;
      weight = 0;
    }
    if (joins && first == nullptr) first = start_block();
    if (joins) weight += weight_of(*node);
    emit(*node);
  }
}

void Outliner::finish() {
  if (stretches_.empty()) return;
  const llvm::CodeExtractorAnalysisCache analysis(*emitter_.function);
  for (const std::vector<BasicBlock*>& blocks : stretches_) llvm::CodeExtractor(blocks).extractCodeRegion(analysis);
}

}  // namespace spry::compiler
