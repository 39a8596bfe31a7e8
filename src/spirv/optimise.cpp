#include "spirv/optimise.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <spirv-tools/optimizer.hpp>

#include "spirv/constants.hpp"
#include "spirv/inlining.hpp"
#include "spirv/integers.hpp"
#include "spirv/tools.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

/// SPIRV-Tools' own recipe for size also removes the unused members of blocks, which callers still give by name.
void register_size_passes(spvtools::Optimizer& optimizer) {
  optimizer.RegisterPassesFromFlags({"--wrap-opkill", "--eliminate-dead-branches", "--merge-return",
                                     "--inline-entry-points-exhaustive", "--eliminate-dead-functions",
                                     "--private-to-local"});
  for (int round = 0; round < 2; ++round) {
    optimizer.RegisterPassesFromFlags(
        {"--scalar-replacement=0", "--convert-local-access-chains", "--ssa-rewrite", "--simplify-instructions",
         "--eliminate-dead-branches", "--if-conversion", "--copy-propagate-arrays", "--vector-dce",
         "--eliminate-dead-inserts", "--redundancy-elimination", "--merge-blocks", "--eliminate-dead-code-aggressive"});
  }
  optimizer.RegisterPassFromFlag("--cfg-cleanup");
}

/// SPIRV-Tools 2023.1 crashes when it folds a product with a null vector or matrix, and naga emits many of those.
Module with_zeros_spelt_out(const Module& module) {
  Writer writer(module);
  const std::function<void(Id, Id)> define_zero = [&](Id type_id, Id result) {
    const Instruction& type = module.definition(type_id);
    const std::optional<NumberType> number = number_type(module, type_id);
    std::vector<std::uint32_t> words;
    spv::Op opcode = spv::OpConstantNull;
    if (number && number->kind == NumberType::Kind::floating) {
      opcode = spv::OpConstant;
      words = number->literal(0);
    } else if (type.opcode == spv::OpTypeVector || type.opcode == spv::OpTypeMatrix) {
      opcode = spv::OpConstantComposite;
      words.assign(type.operand(1), writer.new_id());
      define_zero(type.operand(0), words.front());
    }
    words.insert(words.begin(), {type_id, result});
    writer.add(opcode, words);
  };
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpConstantNull) {
      define_zero(instruction.type, instruction.result);
    } else {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

/// SPIRV-Tools moves a negation into a division's constant. That is wrong for the least integer, and until 2026 it was
/// done to unsigned divisions too. A subtraction from zero is left alone.
Module with_negations_as_subtractions(const Module& module) {
  const auto negates = [&](const Instruction& instruction) {
    return instruction.opcode == spv::OpSNegate && integer_component(module, instruction.type);
  };
  std::unordered_map<Id, Id> zeros;  // By type.
  for (const Instruction& instruction : module.instructions()) {
    if (negates(instruction)) zeros[instruction.type] = 0;
  }
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (negates(instruction)) {
      writer.add(spv::OpISub,
                 {instruction.type, instruction.result, zeros.at(instruction.type), instruction.operand(0)});
      continue;
    }
    writer.copy(instruction);
    if (const auto zero = zeros.find(instruction.result); zero != zeros.end()) {
      zero->second = add_integer_constant(writer, module, zero->first, 0);
    }
  }
  return writer.finish();
}

/// What a loop's counter starts as, where `value` reads one, or else `value` itself.
Id first_value(const Module& module, Id value, std::span<const Instruction> before_loop) {
  constexpr std::size_t searched = 64;  // A counter is set just before its loop.
  const Instruction* definition = module.find(value);
  if (definition == nullptr) return value;
  if (definition->opcode == spv::OpPhi) return definition->operand(0);
  if (definition->opcode != spv::OpLoad) return value;
  for (const Instruction& earlier : before_loop | std::views::reverse | std::views::take(searched)) {
    if (earlier.opcode == spv::OpStore && earlier.operand(0) == definition->operand(0)) return earlier.operand(1);
  }
  return value;
}

/// Whether the two sides of the first test after a loop's OpLoopMerge start far apart. What is not known counts as
/// zero.
bool has_long_count(const Module& module, const Instruction& merge) {
  constexpr std::uint64_t most_rounds = 4096;
  const std::span<const Instruction> all = module.instructions();
  const auto rest = all.subspan(&merge - all.data());
  const auto branch = std::ranges::find(rest, spv::OpBranchConditional, &Instruction::opcode);
  const Instruction* test = branch != rest.end() ? module.find(branch->operand(0)) : nullptr;
  if (test == nullptr || test->operands.size() != 2) return false;
  const auto start_of = [&](Id side) {
    return integer_constant(module, first_value(module, side, all.first(all.size() - rest.size()))).value_or(0);
  };
  const std::uint64_t distance = start_of(test->operand(0)) - start_of(test->operand(1));
  return std::min(distance, -distance) > most_rounds;
}

/// SPIRV-Tools obeys a hint to unroll a loop, however many rounds that has.
Module without_long_unrolling(const Module& module) {
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    const bool unrolls =
        instruction.opcode == spv::OpLoopMerge && (instruction.operand(2) & spv::LoopControlUnrollMask) != 0;
    if (unrolls && has_long_count(module, instruction)) {
      writer.add(spv::OpLoopMerge, {instruction.operand(0), instruction.operand(1), spv::LoopControlMaskNone});
    } else {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

/// Line numbers stay, but not the text that they point into.
Module without_source_text(const Module& module) {
  constexpr std::size_t before_text = 3;
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpSource && instruction.operands.size() > before_text) {
      writer.add(spv::OpSource, {instruction.operands.begin(), instruction.operands.begin() + before_text});
    } else if (instruction.opcode != spv::OpSourceContinued && instruction.opcode != spv::OpModuleProcessed) {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

}  // namespace

Module optimise(const Module& module, Goal goal) {
  require_inlinable(module, goal == Goal::legality ? "legalise" : "optimise");
  ToolError error;
  spvtools::Optimizer optimizer(any_version);
  optimizer.SetMessageConsumer(error.consumer());
  switch (goal) {
    case Goal::speed: optimizer.RegisterPerformancePasses(); break;
    case Goal::size: register_size_passes(optimizer); break;
    case Goal::legality: optimizer.RegisterLegalizationPasses(); break;
  }
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  options.set_preserve_bindings(true);
  options.set_preserve_spec_constants(true);
  const Module input = with_zeros_spelt_out(with_negations_as_subtractions(without_long_unrolling(module)));
  std::vector<std::uint32_t> words;
  if (!optimizer.Run(input.words().data(), input.words().size(), &words, options)) {
    unsupported("{}: SPIRV-Tools cannot optimise this module: {}", module.name(), error.message);
  }
  Module result(std::move(words), module.name());
  if (goal == Goal::legality) return result;
  return without_source_text(result);
}

}  // namespace spry::spirv
