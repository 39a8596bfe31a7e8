// Inlines a function, nesting its blocks as `plan_structure` says. Each phi becomes a variable.
#include <algorithm>
#include <ranges>

#include "compiler/lower/kernel.hpp"
#include "compiler/lower/settled_pointers.hpp"
#include "compiler/lower/stage/fragment.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

class Inliner {
 public:
  Inliner(Lowering& lowering, std::span<const Instruction> function)
      : lowering_(lowering),
        builder_(lowering.builder),
        plan_(plan_structure(lowering.module, function)),
        settled_pointers_(lowering, plan_),
        returned_(lowering.temporary(function[0].type)),
        left_for_(plan_.blocks.size()),
        loops_(plan_.blocks.size()) {}

  Value run() {
    body_ = builder_.open_block();
    lower_from(0);
    builder_.close();
    return lowering_.load(returned_);
  }

 private:
  /// The block that goes on in the current sequence, if any. Chains of them are a loop here, not a recursion.
  using Next = std::optional<std::size_t>;

  void lower_from(Next next) {
    while (next && builder_.reachable()) {
      next = plan_.blocks[*next].is_loop_header ? lower_loop(*next) : lower_block(*next);
    }
  }

  /// Opens a construct for each follower. `open_innermost` opens the first follower's.
  template <class Open>
  void open_for(const std::vector<std::size_t>& followers, const Open& open_innermost) {
    for (const std::size_t follower : followers | std::views::drop(1) | std::views::reverse) {
      left_for_[follower] = builder_.open_block();
    }
    Node* innermost = open_innermost();
    if (!followers.empty()) left_for_[followers[0]] = innermost;
  }

  /// Closes what `open_for` opened, each construct followed by its block. The last block is left to the caller.
  Next close_for(const std::vector<std::size_t>& followers) {
    builder_.close();
    if (followers.empty()) return std::nullopt;
    for (std::size_t i = 0; i + 1 < followers.size(); ++i) {
      lower_from(followers[i]);
      builder_.close();
    }
    return followers.back();
  }

  Next lower_loop(std::size_t header) {
    open_for(plan_.blocks[header].after_loop, [&] { return loops_[header] = builder_.open_loop({}); });
    lower_from(lower_block(header));
    return close_for(plan_.blocks[header].after_loop);
  }

  Next lower_block(std::size_t index) {
    const PlannedBlock& block = plan_.blocks[index];
    if (!block.entries.empty()) return lower_dispatcher(index);
    for (const Instruction& instruction : block.instructions.first(block.instructions.size() - 1)) {
      if (instruction.opcode == spv::OpPhi) {
        lowering_.define(instruction.result, lowering_.load(variable_of(instruction)));
      } else if (lowering_.fragment != nullptr) {
        lowering_.fragment->lower(instruction);
      } else {
        lowering_.lower(instruction);
        settled_pointers_.note(instruction, index);
      }
    }
    if (!builder_.reachable()) return std::nullopt;  // A callee never returns.
    const Instruction& terminator = block.instructions.back();
    lowering_.locate(terminator);
    if (terminator.opcode == spv::OpBranchConditional) {
      open_for(block.followers, [&] { return builder_.open_branch(lowering_.scalar(terminator.operand(0))); });
      lower_from(branch(index, terminator.operand(1)));
      builder_.open_otherwise();
      lower_from(branch(index, terminator.operand(2)));
      return close_for(block.followers);
    }
    if (block.followers.empty()) return lower_terminator(index, terminator);
    open_for(block.followers, [&] { return builder_.open_block(); });
    lower_from(lower_terminator(index, terminator));
    return close_for(block.followers);
  }

  Next lower_dispatcher(std::size_t index) {
    const PlannedBlock& block = plan_.blocks[index];
    const Expr chosen = lowering_.expr(builder_.load(Type::i32, next_entry()));
    open_for(block.followers, [&] { return builder_.open_block(); });
    for (const Id entry : block.entries | std::views::drop(1)) {
      builder_.when(equal(chosen, entry), [&] { lower_from(go_to(index, entry)); });
    }
    lower_from(go_to(index, block.entries[0]));
    return close_for(block.followers);
  }

  /// Holds the label that a dispatcher is to go on to.
  const Address& next_entry() {
    if (next_entry_.base == nullptr) next_entry_ = builder_.allocate({.size = sizeof(Id)});
    return next_entry_;
  }

