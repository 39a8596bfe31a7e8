// Functions, calls, and structured control flow as WGSL's statements.
//
// A block is written where control first comes to it, and again if it can also be reached another way that is not a
// merge, `break` or `continue`. That is how a case falls through, which WGSL's cannot.
#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "device/webgpu/wgsl/translator.hpp"
#include "spirv/names.hpp"
#include "spirv/queries.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

constexpr std::size_t deepest_nesting = 100;  // WGSL allows 127 braces, and single instructions need a few.
constexpr std::size_t most_lines = 200'000;
constexpr std::size_t most_text = 32 << 20;

bool leads_into_objects(const Translator& translator, Id type) {
  if (!translator.is(type, spv::OpTypePointer)) return translator.is_handle(type);
  const std::uint32_t storage = translator.module.definition(type).operand(0);
  return storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate &&
         storage != spv::StorageClassInput && storage != spv::StorageClassOutput;
}

std::string parameter_text(Translator& translator, const Instruction& parameter) {
  const Id id = parameter.result;
  if (leads_into_objects(translator, parameter.type)) return fmt::format("v{0}: u32, w{0}: u32", id);
  if (!translator.is(parameter.type, spv::OpTypePointer)) {
    return fmt::format("v{}: {}", id, translator.type_name(parameter.type));
  }
  const Instruction& type = translator.module.definition(parameter.type);
  translator.pointers[id] = {.type = type.operand(1), .path = fmt::format("(*v{})", id)};
  return fmt::format("v{}: ptr<{}, {}>", id, type.operand(0) == spv::StorageClassFunction ? "function" : "private",
                     translator.type_name(type.operand(1)));
}

/// WGSL cannot pass buffers, so a function is written once for each set of objects that it is given.
void call(Translator& translator, const Instruction& instruction) {
  Translator::Callee callee{.function = instruction.operand(0)};
  std::string key = std::to_string(callee.function);
  Texts arguments;
  std::size_t operand = 0;
  for (const Instruction* parameter : spirv::parameters_of(translator.module, callee.function)) {
    const Id argument = instruction.operand(++operand);
    if (!leads_into_objects(translator, parameter->type)) {
      const bool by_pointer = translator.is(parameter->type, spv::OpTypePointer);
      const std::string text = by_pointer ? translator.pointer(argument).path : translator.value(argument);
      if (text.starts_with("out")) translator.stored_outputs[text] = false;
      arguments.push_back((by_pointer ? "&" : "") + text);
      continue;
    }
    Pointer pointer = translator.pointer(argument);
    if (const auto sampler = translator.samplers.find(argument);
        sampler != translator.samplers.end() && sampler->second.first != pointer.first) {
      translator.refuse("a sampled image that is made outside the function that uses it");
    }
    arguments.push_back(pointer.offset.empty() ? "0u" : pointer.offset);
    arguments.push_back(pointer.selector.empty() ? "0u" : pointer.selector);
    if (!pointer.offset.empty()) pointer.offset = fmt::format("v{}", parameter->result);
    if (!pointer.selector.empty()) pointer.selector = fmt::format("w{}", parameter->result);
    key += fmt::format(" {} {} {} {} {} {} {} {} {};", pointer.first, pointer.count, pointer.selector, pointer.offset,
                       pointer.constant, pointer.offset_in_rows, pointer.matrix_stride, pointer.row_major,
                       pointer.component_stride);
    callee.pointers[parameter->result] = std::move(pointer);
  }
  callee.name = fmt::format("f{}_", translator.callees.size());
  const auto [known, added] = translator.callee_names.emplace(key, callee.name);
  if (added) translator.callees.push_back(std::move(callee));
  const std::string text = fmt::format("{}({})", known->second, fmt::join(arguments, ", "));
  if (translator.is(instruction.type, spv::OpTypeVoid)) return translator.code.line("{};", text);
  translator.define(instruction, text);
}

class Body {
 public:
  Body(Translator& translator, std::span<const Instruction> function)
      : translator_(translator), code_(translator.code), result_(function.front().type) {}

  /// Writes blocks until control leaves or comes to `stop`.
  void sequence(Id block, Id stop) {
    if (code_.depth() > deepest_nesting) {
      translator_.refuse(fmt::format("statements nested more than {} deep", deepest_nesting));
    }
    while (block != 0) {
      const Instruction* merge = terminator_of(block) - 1;
      while (merge->opcode == spv::OpLine || merge->opcode == spv::OpNoLine) --merge;
      block = merge->opcode == spv::OpLoopMerge ? loop(block, *merge, stop) : write(block, stop);
    }
  }

  void leave() {
    if (translator_.is(result_, spv::OpTypeVoid)) return code_.line("return;");
    code_.line("return {}();", translator_.type_name(result_));
  }

