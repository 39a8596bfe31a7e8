#include "spirv/reorder.hpp"

#include <algorithm>
#include <map>

#include "spirv/writer.hpp"

namespace spry::spirv {
namespace {

constexpr std::uint32_t llvm_translator = 6;  // Its number among Khronos's generators.

struct Block {
  std::span<const Instruction> instructions;
  std::vector<Id> unvisited;  // Among its successors.
  bool is_visited = false;
};

std::vector<Id> successors(const Module& module, const Instruction& branch) {
  if (branch.opcode == spv::OpBranch) return {branch.operand(0)};
  if (branch.opcode == spv::OpBranchConditional) return {branch.operand(1), branch.operand(2)};
  if (branch.opcode != spv::OpSwitch) return {};
  const std::size_t step = module.definition(module.definition(branch.operand(0)).type).operand(0) > 32 ? 3 : 2;
  std::vector<Id> labels;
  for (std::size_t i = 1; i < branch.operands.size(); i += step) labels.push_back(branch.operand(i));
  return labels;
}

/// In reverse post-order, and then those that nothing reaches. `body` starts with a label.
std::vector<std::span<const Instruction>> ordered_blocks(const Module& module, std::span<const Instruction> body) {
  std::map<Id, Block> blocks;
  Block* last = nullptr;
  for (const Instruction& instruction : body) {
    if (instruction.opcode == spv::OpLabel) last = &(blocks[instruction.result] = {.instructions = {&instruction, 1}});
    last->instructions = {last->instructions.data(), &instruction + 1};
    std::ranges::copy(successors(module, instruction), std::back_inserter(last->unvisited));
  }
  std::vector<std::span<const Instruction>> order;
  for (std::vector<Block*> path{&blocks[body[0].result]}; !path.empty();) {
    Block& block = *path.back();
    block.is_visited = true;
    if (block.unvisited.empty()) {
      order.push_back(block.instructions);
      path.pop_back();
      continue;
    }
    const auto next = blocks.find(block.unvisited.back());
    block.unvisited.pop_back();
    if (next != blocks.end() && !next->second.is_visited) path.push_back(&next->second);
  }
  std::ranges::reverse(order);
  for (const auto& [label, block] : blocks) {
    if (!block.is_visited) order.push_back(block.instructions);
  }
  return order;
}

void write_body(const Module& module, std::span<const Instruction> body, Writer& writer) {
  writer.copy(body[0]);
  for (const Instruction& instruction : body) {
    if (instruction.opcode == spv::OpVariable) writer.copy(instruction);
  }
  for (const std::span<const Instruction> block : ordered_blocks(module, body)) {
    for (const Instruction& instruction : block) {
      if (instruction.opcode != spv::OpVariable && &instruction != body.data()) writer.copy(instruction);
    }
  }
}

}  // namespace

bool is_from_llvm_translator(const Module& module) { return module.words()[2] >> 16 == llvm_translator; }

Module with_functions_in_order(const Module& module) {
  Writer writer(module);
  const std::span<const Instruction> all = module.instructions();
  for (auto at = all.begin(); at != all.end();) {
    if (at->opcode != spv::OpLabel) {
      writer.copy(*at++);
      continue;
    }
    const auto end = std::ranges::find(at, all.end(), spv::OpFunctionEnd, &Instruction::opcode);
    write_body(module, {at, end}, writer);
    at = end;
  }
  return writer.finish();
}

}  // namespace spry::spirv
