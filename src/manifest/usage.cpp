// A handle is a value that can lead to a resource: a pointer into one, an image, or anything that holds such a value.
// Each handle is a node, with an edge to each handle that it may have come from. A read or a write marks a node, and
// marks flow along the edges until they reach variables. A variable has one node in each function that names it, so
// when two entries pass different images to one function, each is charged only for its own.
#include "manifest/usage.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <unordered_set>

#include "spirv/names.hpp"
#include "spirv/pointers.hpp"
#include "spirv/queries.hpp"
#include "spirv/recent.hpp"

namespace spry::manifest {
namespace {

using spirv::Id;
using spirv::Instruction;

static_assert((Access::read | Access::write) == Access::read_write);

/// What an instruction does to the handle that is its first operand.
Access access_by(spv::Op opcode) {
  if (opcode == spirv::recent::op_cooperative_matrix_store) return Access::write;
  if (opcode >= spv::OpImageQueryFormat && opcode <= spv::OpImageQuerySamples) return Access::none;
  switch (opcode) {
    case spv::OpArrayLength:
    case spv::OpPtrEqual:
    case spv::OpPtrNotEqual:
    case spv::OpPtrDiff: return Access::none;
    case spv::OpImageWrite:
    case spv::OpAtomicStore:
    case spv::OpAtomicFlagClear:
    case spv::OpCooperativeMatrixStoreNV: return Access::write;
    case spv::OpAtomicLoad: return Access::read;
    default: break;
  }
  return spirv::is_atomic(opcode) || opcode == spv::OpAtomicFlagTestAndSet ? Access::read_write : Access::read;
}

/// The operands that an instruction's result is made from, where it only passes handles on.
std::span<const Id> passed_on(const Instruction& instruction) {
  const auto first = [&](std::size_t count) {
    return instruction.operands.first(std::min(count, instruction.operands.size()));
  };
  if (instruction.opcode == spirv::recent::op_composite_construct_replicate) return first(1);
  if (const auto chain = spirv::as_access_chain(instruction))
    return instruction.operands.subspan(chain->base_type != 0 ? 1 : 0, 1);
  switch (instruction.opcode) {
    case spv::OpImageTexelPointer:
    case spv::OpImage:
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
    case spv::OpBitcast:
    case spv::OpCompositeExtract: return first(1);
    case spv::OpSampledImage:
    case spv::OpCompositeInsert: return first(2);
    case spv::OpSelect:
    case spv::OpPhi:
    case spv::OpCompositeConstruct: return instruction.operands;  // Conditions and labels are no handles.
    case spv::OpVariable: return instruction.operands_from(1);
    default: return {};
  }
}

bool is_local(std::uint32_t storage) {
  return storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate;
}

class Graph {
 public:
  explicit Graph(const spirv::Module& module) : module_(module) {}

  std::unordered_map<Id, Usage::Function> run() {
    for (const Instruction& instruction : module_.instructions()) {
      if (instruction.opcode == spv::OpFunction) {
        function_ = instruction.result;
      } else if (instruction.opcode == spv::OpFunctionEnd) {
        function_ = 0;
      } else if (function_ != 0 && !instruction.operands.empty()) {
        visit(instruction);
      }
    }
    spread_marks();
    for (const auto& [key, node] : nodes_) {
      if (key >> 32 != 0) functions_[key >> 32].variables.emplace_back(static_cast<Id>(key), node.access);
    }
    return std::move(functions_);
  }

 private:
  struct Node {
    Access access = Access::none;
    std::vector<Node*> sources;
  };

  void visit(const Instruction& instruction) {
    if (const std::span<const Id> sources = passed_on(instruction); !sources.empty()) {
      for (const Id source : sources) alias(instruction.result, source);
      return;
    }
    if (instruction.opcode == spirv::recent::op_untyped_array_length) return mark(instruction.operand(1), Access::none);
    const Id first = instruction.operand(0);
    switch (instruction.opcode) {
      case spv::OpLine:
      case spv::OpVariable: break;
      case spv::OpLoad:
        if (!connect(node_of(instruction.result), node_of(first))) mark(first, Access::read);
        break;
      case spv::OpStore:
      case spv::OpCopyMemory:
      case spv::OpCopyMemorySized: copy(first, instruction.operand(1)); break;
      case spv::OpFunctionCall: call(instruction); break;
      case spv::OpReturnValue: connect(&nodes_[function_], node_of(first)); break;
      case spv::OpRayQueryInitializeKHR: mark(instruction.operand(1), Access::read); break;
      case spv::OpExtInst: extended(instruction); break;
      case spv::OpPtrEqual:
      case spv::OpPtrNotEqual:
      case spv::OpPtrDiff: mark(instruction.operand(1), Access::none); [[fallthrough]];
      default:
        // An opcode that the headers do not know may have its type and result among its operands.
        for (const Id operand : instruction.operands.first(is_known(instruction) ? 1 : 3)) {
          mark(operand, access_by(instruction.opcode));
        }
    }
  }

  bool is_known(const Instruction& instruction) {
    if (instruction.opcode <= spv::OpPtrDiff || instruction.operands.size() < 3) return true;
    const auto [known, is_new] = known_opcodes_.emplace(instruction.opcode, false);
    if (is_new) known->second = spirv::is_known(instruction.opcode);
    return known->second;
  }