 private:
  struct Construct {
    Id header = 0;
    Id merge = 0;
    Id continue_target = 0;   // Zero for a switch.
    bool continuing = false;  // A loop's continue construct is being written.
    Id leaves_loop = 0;       // For a switch: the header of a loop that is left from inside it.
  };

  [[nodiscard]] const Instruction* terminator_of(Id block) const {
    const Instruction* at = &translator_.module.definition(block) + 1;
    while (at->opcode != spv::OpLabel && at->opcode != spv::OpFunctionEnd) ++at;
    do --at;
    while (at->opcode == spv::OpLine || at->opcode == spv::OpNoLine);
    return at;
  }

  void plain(const Instruction& instruction) {
    switch (instruction.opcode) {
      case spv::OpNop:
      case spv::OpLine:
      case spv::OpNoLine:
      case spv::OpUndef:
      case spv::OpLoopMerge: return;
      case spv::OpPhi: return translator_.define(instruction, phi_variable(instruction));
      case spv::OpFunctionCall: return call(translator_, instruction);
      case spv::OpDemoteToHelperInvocation: return code_.line("demoted = true;");

      default: break;
    }
    for (const auto family :
         {translate_memory, translate_precise, translate_arithmetic, translate_composite, translate_maths,
          translate_image, translate_sampling, translate_synchronisation, translate_subgroup}) {
      if (family(translator_, instruction)) return;
    }
    translator_.refuse(spirv::name_of(instruction.opcode));
  }

  /// Gives the block that comes next in the same braces, or zero.
  Id write(Id block, Id stop) {
    const Instruction& last = *terminator_of(block);
    Id merge = 0;
    for (const Instruction* at = &translator_.module.definition(block) + 1; at != &last; ++at) {
      if (at->opcode == spv::OpSelectionMerge) {
        merge = at->operand(0);
      } else {
        plain(*at);
      }
      if (code_.size() > most_lines) translator_.refuse(fmt::format("a function of more than {} lines", most_lines));
    }
    switch (last.opcode) {
      case spv::OpBranch: return branch(block, last.operand(0), stop);
      case spv::OpBranchConditional:
        if (merge == 0) return unmerged_choice(block, last, stop);
        choice(block, last, merge);
        return after(merge, stop);
      case spv::OpSwitch: switch_statement(block, last, merge); return after(merge, stop);
      case spv::OpReturnValue: code_.line("return {};", translator_.value(last.operand(0))); return 0;
      case spv::OpKill:
      case spv::OpTerminateInvocation: code_.line("discard;"); [[fallthrough]];
      case spv::OpReturn:
      case spv::OpUnreachable: leave(); return 0;
      default: translator_.refuse(spirv::name_of(last.opcode));
    }
  }

  std::string phi_variable(const Instruction& phi) {
    code_.declare(fmt::format("var phi{}: {};", phi.result, translator_.type_name(phi.type)));
    return fmt::format("phi{}", phi.result);
  }

  void take_edge(Id from, Id to) {
    reached_.insert(to);
    for (const Instruction* phi = &translator_.module.definition(to) + 1;
         phi->opcode == spv::OpPhi || phi->opcode == spv::OpLine || phi->opcode == spv::OpNoLine; ++phi) {
      for (std::size_t i = 0; phi->opcode == spv::OpPhi && i < phi->operands.size(); i += 2) {
        if (phi->operand(i + 1) == from) code_.line("{} = {};", phi_variable(*phi), translator_.value(phi->operand(i)));
      }
    }
  }

