#include "spirv/grid_axes.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spirv/queries.hpp"
#include "spirv/tools.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

/// The uses of each id in the functions that an entry reaches.
class EntryUses {
 public:
  struct Use {
    const Instruction* instruction;
    Id function;
  };

  EntryUses(const Module& module, Id entry) : module_(module), functions_{entry} {
    for (std::vector<Id> waiting{entry}; !waiting.empty();) {
      const std::span<const Instruction> body = module.function(waiting.back());
      waiting.pop_back();
      for (const Instruction& instruction : body) {
        if (instruction.opcode == spv::OpFunctionCall && functions_.insert(instruction.operand(0)).second) {
          waiting.push_back(instruction.operand(0));
        }
      }
    }
    // Only the grammar tells an id from a literal.
    const spvtools::Context context(any_version);
    spvBinaryParse(
        context.CContext(), this, module.words().data(), module.words().size(), nullptr,
        [](void* self, const spv_parsed_instruction_t* parsed) {
          static_cast<EntryUses*>(self)->note(*parsed);
          return SPV_SUCCESS;
        },
        nullptr);
  }

  [[nodiscard]] std::span<const Use> of(Id id) const {
    const auto found = uses_.find(id);
    return found != uses_.end() ? std::span(found->second) : std::span<const Use>();
  }

 private:
  void note(const spv_parsed_instruction_t& parsed) {
    const Instruction& instruction = module_.instructions()[next_++];
    if (instruction.opcode == spv::OpFunction) function_ = instruction.result;
    if (!functions_.contains(function_)) return;
    // Debug information and printing reach no element.
    if (instruction.opcode == spv::OpExtInst) {
      const std::string_view set = module_.definition(instruction.operand(0)).string(0);
      if (set.starts_with("NonSemantic.") || set.find("DebugInfo") != std::string_view::npos) return;
    }
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      if (operand.type == SPV_OPERAND_TYPE_ID) uses_[parsed.words[operand.offset]].push_back({&instruction, function_});
    }
  }

  const Module& module_;
  std::unordered_set<Id> functions_;
  std::unordered_map<Id, std::vector<Use>> uses_;
  std::size_t next_ = 0;
  Id function_ = 0;
};

/// Follows one axis. A carrier is a vector whose component of that number depends on it, or a pointer or an aggregate
/// that may lead to one.
class AxisTracer {
 public:
  /// With `any_use`, it is also read by a test of bounds, or by being stored as data.
  AxisTracer(const Module& module, const EntryUses& uses, std::uint32_t axis, bool any_use)
      : module_(module), uses_(uses), axis_(axis), any_use_(any_use) {}

  bool is_read_from(Id variable) {
    if (!uses_.of(variable).empty()) carry(variable);
    while (!waiting_.empty()) {
      const Id carrier = waiting_.back();
      waiting_.pop_back();
      for (const EntryUses::Use& use : uses_.of(carrier)) follow(carrier, *use.instruction, use.function);
    }
    return is_read_;
  }

 private:
  [[nodiscard]] const Instruction& value_type(Id id) const {
    const Instruction& type = module_.definition(module_.definition(id).type);
    return type.opcode == spv::OpTypePointer ? module_.definition(type.operand(1)) : type;
  }

  static bool is_scalar(const Instruction& type) {
    return type.opcode == spv::OpTypeInt || type.opcode == spv::OpTypeFloat || type.opcode == spv::OpTypeBool;
  }

  void carry(Id id) {
    if (is_scalar(value_type(id))) {
      is_read_ = true;
    } else if (carriers_.insert(id).second) {
      waiting_.push_back(id);
    }
  }

  /// Nothing where it is not a plain constant.
  [[nodiscard]] std::optional<std::uint32_t> constant_index(Id id) const {
    const Instruction& index = module_.definition(id);
    if (index.opcode == spv::OpConstantNull) return 0;
    return index.opcode == spv::OpConstant ? std::optional(index.operand(0)) : std::nullopt;
  }