  void copy(Id target, Id source) {
    if (holds_handles(target)) {
      connect(node_of(target), node_of(source));
      return;
    }
    mark(target, Access::write);
    mark(source, Access::read);
  }

  /// A function's own id stands for what it returns.
  void call(const Instruction& instruction) {
    const Id callee = instruction.operand(0);
    functions_[function_].callees.push_back(callee);
    connect(node_of(instruction.result), &nodes_[callee]);
    const std::vector<const Instruction*> parameters = spirv::parameters_of(module_, callee);
    const std::span<const Id> arguments = instruction.operands_from(1);
    for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
      alias(parameters[i]->result, arguments[i]);
    }
  }

  void extended(const Instruction& instruction) {
    const Instruction& set = module_.definition(instruction.operand(0));
    if (set.opcode != spv::OpExtInstImport || set.string(0) != "GLSL.std.450") return;
    const std::uint32_t number = instruction.operand(1);
    if (number == GLSLstd450Modf || number == GLSLstd450Frexp) mark(instruction.operand(3), Access::write);
  }

  /// A handle that is stored through one pointer to local memory may be loaded through the other.
  void alias(Id derived, Id source) {
    Node* source_node = node_of(source);
    if (source_node == nullptr) return;
    if (connect(node_of(derived), source_node) && holds_handles(derived)) connect(source_node, node_of(derived));
  }

  static bool connect(Node* derived, Node* source) {
    if (derived == nullptr || source == nullptr) return false;
    derived->sources.push_back(source);
    return true;
  }

  void mark(Id value, Access access) {
    if (Node* node = node_of(value); node != nullptr && !holds_handles(value)) node->access = node->access | access;
  }

  /// Null for a value that is no handle.
  Node* node_of(Id value) {
    const Instruction* definition = module_.find(value);
    if (definition == nullptr || !is_handle(definition->type)) return nullptr;
    const bool is_resource = spirv::is_variable(definition->opcode) && !is_local(definition->operand(0));
    return &nodes_[is_resource ? std::uint64_t{function_} << 32 | value : value];
  }

  /// Whether a value points to local memory with handles in it.
  bool holds_handles(Id value) {
    const Instruction* definition = module_.find(value);
    const Instruction* type = definition == nullptr ? nullptr : module_.find(definition->type);
    return type != nullptr && type->opcode == spv::OpTypePointer && is_local(type->operand(0)) &&
           is_handle(type->result);
  }

  bool is_handle(Id id, int depth = 0) {
    constexpr int deepest = 512;  // Only forward pointers can lead deeper than types may nest.
    const Instruction* type = module_.find(id);
    if (type == nullptr || depth > deepest) return false;
    if (const auto [known, is_new] = handle_types_.emplace(id, false); !is_new) return known->second;
    const auto inner = [&](Id part) { return is_handle(part, depth + 1); };
    bool result = false;
    switch (type->opcode) {
      case spv::OpTypeImage:
      case spv::OpTypeSampler:
      case spv::OpTypeSampledImage:
      case spv::OpTypeAccelerationStructureKHR: result = true; break;
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray: result = inner(type->operand(0)); break;
      case spv::OpTypeStruct: result = std::ranges::any_of(type->operands, inner); break;
      case spv::OpTypePointer:
        result = is_local(type->operand(0)) ? inner(type->operand(1))
                                            : type->operand(0) != spv::StorageClassPhysicalStorageBuffer;
        break;
      default:
        result = type->opcode == spirv::recent::op_type_untyped_pointer && !is_local(type->operand(0)) &&
                 type->operand(0) != spv::StorageClassPhysicalStorageBuffer;
    }
    return handle_types_[id] = result;
  }

  /// A node's mark can grow only twice, so this takes linear time.
  void spread_marks() {
    std::vector<Node*> pending;
    pending.reserve(nodes_.size());
    for (auto& [key, node] : nodes_) pending.push_back(&node);
    while (!pending.empty()) {
      const Node* node = pending.back();
      pending.pop_back();
      for (Node* source : node->sources) {
        if ((source->access | node->access) == source->access) continue;
        source->access = source->access | node->access;
        pending.push_back(source);
      }
    }
  }

  const spirv::Module& module_;
  Id function_ = 0;
  std::unordered_map<std::uint64_t, Node> nodes_;  // By id; a resource variable's has its function in the upper half.
  std::unordered_map<Id, bool> handle_types_;
  std::unordered_map<spv::Op, bool> known_opcodes_;
  std::unordered_map<Id, Usage::Function> functions_;
};

}  // namespace

Usage::Usage(const spirv::Module& module) : functions_(Graph(module).run()) {}

std::map<Id, Access> Usage::from(Id function) const {
  std::map<Id, Access> variables;
  std::unordered_set<Id> seen{function};
  for (std::vector<Id> pending{function}; !pending.empty();) {
    const auto found = functions_.find(pending.back());
    pending.pop_back();
    if (found == functions_.end()) continue;
    for (const auto& [variable, access] : found->second.variables) variables[variable] = variables[variable] | access;
    for (const Id callee : found->second.callees) {
      if (seen.insert(callee).second) pending.push_back(callee);
    }
  }
  return variables;
}

}  // namespace spry::manifest