  [[nodiscard]] Construct* innermost_loop() {
    const auto found =
        std::find_if(open_.rbegin(), open_.rend(), [](const Construct& each) { return each.continue_target != 0; });
    return found == open_.rend() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_back_edge(Id target) {
    const Construct* loop = innermost_loop();
    return loop != nullptr && loop->continuing && target == loop->header;
  }

  [[nodiscard]] bool is_jump(Id target) {
    const Construct* loop = innermost_loop();
    if (loop != nullptr && (target == loop->merge || (target == loop->continue_target && !loop->continuing)))
      return true;
    return !open_.empty() && target == open_.back().merge;
  }

  Id go_to(Id target, Id stop) {
    if (target == stop || is_back_edge(target)) return 0;
    if (!is_jump(target)) return target;
    Construct* loop = innermost_loop();
    if (target != open_.back().merge && target == loop->merge) {
      // A `break` in a switch leaves only that.
      code_.line("{} = true;", leaving(loop->header));
      for (Construct* inner = loop + 1; inner != open_.data() + open_.size(); ++inner)
        inner->leaves_loop = loop->header;
    }
    code_.line("{};", loop != nullptr && target == loop->continue_target ? "continue" : "break");
    return 0;
  }

  std::string leaving(Id header) {
    code_.declare(fmt::format("var leaving{}: bool;", header));
    return fmt::format("leaving{}", header);
  }

  Id branch(Id from, Id to, Id stop) {
    take_edge(from, to);
    return go_to(to, stop);
  }

  Id after(Id merge, Id stop) { return reached_.contains(merge) ? go_to(merge, stop) : 0; }

  void choice(Id block, const Instruction& last, Id stop) {
    code_.open("if {}", translator_.value(last.operand(0)));
    sequence(branch(block, last.operand(1), stop), stop);
    code_.otherwise();
    sequence(branch(block, last.operand(2), stop), stop);
    code_.close();
  }

  Id unmerged_choice(Id block, const Instruction& last, Id stop) {
    if (last.operand(1) == last.operand(2)) return branch(block, last.operand(1), stop);
    for (const std::size_t side : {1, 2}) {
      const Id exit = last.operand(side);
      const Id other = last.operand(3 - side);
      if (!is_jump(exit)) continue;
      const std::string condition = (side == 1 ? "" : "!") + translator_.value(last.operand(0));
      if (is_back_edge(other)) {
        // The values that go to the header are unused if the loop ends, and the other way round.
        take_edge(block, other);
        take_edge(block, exit);
        code_.line("break if {};", condition);
        return 0;
      }
      code_.open("if {}", condition);
      branch(block, exit, 0);
      code_.close();
      return branch(block, other, stop);
    }
    choice(block, last, stop);
    return 0;
  }

  Id loop(Id header, const Instruction& merge, Id stop) {
    const Id continue_target = merge.operand(1);
    open_.push_back({header, merge.operand(0), continue_target});
    code_.open("loop");
    sequence(write(header, continue_target), continue_target);
    if (continue_target != header && reached_.contains(continue_target)) {
      open_.back().continuing = true;
      code_.forget_scope();
      code_.open("continuing");
      sequence(continue_target, 0);
      code_.close();
    }
    code_.close();
    open_.pop_back();
    return after(merge.operand(0), stop);
  }

  void switch_statement(Id block, const Instruction& last, Id merge) {
    const NumberType type = translator_.number(translator_.type_of(last.operand(0)));
    std::string selector = translator_.value(last.operand(0));
    const std::string wide = selector;
    if (type.bits == 64) {  // WGSL switches on 32 bits, so the cases are numbered first.
      selector = code_.variable("u32");
      code_.line("{} = 0u;", selector);
    }
    const std::size_t words = type.bits == 64 ? 2 : 1;
    std::map<Id, Texts> cases{{last.operand(1), {"default"}}};
    for (std::size_t at = 2; at < last.operands.size(); at += words + 1) {
      const std::uint64_t literal = type.truncate(last.operand(at) | std::uint64_t{last.operand(at + words - 1)} << 32);
      if (words == 2) code_.line("if {} == {}lu {{ {} = {}u; }}", wide, literal, selector, at);
      const Id target = last.operand(at + words);
      if (target != last.operand(1)) cases[target].push_back(fmt::format("{}u", words == 2 ? at : literal));
    }
    open_.push_back({block, merge});
    code_.open("switch {}", selector);
    for (const auto& [target, labels] : cases) {
      code_.open("case {}:", fmt::join(labels, ", "));
      sequence(branch(block, target, merge), merge);
      code_.close();
    }
    code_.close();
    const Id left = open_.back().leaves_loop;
    open_.pop_back();
    if (left == 0) return;
    // The flag is cleared on the way out of the loop, which may be entered again.
    if (open_.back().header == left) return code_.line("if {0} {{ {0} = false; break; }}", leaving(left));
    code_.line("if {} {{ break; }}", leaving(left));
  }

  Translator& translator_;
  Code& code_;
  Id result_;
  std::vector<Construct> open_;
  std::unordered_set<Id> reached_;
};

}  // namespace

void translate_function(Translator& translator, const Translator::Callee& callee) {
  const std::span<const Instruction> function = translator.module.function(callee.function);
  translator.code = {};
  Texts parameters;
  for (const Instruction& instruction : function) {
    if (instruction.opcode == spv::OpFunctionParameter) parameters.push_back(parameter_text(translator, instruction));
  }
  for (const auto& [id, pointer] : callee.pointers) translator.samplers[id] = translator.pointers[id] = pointer;
  const auto first = std::ranges::find(function, spv::OpLabel, &Instruction::opcode);
  if (first == function.end()) translator.refuse("a function that is not defined");

  Body body(translator, function);
  body.sequence(first->result, 0);
  body.leave();
  const Id result = function.front().type;
  translator.functions += fmt::format(
      "fn {}({}){} {{\n{}}}\n", callee.name, fmt::join(parameters, ", "),
      translator.is(result, spv::OpTypeVoid) ? "" : " -> " + translator.type_name(result), translator.code.text());
  if (translator.functions.size() > most_text)
    translator.refuse(fmt::format("more than {} MiB of WGSL", most_text >> 20));
}

}  // namespace spry::device::webgpu::wgsl