  /// The axis's own component is not yet read where it is converted, kept in a variable, or put back in its place in a
  /// vector, as by `ivec2(id)`.
  void follow_component(Id component) {
    std::unordered_set<Id> seen{component};
    for (std::vector<Id> waiting{component}; !waiting.empty();) {
      const Id id = waiting.back();
      waiting.pop_back();
      for (const EntryUses::Use& use : uses_.of(id)) {
        const Instruction& user = *use.instruction;
        const Id next = user.opcode == spv::OpStore ? user.operand(0) : user.result;
        if (puts_in_place(user, id)) {
          carry(next);
        } else if (user.opcode == spv::OpStore ? !is_own_variable(module_.definition(next))
                                               : user.opcode != spv::OpLoad && !is_conversion(user.opcode)) {
          is_read_ = true;
        } else if (seen.insert(next).second) {
          waiting.push_back(next);
        }
      }
    }
  }

  static bool is_conversion(spv::Op opcode) {
    return opcode == spv::OpBitcast || (opcode >= spv::OpConvertFToU && opcode <= spv::OpFConvert);
  }

  [[nodiscard]] bool puts_in_place(const Instruction& instruction, Id component) const {
    if (instruction.opcode != spv::OpCompositeConstruct) return false;
    const Instruction& type = value_type(instruction.result);
    const std::span<const std::uint32_t> parts = instruction.operands_from(0);
    return type.opcode == spv::OpTypeVector && parts.size() == type.operand(1) && axis_ < parts.size() &&
           parts[axis_] == component && std::ranges::count(parts, component) == 1;
  }

  static bool is_own_variable(const Instruction& pointer) {
    return pointer.opcode == spv::OpVariable &&
           (pointer.operand(0) == spv::StorageClassFunction || pointer.operand(0) == spv::StorageClassPrivate);
  }

  void follow_indices(Id carrier, const Instruction& instruction, std::span<const std::uint32_t> indices,
                      bool literal) {
    if (!is_scalar(value_type(instruction.result))) return carry(instruction.result);
    const Instruction* type = &value_type(carrier);
    for (const std::uint32_t word : indices) {
      const std::optional<std::uint32_t> index = literal ? word : constant_index(word);
      if (type->opcode == spv::OpTypeVector && index == axis_) return follow_component(instruction.result);
      if (type->opcode == spv::OpTypeVector && !index) is_read_ = true;
      type = &module_.definition(type->operand(type->opcode == spv::OpTypeStruct ? index.value_or(0) : 0));
    }
  }

  void follow_shuffle(Id carrier, const Instruction& shuffle) {
    const std::uint32_t first_size = value_type(shuffle.operand(0)).operand(1);
    // `id.xy` leaves each component in its place, and does not yet read either.
    const std::span<const std::uint32_t> components = shuffle.operands_from(2);
    if (shuffle.operand(0) == carrier && components.size() == 2 && components[0] == 0 && components[1] == 1) {
      if (axis_ < components.size()) carry(shuffle.result);
      return;
    }
    for (const std::uint32_t component : components) {
      const bool second = component >= first_size;
      if (shuffle.operand(second ? 1 : 0) == carrier) is_read_ |= component - (second ? first_size : 0) == axis_;
    }
  }

  void follow_store(Id pointer) {
    const Instruction* root = &module_.definition(pointer);
    while (root->opcode == spv::OpAccessChain || root->opcode == spv::OpInBoundsAccessChain) {
      root = &module_.definition(root->operand(0));
    }
    if (is_own_variable(*root)) return carry(root->result);
    // In a buffer it is only data, but the caller may index with what it gets through a parameter.
    is_read_ |= any_use_ || root->opcode != spv::OpVariable;
  }

