// The fragment stage: early tests, the entry with its helper invocations, late tests and the colour writes.
#pragma once

#include "compiler/lower/stage/fragment_targets.hpp"

namespace spry::compiler {

class FragmentStage {
 public:
  explicit FragmentStage(Lowering& lowering);

  void lower();
  /// In place of `Lowering::lower`, for each instruction of the entry.
  void lower(const Instruction& instruction);
  /// Ends the active invocations.
  void terminate();

 private:
  enum class Tests {
    early,
    late,
    both,  // Late, after an early look that spares hidden fragments the shader.
  };

  [[nodiscard]] Tests choose_tests() const;
  void test(bool writes, const std::optional<Expr>& depth = std::nullopt);
  [[nodiscard]] Expr any_live() const;
  void set_variables();
  void run_entry();
  void apply_coverage();
  void write_colors();
  std::optional<Expr> output(spv::BuiltIn built_in);
  std::optional<Expr> output(std::uint32_t location, std::uint32_t channel);

  Expr is_helper();
  void set_helper(const Expr& value);
  Lowers lower_own(const Instruction& instruction);
  Value interpolate_at(const Instruction& instruction);

  Lowering& lowering_;
  ir::Builder& builder_;
  const RenderState& state_;
  const EntryFacts entry_;  // Empty without a shader.
  StageVariables variables_;
  const FragmentInputs inputs_;
  FragmentTargets targets_;
  const Exprs samples_;
  Exprs live_;  // For each of them, whether it is covered and has passed all so far.
  Address helper_;
  Node* body_ = nullptr;
};

}  // namespace spry::compiler
