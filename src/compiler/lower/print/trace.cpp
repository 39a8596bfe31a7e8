// The trace of one invocation: the lines that it runs, and the names and values that they assign.
#include <algorithm>
#include <ranges>

#include "compiler/lower/print/printing.hpp"
#include "spirv/constants.hpp"
#include "spirv/print_calls.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using Action = PrintSite::Action;
using Kind = TypeInfo::Kind;

constexpr int longest_name = 64;  // In steps from a pointer back to its variable.

bool is_line(const Instruction& instruction) {
  return instruction.opcode == spv::OpLine || instruction.opcode == spv::OpNoLine;
}

bool only_declares(spv::Op opcode) {
  constexpr spv::Op opcodes[] = {spv::OpVariable,      spv::OpSelectionMerge, spv::OpLoopMerge, spv::OpNop,
                                 spv::OpLifetimeStart, spv::OpLifetimeStop,   spv::OpUndef};
  return std::ranges::count(opcodes, opcode) != 0;
}

/// Compilers end blocks with these where the source says nothing.
bool may_be_implicit(spv::Op opcode) {
  return opcode == spv::OpBranch || opcode == spv::OpReturn || opcode == spv::OpUnreachable;
}

bool passes_pointer_on(spv::Op opcode) {
  constexpr spv::Op opcodes[] = {spv::OpLoad, spv::OpCopyObject, spv::OpBitcast, spv::OpPtrCastToGeneric,
                                 spv::OpGenericCastToPtr};
  return std::ranges::count(opcodes, opcode) != 0;
}

/// The variables in which glslang and DXC pass arguments.
bool is_argument_copy(std::string_view name) { return name == "param" || name.starts_with("param.var."); }

/// The code that we put around a Shadertoy shader, whose lines are not in the author's file.
bool is_our_wrapper(const spirv::Module& module, const Instruction& function) {
  const auto is_ours = [&](Id id) {
    const std::string_view name = module.name_of(id);
    return name.starts_with("shadertoy_start(") || name.starts_with("shadertoy_pixel(") ||
           name.starts_with("shadertoy_finish(");
  };
  return is_ours(function.result) ||
         std::ranges::any_of(module.function(function.result), [&](const Instruction& each) {
           return each.opcode == spv::OpFunctionCall && is_ours(each.operand(0));
         });
}

std::string printable(std::string_view name) {
  // clang keeps the argument `x` in `x.addr`, and glslang renames HLSL's entry `@main`.
  std::string text(name.substr(0, name.rfind(".addr")));
  if (text.starts_with('@')) text.erase(0, 1);
  std::ranges::replace(text, value_mark, '?');
  return text;
}

}  // namespace

void Printing::index_module() {
  Position position;
  bool is_hidden = false;
  for (const Instruction& instruction : module_.instructions()) {
    if (instruction.opcode == spv::OpLine) position.line = &instruction;
    if (instruction.opcode == spv::OpNoLine || instruction.opcode == spv::OpFunctionEnd) position.line = nullptr;
    if (instruction.opcode == spv::OpFunction) is_hidden = is_our_wrapper(module_, instruction);
    if (instruction.opcode == spv::OpLabel) position.label = is_hidden ? nullptr : &instruction;
    has_lines_ |= position.line != nullptr && position.label != nullptr;
    positions_.push_back(position);
    note_uses(instruction);
    if (instruction.opcode != spv::OpFunctionCall) continue;
    const std::string_view callee = module_.name_of(instruction.operand(0));
    std::size_t operand = 1;
    for (const Instruction& parameter : module_.function(instruction.operand(0))) {
      if (parameter.opcode == spv::OpLabel) break;
      if (parameter.opcode != spv::OpFunctionParameter) continue;
      const Id argument = instruction.operand(operand++);
      if (!is_argument_copy(module_.name_of(argument))) continue;
      argument_names_[argument] =
          fmt::format("{}:{}", callee.substr(0, callee.find('(')), module_.name_of(parameter.result));
    }
  }
}

