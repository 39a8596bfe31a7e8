// The state that all of lowering shares, and the opcode families that it is split into.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/expr.hpp"
#include "compiler/lower/grid.hpp"
#include "compiler/lower/modes.hpp"
#include "compiler/lower/types.hpp"
#include "spirv/kernels.hpp"
#include "spirv/pointers.hpp"

namespace spry::compiler {

using ir::Address;
using ir::Expr;
using ir::Node;
using ir::Nodes;
using ir::Op;
using ir::Type;
using spirv::Id;
using spirv::Instruction;
using Exprs = std::vector<Expr>;
/// Gives one component of a result from that of each operand.
using Componentwise = std::function<Expr(const Exprs&)>;

constexpr std::uint32_t quad_lanes = 4;

/// What a SPIR-V id stands for: its scalars in order. A pointer is its address, and so is a value that stays in
/// memory, where nothing changes it.
struct Value {
  static constexpr std::size_t address_parts = 3;

  Value() = default;
  Value(Nodes parts) : parts(std::move(parts)) {}
  Value(const Exprs& parts) : parts(parts.begin(), parts.end()) {}
  Value(const Expr& scalar) : parts{scalar.node()} {}
  Value(const Address& address, const Placement& placement = {})
      : parts{address.base, address.size, address.offset}, placement(placement) {}

  [[nodiscard]] Address address() const { return {parts.at(0), parts.at(1), parts.at(2)}; }

  Nodes parts;
  Placement placement;  // Of what a pointer points to.
};

/// A typed piece of memory.
struct Place {
  Address address;
  const TypeInfo* type = nullptr;
  Placement placement;
};

/// What lowering keeps about a Kernel module.
struct KernelState {
  using Cell = std::pair<const Node*, std::uint64_t>;  // An object's base, and a constant offset.

  spirv::ParameterAttributes attributes;
  TypeTable temporary_types;              // In a shader's layout, for variables that no pointer can reach.
  std::map<Cell, Node*> launch_pointers;  // The addresses inside struct arguments, each in terms of its own object.
  // An image or sampler is never really in memory, where a pointer could change it. Each variable is set only once.
  std::map<Cell, Nodes> stored_handles;
  std::optional<Address> dynamic_shared;
  std::vector<Id> placed_constants;  // Those that took code, which later instructions may not be able to see.
  bool forbids_contraction = false;
};

/// The float products that only one instruction uses.
std::unordered_set<Id> find_fusable_products(const spirv::Module& module);

class FragmentStage;
class Printing;

class Lowering {
 public:
  Lowering(const spirv::Module& module, const LowerOptions& options, const Grid& grid, Lowered& output);

  const spirv::Module& module;
  const LowerOptions& options;
  const Grid grid;
  const EntryModes modes;
  ir::Builder builder;
  std::optional<KernelState> kernel;  // Set for a Kernel module.
  TypeTable types;
  FragmentStage* fragment = nullptr;  // Set while a fragment entry is lowered.
  bool exact_floats = false;          // As if every operation were decorated NoContraction.
  /// Who runs, for reports: the global id, a vertex's index and instance, or a fragment's pixel.
  Exprs invocation;
  /// In a fragment shader, a boolean variable that holds in the lanes that only serve their neighbours.
  std::optional<Address> helper;
  std::shared_ptr<Printing> printing;  // Null where nothing is printed, traced or searched for NaNs.
  const std::unordered_set<Id> fusable_products = find_fusable_products(module);
  /// Where the lanes exchange the factors of cooperative matrix products, by the bytes that a gang needs.
  std::map<std::uint64_t, Address> matrix_factors;

  Lowered& output() { return output_; }

  // Values (lower.cpp).
  const Value& value(Id id);
  void define(Id id, Value value);
  const TypeInfo& type_of(Id id) { return types[module.definition(id).type]; }
  Expr expr(Node* node) { return {builder, node}; }
  Expr u32(std::uint32_t literal) { return expr(builder.i32(literal)); }
  Expr scalar(Id id) { return expr(value(id).parts.at(0)); }
  Exprs components(Id id);
  std::uint64_t literal(Id id) { return constant_bits(module.definition(id)); }
  /// Calls `function` with one component of each value at a time. A scalar goes with every component.
  template <class Function>
  Exprs map(std::span<const Id> ids, const Function& function);
  /// Lowers an instruction that is not a block's label or terminator.
  void lower(const Instruction& instruction);
  /// Makes an instruction the origin of the nodes that follow.
  void locate(const Instruction& instruction);