  Next lower_terminator(std::size_t from, const Instruction& terminator) {
    switch (terminator.opcode) {
      case spv::OpBranch: return branch(from, terminator.operand(0));
      case spv::OpSwitch: return lower_switch(from, terminator);
      case spv::OpReturnValue: lowering_.store(returned_, lowering_.value(terminator.operand(0))); break;
      case spv::OpKill:
      case spv::OpTerminateInvocation:
        if (lowering_.fragment == nullptr) bad_program("only a fragment shader can discard");
        lowering_.fragment->terminate();
        break;
      case spv::OpUnreachable:
        if (lowering_.kernel) builder_.leave(builder_.root());  // It follows a trap or a failed assertion.
        break;
      case spv::OpReturn: break;
      default:
        unsupported("{} is not supported on the CPU device",
                    spirv::with_extension(lowering_.module, spirv::name_of(terminator.opcode)));
    }
    builder_.leave(body_);
    return std::nullopt;
  }

  Next lower_switch(std::size_t from, const Instruction& terminator) {
    const Expr selector = lowering_.scalar(terminator.operand(0));
    for (const SwitchCase& each : switch_cases(lowering_.module, terminator)) {
      Expr chosen = lowering_.expr(builder_.boolean(false));
      for (const std::uint64_t literal : each.literals) chosen = chosen | equal(selector, literal);
      builder_.when(chosen, [&] { lower_from(branch(from, each.target)); });
    }
    return branch(from, terminator.operand(1));
  }

  Next branch(std::size_t from, Id label) {
    lowering_.forget_placed_constants();
    set_phis(plan_.blocks[plan_.index_of.at(label)], plan_.blocks[from].label);
    const auto dispatcher = plan_.dispatcher_of.find(label);
    if (dispatcher == plan_.dispatcher_of.end()) return go_to(from, label);
    builder_.store(next_entry(), builder_.i32(label));
    return go_to(from, dispatcher->second);
  }

  Next go_to(std::size_t from, Id label) {
    const std::size_t to = plan_.index_of.at(label);
    if (to <= from) {
      builder_.repeat(loops_[to]);
    } else if (plan_.blocks[to].is_follower) {
      builder_.leave(left_for_[to]);
    } else {
      return to;
    }
    return std::nullopt;
  }

  void set_phis(const PlannedBlock& block, Id from) {
    for (const Instruction& phi : block.instructions) {
      if (phi.opcode == spv::OpLine || phi.opcode == spv::OpNoLine || phi.opcode == spv::OpExtInst) continue;
      if (phi.opcode != spv::OpPhi) break;
      for (std::size_t i = 0; i < phi.operands.size(); i += 2) {
        if (phi.operand(i + 1) == from) lowering_.store(variable_of(phi), lowering_.value(phi.operand(i)));
      }
    }
  }

  const Place& variable_of(const Instruction& phi) {
    const auto [found, is_new] = phi_variables_.try_emplace(phi.result);
    if (is_new) found->second = lowering_.temporary(phi.type, spirv::source_name(lowering_.module, phi.result));
    return found->second;
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  Plan plan_;
  SettledPointers settled_pointers_;
  Place returned_;
  Address next_entry_;
  Node* body_ = nullptr;
  Nodes left_for_;  // By follower: the construct to leave to get there.
  Nodes loops_;     // By header.
  std::unordered_map<Id, Place> phi_variables_;
};

}  // namespace

Value Lowering::call(Id function, std::vector<Value> arguments) {
  if (std::ranges::count(call_stack_, function) != 0) {
    unsupported("\"{}\" is recursive, and recursion is not supported", spirv::source_name(module, function));
  }
  const std::span<const Instruction> instructions = module.function(function);
  inlined_instructions_ += instructions.size();
  require_room();
  auto argument = arguments.begin();
  for (const Instruction& instruction : instructions) {
    if (instruction.opcode == spv::OpLabel) break;
    if (instruction.opcode != spv::OpFunctionParameter) continue;
    const auto has = [&](spv::FunctionParameterAttribute kind) {
      return kernel && kernel->attributes.has(instruction.result, kind);
    };
    // An entry's own arguments have been copied already.
    const bool copies = !call_stack_.empty() && has(spv::FunctionParameterAttributeByVal) &&
                        types[instruction.type].kind == TypeInfo::Kind::pointer &&
                        !has(spv::FunctionParameterAttributeNoWrite);
    define(instruction.result, copies ? copy_for_callee(*this, instruction, argument->address()).address : *argument);
    ++argument;
  }
  const ir::Location caller = line_;
  call_stack_.push_back(function);
  Value result = Inliner(*this, instructions).run();
  call_stack_.pop_back();
  line_ = caller;
  return result;
}

}  // namespace spry::compiler