// An optimiser removes variables, and what a line hands to later ones is then all that is left of its assignments.
void Printing::note_uses(const Instruction& instruction) {
  const Instruction* line = position_of(instruction).line;
  const bool has_literals = instruction.opcode == spv::OpCompositeExtract || instruction.opcode == spv::OpLoad;
  if (line == nullptr || is_line(instruction) || instruction.operands.empty()) return;
  for (const Id id : has_literals ? instruction.operands.first(1) : instruction.operands) {
    const Instruction* source = module_.find(id);
    if (source == nullptr || source >= &instruction || source->type == 0 || source->opcode == spv::OpLoad) continue;
    const Instruction* its_line = position_of(*source).line;
    if (its_line != nullptr && its_line->operand(1) != line->operand(1)) handed_on_.insert(id);
  }
}

const Printing::Position& Printing::position_of(const Instruction& instruction) const {
  return positions_[&instruction - module_.instructions().data()];
}

void Printing::call_host(const Expr& condition, Action action, const Instruction& instruction, const Phrase& phrase) {
  const Instruction* line = position_of(instruction).line;
  const auto index = static_cast<std::uint32_t>(&instruction - module_.instructions().data());
  const std::string file =
      line != nullptr ? std::string(module_.definition(line->operand(0)).string(0)) : module_.name();
  const std::uint32_t number = line != nullptr ? line->operand(1) : 0;
  std::string text;
  if (action != Action::trace_value) text = number != 0 ? source_.line(file, number) : source_.instruction(index);
  call_host(condition, {action, number, index, file, text, phrase.format, phrase.types},
            action == Action::non_finite ? reversed_id() : order_of_output(), phrase.values);
}

void Printing::trace(Action action, const Instruction& instruction, const Phrase& phrase) {
  call_host(*is_traced_, action, instruction, phrase);
}

// Some compilers leave such an instruction on the line before it, and others put it on the closing brace.
bool Printing::is_implicit(const Instruction& instruction, const Instruction& line) {
  if (!may_be_implicit(instruction.opcode)) return false;
  return !is_line(*(&instruction - 1)) ||
         source_.line(std::string(module_.definition(line.operand(0)).string(0)), line.operand(1)) == "}";
}

void Printing::trace_arrival(const Instruction& instruction) {
  const Position& position = position_of(instruction);
  if (!is_traced_ || position.label == nullptr) return;
  if (!has_lines_) trace_phis_before(instruction);
  const bool is_silent =
      only_declares(instruction.opcode) || (has_lines_ && (position.line == nullptr || position == last_traced_ ||
                                                           is_implicit(instruction, *position.line)));
  if (!is_silent) {
    trace(Action::trace_line, instruction);
    last_traced_ = position;
  }
  if (has_lines_) trace_phis_before(instruction);
  if (has_lines_ && position.line == nullptr) return;
  if (Phrase phrase{"returns "};
      instruction.opcode == spv::OpReturnValue && add_value(phrase, instruction.operand(0))) {
    trace(Action::trace_value, instruction, phrase);
  }
}

// A phi is not lowered as an instruction, so it is shown with the one after it.
void Printing::trace_phis_before(const Instruction& instruction) {
  const Instruction* first = &instruction;
  while ((first - 1)->opcode == spv::OpPhi || is_line(*(first - 1))) --first;
  for (const Instruction& phi : std::span(first, &instruction)) {
    if (phi.opcode != spv::OpPhi) continue;
    if (!has_lines_) trace(Action::trace_line, phi);
    trace_effect(phi);
  }
}

void Printing::trace_effect(const Instruction& instruction) {
  if (!is_traced_ || only_declares(instruction.opcode)) return;
  const Position& position = position_of(instruction);
  if (position.label == nullptr || (has_lines_ && position.line == nullptr)) return;
  Phrase phrase;
  Id value = instruction.result;
  if (instruction.opcode == spv::OpStore || instruction.opcode == spv::OpImageWrite) {
    const bool is_image = instruction.opcode == spv::OpImageWrite;
    value = instruction.operand(is_image ? 2 : 1);
    if (!add_name(phrase, instruction.operand(0))) phrase = {};
    if (is_image) {
      phrase.format += "[";
      add_value(phrase, instruction.operand(1));
      phrase.format += "]";
    }
  } else if (has_lines_) {
    phrase.format = printable(module_.name_of(value));
  }
  if (value == 0 || (has_lines_ && phrase.format.empty() && !handed_on_.contains(instruction.result))) return;
  if (!phrase.format.empty()) phrase.format += " = ";
  if (add_value(phrase, value)) trace(Action::trace_value, instruction, phrase);
}

