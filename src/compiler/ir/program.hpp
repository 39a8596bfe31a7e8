// The scalar SSA form of one invocation's work.
//
// Control flow is a tree. A sequence is a list of nodes that ends in one terminator; a construct holds sequences; a
// jump names a construct around it. Invocations that part inside a construct meet again at its end, which is how
// SPIR-V's merge blocks survive every pass. A value is visible to the later nodes of its own sequence and to all that
// they hold; it gets further only as a jump's operand.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/ir/op.hpp"

namespace spry::ir {

struct Node;
using Nodes = std::vector<Node*>;
using Sequence = std::vector<Node*>;

struct Construct {
  Sequence body;
  Sequence otherwise;
  Nodes parameters;
  Nodes results;
  Nodes leaves;   // The jumps to it, kept by `Builder` and by `link_jumps`.
  Nodes repeats;  // Likewise.
};

struct Node {
  Op op = Op::constant;
  Type type = Type::none;
  Flags flags = 0;
  std::uint8_t zeros = 0;        // An integer has at least this many trailing zero bits.
  std::uint16_t loop_depth = 0;  // The loops around it, as `Builder` placed it.
  std::uint32_t id = 0;          // Dense, for tables beside the program.
  std::uint32_t location = 0;    // Into `Program::locations`.
  std::uint64_t immediate = 0;
  std::uint64_t max = ~0ULL;  // An integer, taken as unsigned, is at most this, in inactive lanes too.
  Nodes operands;
  Node* target = nullptr;  // The construct of a jump, parameter or result.
  std::unique_ptr<Construct> construct;

  [[nodiscard]] bool is_constant() const { return op == Op::constant; }
  [[nodiscard]] bool is_constant(std::uint64_t bits) const { return op == Op::constant && immediate == bits; }
  [[nodiscard]] bool is_floating() const { return kind_of(op) == OpKind::floating; }
  [[nodiscard]] bool is_jump() const { return op == Op::leave || op == Op::repeat; }
  [[nodiscard]] bool is_non_negative() const { return max <= all_ones(type) / 2; }
  [[nodiscard]] bool has(Flags flag) const { return (flags & flag) != 0; }
  [[nodiscard]] std::int64_t signed_value() const { return sign_extend(immediate, type); }
  /// What a jump's operands become.
  [[nodiscard]] Nodes& destinations() const {
    return op == Op::leave ? target->construct->results : target->construct->parameters;
  }
  /// The type that a load, store or atomic moves.
  [[nodiscard]] Type accessed_type() const { return op == Op::store ? operands[3]->type : type; }
};

enum class Space : std::uint8_t {
  argument,    // Given with each launch: a buffer, the push constants, or a table of further ranges.
  constant,    // Bytes that are part of the code.
  workgroup,   // Shared memory.
  invocation,  // Private memory, and every variable until it is promoted.
  gang,        // Private memory, once the copies of a gang's lanes have been laid out together.
};

/// A piece of memory that accesses cannot leave.
struct Object {
  Space space = Space::invocation;
  std::string name;
  std::uint64_t size = 0;      // Zero for an argument whose size comes with the launch.
  std::uint32_t argument = 0;  // Its index among the launch's ranges.
  bool read_only = false;
  bool aliased = false;      // May overlap another object.
  bool addressable = false;  // A kernel's bare address may lead to it.
  std::string bytes;         // A constant's contents.
};

/// How far a value is known to be the same. Each level includes those before it.
enum class Level : std::uint8_t {
  group,    // In all active invocations of the workgroup.
  gang,     // In all active lanes of a gang.
  affine,   // Lane zero's value plus a constant for each lane.
  varying,  // Nowhere.
};

/// How a value differs between lanes.
struct Shape {
  Level level = Level::varying;
  std::vector<std::int64_t> offsets;  // Of an affine value, from lane zero's. They wrap as the value does.
  // Unless it is varying, lane zero's value equals `residue` in this many low bits.
  std::uint8_t known_bits = 0;
  std::uint64_t residue = 0;
  /// A guess at the step from lane to lane within a run, which is worth testing at run time.
  std::optional<std::int64_t> stride;

