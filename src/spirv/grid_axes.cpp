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

constexpr unsigned all_axes = 0b111;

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

/// A carrier is a vector whose component N depends on axis N, or a pointer or an aggregate that may lead to one.
class AxisTracer {
 public:
  AxisTracer(const Module& module, const EntryUses& uses) : module_(module), uses_(uses) {}

  /// A bit for each axis of the built-in variable that is read.
  unsigned trace(Id variable) {
    if (!uses_.of(variable).empty()) carry(variable);
    while (!waiting_.empty()) {
      const Id carrier = waiting_.back();
      waiting_.pop_back();
      for (const EntryUses::Use& use : uses_.of(carrier)) follow(carrier, *use.instruction, use.function);
    }
    return axes_;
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
      axes_ = all_axes;
    } else if (carriers_.insert(id).second) {
      waiting_.push_back(id);
    }
  }

  void read_component(std::uint32_t index) { axes_ |= index < 3 ? 1U << index : 0; }

  /// Nothing where it is not a plain constant.
  [[nodiscard]] std::optional<std::uint32_t> constant_index(Id id) const {
    const Instruction& index = module_.definition(id);
    if (index.opcode == spv::OpConstantNull) return 0;
    return index.opcode == spv::OpConstant ? std::optional(index.operand(0)) : std::nullopt;
  }

  void follow_indices(Id carrier, const Instruction& instruction, std::span<const std::uint32_t> indices,
                      bool literal) {
    if (!is_scalar(value_type(instruction.result))) return carry(instruction.result);
    const Instruction* type = &value_type(carrier);
    for (const std::uint32_t word : indices) {
      const std::optional<std::uint32_t> index = literal ? word : constant_index(word);
      if (type->opcode == spv::OpTypeVector && index) return read_component(*index);
      if (type->opcode == spv::OpTypeVector) axes_ = all_axes;
      type = &module_.definition(type->operand(type->opcode == spv::OpTypeStruct ? index.value_or(0) : 0));
    }
  }

  void follow_shuffle(Id carrier, const Instruction& shuffle) {
    const std::uint32_t first_size = value_type(shuffle.operand(0)).operand(1);
    for (const std::uint32_t component : shuffle.operands_from(2)) {
      const bool second = component >= first_size;
      if (shuffle.operand(second ? 1 : 0) == carrier) read_component(component - (second ? first_size : 0));
    }
  }

  void follow_store(Id pointer) {
    const Instruction* root = &module_.definition(pointer);
    while (root->opcode == spv::OpAccessChain || root->opcode == spv::OpInBoundsAccessChain) {
      root = &module_.definition(root->operand(0));
    }
    const bool is_own = root->opcode == spv::OpVariable &&
                        (root->operand(0) == spv::StorageClassFunction || root->operand(0) == spv::StorageClassPrivate);
    if (is_own) return carry(root->result);
    // In a buffer it is only data, but the caller may index with what it gets through a parameter.
    if (root->opcode != spv::OpVariable) axes_ = all_axes;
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
      case spv::OpAll: return;
      default: break;
    }
    if (keeps_components(instruction)) return carry(instruction.result);
    const Instruction& type = value_type(carrier);
    axes_ |= type.opcode == spv::OpTypeVector && type.operand(1) == 2 ? 0b11 : all_axes;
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
  std::unordered_set<Id> carriers_;
  std::vector<Id> waiting_;
  unsigned axes_ = 0;
};

}  // namespace

GridAxes grid_axes(const Module& module, std::string_view entry) {
  const auto entry_point = std::ranges::find_if(module.instructions(), [&](const Instruction& each) {
    return each.opcode == spv::OpEntryPoint && each.string(2) == entry &&
           (each.operand(0) == spv::ExecutionModelGLCompute || each.operand(0) == spv::ExecutionModelKernel);
  });
  if (entry_point == module.instructions().end()) bad_request("{} has no compute entry \"{}\"", module.name(), entry);
  const EntryUses uses(module, entry_point->operand(1));
  GridAxes result;
  for (const Instruction& variable : module.instructions()) {
    if (variable.opcode != spv::OpVariable || uses.of(variable.result).empty()) continue;
    const auto mark = [&](std::array<bool, 3>& axes) {
      const unsigned read = AxisTracer(module, uses).trace(variable.result);
      for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis] |= (read >> axis & 1) != 0;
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

}  // namespace spry::spirv