bool Printing::add_name(Phrase& phrase, Id pointer) {
  std::vector<spirv::AccessChain> chains;
  const Instruction* root = &module_.definition(pointer);
  for (int step = 0; step < longest_name; ++step) {
    const std::optional<spirv::AccessChain> chain = spirv::as_access_chain(*root);
    if (!chain && !passes_pointer_on(root->opcode)) break;
    if (chain) chains.push_back(*chain);
    root = &module_.definition(chain ? chain->base : root->operand(0));
  }
  const auto argument = argument_names_.find(root->result);
  if (argument == argument_names_.end() && is_argument_copy(module_.name_of(root->result))) return false;
  phrase.format += printable(argument != argument_names_.end() ? argument->second : module_.name_of(root->result));
  // A block without an instance name goes by its members' names.
  if (phrase.format.empty() && module_.member_name(spirv::data_type_of(module_, root->result), 0).empty()) {
    if (root->opcode == spv::OpVariable && root->operand(0) == spv::StorageClassFunction) return false;
    phrase.format = fmt::format("%{}", root->result);
  }
  for (const spirv::AccessChain& chain : std::views::reverse(chains)) {
    const TypeInfo* type =
        &lowering_.types[chain.base_type != 0 ? chain.base_type : lowering_.type_of(chain.base).pointee];
    if (chain.element != 0 && (chain.indices.empty() || spirv::integer_constant(module_, chain.element) != 0)) {
      phrase.format += "[";
      add_value(phrase, chain.element);
      phrase.format += "]";
    }
    for (const Id index : chain.indices) add_step(phrase, type, index);
  }
  return true;
}

void Printing::add_step(Phrase& phrase, const TypeInfo*& type, Id index) {
  const std::optional<std::uint64_t> known = spirv::integer_constant(module_, index);
  if (type->kind == Kind::structure) {
    const std::uint64_t member = lowering_.literal(index);
    const std::string name = printable(module_.member_name(type->id, member));
    // HLSL's buffers are wrapped in a member that nobody typed.
    const bool is_wrapper = type->members.size() == 1 &&
                            (name.empty() || module_.member_name(type->id, 0) == "@data") && !phrase.format.empty();
    if (!is_wrapper)
      phrase.format += (phrase.format.empty() ? "" : ".") + (name.empty() ? std::to_string(member) : name);
    type = &type->child(member);
    return;
  }
  if (type->kind == Kind::vector && known && *known < 4) {
    phrase.format += {'.', "xyzw"[*known]};
  } else {
    phrase.format += "[";
    add_value(phrase, index);
    phrase.format += "]";
  }
  type = type->element;
}

bool Printing::add_value(Phrase& phrase, Id value) {
  const TypeInfo& type = lowering_.type_of(value);
  if (!type.in_memory()) return type.parts != 0 && add_value(phrase, type, lowering_.value(value).parts);
  phrase.format += "...";
  return true;
}

bool Printing::add_value(Phrase& phrase, const TypeInfo& type, std::span<Node* const> parts) {
  if (type.kind == Kind::scalar) {
    const std::optional<PrintType> number = spirv::print_type(module_, type.id);
    if (!number) return false;  // An event.
    PrintType printed = *number;
    // A kernel's integers have no signedness, and small negative ones are commoner than huge ones.
    if (is_kernel_ && printed.bits >= 32 && ir::is_integer(type.scalar)) printed.kind = PrintType::Kind::signed_integer;
    phrase.add(printed, parts[0]);
    return true;
  }
  if (type.kind < Kind::vector || type.kind > Kind::structure || type.parts == 0) return false;
  const std::string_view brackets = type.kind == Kind::vector ? "()" : type.kind == Kind::structure ? "{}" : "[]";
  phrase.format += brackets[0];
  for (std::uint64_t i = 0; i < type.length; ++i) {
    if (i != 0) phrase.format += ", ";
    const std::string_view name = type.kind == Kind::structure ? module_.member_name(type.id, i) : "";
    if (!name.empty()) phrase.format += printable(name) + ": ";
    if (!add_value(phrase, type.child(i), parts.subspan(type.first_part(i)))) phrase.format += "...";
  }
  phrase.format += brackets[1];
  return true;
}

}  // namespace spry::compiler