  [[nodiscard]] bool is_uniform() const { return level <= Level::gang; }
  [[nodiscard]] bool is_varying() const { return level == Level::varying; }
  [[nodiscard]] std::int64_t offset(std::size_t lane) const { return offsets.empty() ? 0 : offsets[lane]; }
  bool operator==(const Shape&) const = default;
};

/// Carries a value from one `gangs` construct to later ones.
struct Slot {
  Type type = Type::none;
  Shape shape;
};

struct Location {
  std::string_view file;  // In the module. Empty without line information.
  std::uint32_t line = 0;
  std::uint32_t instruction = 0;  // Its index in the module.
};

class Program {
 public:
  Program(std::uint32_t width, std::uint32_t invocations) : width(width), invocations(invocations) {}

  /// A node that is in no sequence yet.
  Node* make(Op op, Type type = Type::none, Nodes operands = {}, std::uint64_t immediate = 0);
  Node* make_jump(Op op, Node* target, Nodes operands = {});
  /// A further parameter or result of a construct.
  Node* add_joined(Op op, Node* construct, Type type);
  /// The one node for a floating operation.
  Node* floating(Op op, Type type, std::uint64_t immediate = 0);
  Node* constant(Type type, std::uint64_t bits) { return floating(Op::constant, type, bits & all_ones(type)); }
  /// Adds an object and gives its base.
  Node* add_object(Object object);
  /// The size of the object that has this base.
  Node* size_of(const Node* base);
  /// The object that has this base, or null where the base is computed.
  [[nodiscard]] const Object* object_at(const Node* base) const {
    return base->op == Op::object_base ? &objects[base->immediate] : nullptr;
  }

  [[nodiscard]] std::size_t node_count() const { return nodes_.size(); }
  [[nodiscard]] std::uint32_t gang_count() const { return (invocations + width - 1) / width; }

  std::uint32_t width;        // Lanes in a gang.
  std::uint32_t invocations;  // In a workgroup.
  /// How many neighbouring lanes differ only in x, and so tend to touch neighbouring memory.
  std::uint32_t run_length = width;
  /// No workgroup count is higher.
  std::array<std::uint32_t, 3> most_groups{INT32_MAX, INT32_MAX, INT32_MAX};
  bool is_kernel = false;       // Whether its pointers can be bare addresses, and its memory has no types.
  bool keeps_loads = false;     // Until its checks are added, loads are not merged or moved, and only constants fold.
  bool flat_addresses = false;  // See `LowerOptions`.
  bool has_fma = true;          // Whether the target fuses a product and a sum in one instruction.
  std::uint64_t largest_argument = ~0ULL;  // No object of `Space::argument` has more bytes.
  Node* root = nullptr;                    // A block without results.
  std::vector<Object> objects;
  std::vector<Slot> slots;
  std::vector<Location> locations{Location{}};

 private:
  std::deque<Node> nodes_;
  std::map<std::tuple<Op, Type, std::uint64_t>, Node*> floating_;
};

/// Visits each node of a sequence in program order, a construct before what it holds.
template <class Visit>
void walk(const Sequence& sequence, const Visit& visit) {
  for (Node* node : sequence) {
    visit(node);
    if (node->construct) {
      walk(node->construct->body, visit);
      walk(node->construct->otherwise, visit);
    }
  }
}

template <class Visit>
void walk(const Program& program, const Visit& visit) {
  walk(Sequence{program.root}, visit);
}

/// Lists each construct's jumps again, after a pass has changed them in place.
void link_jumps(const Program& program);

/// For each object, whether its base is used other than as the base of an access.
std::vector<bool> find_escaping_objects(const Program& program);

/// Whether a node has no effect and gives the same value wherever its operands are visible.
bool is_movable(const Program& program, const Node& node);

/// The program as text, for tests and for `SPRY_DEBUG`.
std::string print(const Program& program);

/// Throws an internal error that names the first broken invariant.
void verify(const Program& program);

}  // namespace spry::ir