  /// Ends the reuse of `KernelState::placed_constants`.
  void forget_placed_constants();

  // Constants (constants.cpp).
  Value constant(const Instruction& instruction);
  Value zero(const TypeInfo& type, Op op = Op::constant);
  /// A constant in memory of its own.
  Place constant_place(Id id);

  // Memory (memory.cpp).
  Place place(Id pointer);
  /// What an instruction finds behind a pointer that it takes to point to `type`; zero leaves that to the pointer.
  Place place_as(Id pointer, Id type);
  Place allocate(const TypeInfo& type, std::string_view name = {}, ir::Space space = ir::Space::invocation);
  /// A variable of our own making, such as a phi's.
  Place temporary(Id type, std::string_view name = {});
  Place child(const Place& parent, std::uint64_t index);
  Place element(const Place& parent, Node* index);
  Value load(const Place& from);
  void store(const Place& to, const Value& value);
  void copy(const Place& to, const Place& from);
  /// For a pointer that is cast or stepped, which must not give a shader a way to forge a base and size.
  void require_plain_pointee(Id pointer_type, const Placement& placement);
  /// The object that a raw address lies in, and the offset into it.
  Address resolve(Node* raw_address, spv::StorageClass storage = spv::StorageClassGeneric);
  /// One of the IR's look-ups, for a kernel.
  Node* look_up(Op question, Node* address, bool is_global = false);
  Expr raw_address(const Address& address) {
    return expr(address.base).apply(Op::add, address.offset, ir::flag::displaces);
  }

  // Variables (variables.cpp).
  void initialise_variables();
  Value global_variable(const Instruction& variable);
  Value private_variable(const Instruction& variable);
  Placement placement_in(spv::StorageClass storage) const;
  Address argument(const Argument& wanted, std::string_view name);
  /// The argument that has this base, if any.
  [[nodiscard]] std::optional<Argument> argument_at(const Node* base) const;

  // Control flow (control.cpp).
  Value call(Id function, std::vector<Value> arguments);

 private:
  void require_room() const;
  Value workgroup_variable(const Instruction& variable, const TypeInfo& type);
  Value buffer_variable(const Instruction& variable, const TypeInfo& type);
  Value image_variable(const Instruction& variable, const TypeInfo& type);