  void follow(Id carrier, const Instruction& instruction, Id function) {
    switch (instruction.opcode) {
      case spv::OpCompositeExtract: return follow_indices(carrier, instruction, instruction.operands_from(1), true);
      case spv::OpVectorExtractDynamic:
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain: return follow_indices(carrier, instruction, instruction.operands_from(1), false);
      case spv::OpPtrAccessChain:
      case spv::OpInBoundsPtrAccessChain:
        return follow_indices(carrier, instruction, instruction.operands_from(2), false);
      case spv::OpVectorShuffle: return follow_shuffle(carrier, instruction);
      case spv::OpStore:
      case spv::OpCopyMemory:
        if (instruction.operand(1) == carrier) follow_store(instruction.operand(0));
        return;
      case spv::OpFunctionCall: {
        const std::vector<const Instruction*> parameters = parameters_of(module_, instruction.operand(0));
        for (std::size_t i = 0; i < parameters.size(); ++i) {
          if (instruction.operand(i + 1) == carrier) carry(parameters[i]->result);
        }
        return;
      }
      case spv::OpReturnValue:
        for (const EntryUses::Use& call : uses_.of(function)) {
          if (call.instruction->opcode == spv::OpFunctionCall) carry(call.instruction->result);
        }
        return;
      // A test of bounds picks no element.
      case spv::OpAny:
      case spv::OpAll:
        if (any_use_) break;
        return;
      default: break;
    }
    if (keeps_components(instruction)) return carry(instruction.result);
    const Instruction& type = value_type(carrier);
    is_read_ |= type.opcode != spv::OpTypeVector || axis_ < type.operand(1);
  }

  [[nodiscard]] bool keeps_components(const Instruction& instruction) const {
    const spv::Op opcode = instruction.opcode;
    const auto between = [&](spv::Op first, spv::Op last) { return opcode >= first && opcode <= last; };
    if (opcode == spv::OpCompositeConstruct) return value_type(instruction.result).opcode != spv::OpTypeVector;
    return opcode == spv::OpLoad || opcode == spv::OpPhi || opcode == spv::OpCopyLogical || opcode == spv::OpExtInst ||
           between(spv::OpCompositeInsert, spv::OpCopyObject) ||
           between(spv::OpConvertFToU, spv::OpVectorTimesScalar) || between(spv::OpLogicalEqual, spv::OpNot);
  }

  const Module& module_;
  const EntryUses& uses_;
  std::uint32_t axis_;
  bool any_use_;
  std::unordered_set<Id> carriers_;
  std::vector<Id> waiting_;
  bool is_read_ = false;
};

GridAxes axes_read(const Module& module, const EntryUses& uses, bool any_use) {
  GridAxes result;
  for (const Instruction& variable : module.instructions()) {
    if (variable.opcode != spv::OpVariable || uses.of(variable.result).empty()) continue;
    const auto mark = [&](std::array<bool, 3>& axes) {
      for (std::uint32_t axis = 0; axis < axes.size(); ++axis) {
        axes[axis] |= AxisTracer(module, uses, axis, any_use).is_read_from(variable.result);
      }
    };
    switch (module.literal(variable.result, spv::DecorationBuiltIn).value_or(spv::BuiltInMax)) {
      case spv::BuiltInGlobalLinearId: result.reads_size = true; [[fallthrough]];
      case spv::BuiltInGlobalInvocationId: mark(result.within_group); [[fallthrough]];
      case spv::BuiltInWorkgroupId: mark(result.across_groups); break;
      case spv::BuiltInLocalInvocationId:
      case spv::BuiltInLocalInvocationIndex:
      case spv::BuiltInSubgroupId:
      case spv::BuiltInSubgroupLocalInvocationId: mark(result.within_group); break;
      case spv::BuiltInNumWorkgroups:
      case spv::BuiltInGlobalSize: result.reads_size = true; break;
      default: break;
    }
  }
  return result;
}

}  // namespace

GridAxes grid_axes(const Module& module, std::string_view entry) {
  const auto entry_point = std::ranges::find_if(module.instructions(), [&](const Instruction& each) {
    return each.opcode == spv::OpEntryPoint && each.string(2) == entry &&
           (each.operand(0) == spv::ExecutionModelGLCompute || each.operand(0) == spv::ExecutionModelKernel);
  });
  if (entry_point == module.instructions().end()) bad_request("{} has no compute entry \"{}\"", module.name(), entry);
  const EntryUses uses(module, entry_point->operand(1));
  const GridAxes picking = axes_read(module, uses, false);
  // A shader that picks no element by its ids may still count or list them.
  return picking.across_groups != std::array<bool, 3>{} || picking.within_group != std::array<bool, 3>{}
             ? picking
             : axes_read(module, uses, true);
}

}  // namespace spry::spirv
