// Builds a program in order and simplifies it on the way: it folds, reuses equal values, lifts invariant ones out of
// loops, and flattens constructs that need not exist. Building a program again is therefore the optimiser.
#pragma once

#include <array>
#include <unordered_map>

#include "compiler/ir/program.hpp"

namespace spry::ir {

/// A place in memory: an object's base and size, and a byte offset into it. All are 64-bit integers.
struct Address {
  Node* base = nullptr;
  Node* size = nullptr;
  Node* offset = nullptr;
};

class Builder {
 public:
  /// Starts a new root; `finish` makes it the program's.
  explicit Builder(Program& program);
  void finish();

  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] Node* root() const { return frames_.front().construct; }
  /// False after a jump. Nodes can still be built then, but they are dropped.
  [[nodiscard]] bool reachable() const { return frames_.back().reachable; }

  std::uint32_t location = 0;  // Given to each new node.
  Flags float_flags = 0;       // Given to each new float operation.

  Node* constant(Type type, std::uint64_t bits) { return program_.constant(type, bits); }
  Node* boolean(bool value) { return constant(Type::boolean, value ? 1 : 0); }
  Node* i32(std::uint32_t value) { return constant(Type::i32, value); }
  Node* i64(std::uint64_t value) { return constant(Type::i64, value); }
  Node* real(Type type, double value);

  /// Any operation that is not control flow.
  Node* emit(Op op, Type type, Nodes operands, std::uint64_t immediate = 0, Flags flags = 0);
  Node* unary(Op op, Node* a) { return emit(op, a->type, {a}); }
  Node* binary(Op op, Node* a, Node* b, Flags flags = 0) {
    return emit(op, is_comparison(op) ? Type::boolean : a->type, {a, b}, 0, flags);
  }
  Node* convert(Op op, Type type, Node* a, Flags flags = 0) { return emit(op, type, {a}, 0, flags); }
  Node* select(Node* condition, Node* a, Node* b) { return emit(Op::select, a->type, {condition, a, b}); }
  Node* logical_not(Node* a) { return binary(Op::bit_xor, a, boolean(true)); }
  /// An integer at another width.
  Node* resize(Node* a, Type type, bool is_signed);

  /// The start of a new object.
  Address allocate(Object object);
  Address displace(const Address& address, Node* bytes);
  Address displace(const Address& address, std::uint64_t bytes) { return displace(address, i64(bytes)); }
  /// The address of an array's element. The index is signed.
  Address element(const Address& array, Node* index, std::uint64_t stride);
  Node* load(Type type, const Address& address, Flags flags = 0);
  void store(const Address& address, Node* value, Flags flags = 0);

  Node* open_block();
  Node* open_branch(Node* condition);
  void open_otherwise();
  Node* open_loop(const Nodes& first_values);
  /// Ends the innermost construct and gives its results. A sequence that is still reachable leaves it without operands.
  Nodes close();
  void leave(Node* construct, Nodes results = {});
  void repeat(Node* loop, Nodes parameters = {});

  template <class Body>
  void when(Node* condition, const Body& body) {
    open_branch(condition);
    body();
    close();
  }

  /// Calls `body` once, with an index that goes from zero to below `count` at run time.
  template <class Body>
  void count_up(Node* count, const Body& body) {
    Node* loop = open_loop({constant(count->type, 0)});
    Node* index = loop->construct->parameters[0];
    when(binary(Op::ule, count, index), [&] { leave(loop); });
    body(index);
    repeat(loop, {binary(Op::add, index, constant(count->type, 1))});
    close();
  }

 private:
  using Key = std::array<std::uint64_t, 4>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };

  struct Frame {
    Node* construct = nullptr;
    Sequence* sequence = nullptr;
    bool entered = true;  // Whether the construct's start is reachable.
    bool reachable = true;
    std::vector<Key> known;  // The entries of `values_` that end with the sequence.
  };

  Node* find_or_place(Node& wanted);
  Node* load_constant(const Node& load, bool keeps_faults);
  Node* place(Node& wanted, std::size_t loop_depth, const Key* key);
  [[nodiscard]] std::uint64_t last_write_to(const Node* base) const;
  void note_write(const Node& node);

  Node* open(Op op, Nodes operands);
  void end_sequence();
  void jump(Op op, Node* target, Nodes operands);
  bool merge_with_guard(Op op, Node* target, Nodes& operands);
  Nodes splice(Sequence& sequence, const Node* construct);
  Nodes close_branch(Node* branch);
  Nodes place_construct(Node* construct);
  [[nodiscard]] bool is_cheap(Sequence::const_iterator first, Sequence::const_iterator last) const;

  Program& program_;
  std::vector<Frame> frames_;
  std::vector<std::size_t> loop_frames_;
  std::unordered_map<Key, Node*, KeyHash> values_;
  // Ticks of a clock that every write advances; a load is reused only while its object's tick is unchanged.
  std::uint64_t last_write_ = 0;
  std::uint64_t last_write_anywhere_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> last_write_by_object_;
};

}  // namespace spry::ir