  Lowered& output_;
  std::unordered_map<Id, Value> values_;  // Without recursion, each inlined copy can simply replace the last one's.
  std::unordered_map<Id, Place> constant_places_;
  std::unordered_map<Id, Id> constant_variables_;    // Variables that only ever hold one constant.
  std::unordered_set<const Node*> trusted_objects_;  // The bases of those that hold bases and sizes.
  std::vector<Address> argument_addresses_;
  std::optional<Address> workgroup_blocks_;  // The memory that explicitly laid out shared blocks all alias.
  std::vector<Id> call_stack_;
  ir::Location line_;
  unsigned constant_depth_ = 0;
  std::size_t inlined_instructions_ = 0;
  std::uint64_t constant_bytes_ = 0;
};

template <class Function>
Exprs Lowering::map(std::span<const Id> ids, const Function& function) {
  std::size_t count = 0;
  for (const Id id : ids) count = std::max(count, value(id).parts.size());
  Exprs results;
  for (std::size_t i = 0; i < count; ++i) {
    Exprs operands;
    for (const Id id : ids) {
      const Nodes& parts = value(id).parts;
      operands.push_back(expr(parts.at(parts.size() == 1 ? 0 : i)));
    }
    results.push_back(function(operands));
  }
  return results;
}

/// Each family gives an instruction's value, an empty one where it has none, or nothing for another family's opcode.
using Lowers = std::optional<Value>;
Lowers lower_arithmetic(Lowering& lowering, const Instruction& instruction);
/// The sums and differences that are fused with a product.
Lowers lower_contraction(Lowering& lowering, const Instruction& instruction);
Lowers lower_conversion(Lowering& lowering, const Instruction& instruction);
Lowers lower_linear_algebra(Lowering& lowering, const Instruction& instruction);
Lowers lower_composite(Lowering& lowering, const Instruction& instruction);
Lowers lower_pointer(Lowering& lowering, const Instruction& instruction);
Lowers lower_synchronisation(Lowering& lowering, const Instruction& instruction);
Lowers lower_subgroup(Lowering& lowering, const Instruction& instruction);
Lowers lower_quad(Lowering& lowering, const Instruction& instruction);
Lowers lower_cooperative_matrix(Lowering& lowering, const Instruction& instruction);
/// The dot product of floats that are not IEEE's. Any other arithmetic on them is refused.
Lowers lower_small_float(Lowering& lowering, const Instruction& instruction);
Lowers lower_image(Lowering& lowering, const Instruction& instruction);
/// OpenCL.std, the imports that stand for built-in functions, and the instructions that only kernels have.
Lowers lower_kernel_library(Lowering& lowering, const Instruction& instruction);
/// Sets `Lowering::printing`, before any control flow.
void start_printing(Lowering& lowering);
/// The printf of shaders and of kernels.
Lowers lower_print(Lowering& lowering, const Instruction& instruction);
/// Adds the trace, and the search for NaNs, after an instruction.
void print_observations(Lowering& lowering, const Instruction& instruction);
/// Adds the trace before an instruction or a terminator.
void print_arrival(Lowering& lowering, const Instruction& instruction);
Value lower_glsl_instruction(Lowering& lowering, const Instruction& instruction);

/// What an instruction's float operations may do.
ir::Flags float_flags_of(Lowering& lowering, const Instruction& instruction);

const Instruction& find_entry(const spirv::Module& module, std::string_view name, spv::ExecutionModel model);
void lower_vertex_stage(Lowering& lowering);

/// The components of a compute shader's built-in input; none for one that we lack.
Exprs compute_built_in(Lowering& lowering, spv::BuiltIn built_in);

/// The image, sampler or sampled image that a descriptor stands for.
Nodes load_handle(Lowering& lowering, const Place& descriptor);

/// Finds the variables that hold one constant and are only read, so that a table need not be copied to be indexed.
std::unordered_map<Id, Id> find_constant_variables(const spirv::Module& module);

/// How many lanes share a cooperative matrix: a gang, or as many as each gang has where the last is not full.
std::uint32_t matrix_lanes(const Grid& grid);
bool gives_cooperative_matrix(Lowering& lowering, const Instruction& instruction);

// Pieces that several families use.
/// Each is empty for another family's opcode.
Componentwise arithmetic_function(spv::Op opcode);
Componentwise conversion_function(Lowering& lowering, const Instruction& instruction);
/// The place behind a pointer operand. An untyped one points to what the instruction reads or writes, or else to bytes.
Place operand_place(Lowering& lowering, const Instruction& instruction, std::size_t pointer);
/// Likewise, with the memory operands that start at `mask_index`.
Place accessed_place(Lowering& lowering, const Instruction& instruction, std::size_t pointer, std::size_t mask_index);
inline spv::StorageClass storage_of(const Instruction& variable) {
  return static_cast<spv::StorageClass>(variable.operand(0));
}
template <Op op>
Expr unary(const Exprs& x) {
  return x[0].apply(op);
}

template <Op op>
Expr binary(const Exprs& x) {
  return x[0].apply(op, x[1]);
}

/// A composite with the same value in every place.
Value replicate(Lowering& lowering, const TypeInfo& type, const Value& part);
Expr dot(const Exprs& a, const Exprs& b);
Expr determinant(const Exprs& matrix, std::size_t order);
Exprs inverse(const Exprs& matrix, std::size_t order);
/// The same bits as components of another type, the first component lowest.
Exprs reinterpret(const Exprs& from, Type to);
/// 64 lanes' bits as SPIR-V's four words.
Exprs ballot_words(const Expr& bits);

}  // namespace spry::compiler
