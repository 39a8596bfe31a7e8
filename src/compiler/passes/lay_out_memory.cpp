// A private object's lanes are interleaved, so that an access at a uniform index is one vector. That needs every access
// to be in sight and of one size; otherwise the lanes' copies lie one after another.
#include <bit>

#include "compiler/ir/expr.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

constexpr std::uint64_t widest_alignment = 16;

class MemoryLayout : public Rewriter {
 public:
  explicit MemoryLayout(Program& program) : Rewriter(program), consecutive_(find_escaping_objects(program)) {
    for (std::size_t i = 0; i < program.objects.size(); ++i) {
      // Code that sees an address may count on its alignment.
      const std::uint64_t size = program.objects[i].size;
      lane_strides.push_back(consecutive_[i] ? (size + widest_alignment - 1) & ~(widest_alignment - 1) : size);
    }
    std::vector<unsigned> unit(program.objects.size());
    walk(program, [&](const Node* node) {
      if (!is_access(node->op) || node->operands[0]->op != Op::object_base) return;
      const std::uint64_t object = node->operands[0]->immediate;
      const unsigned bytes = bytes_of(node->accessed_type());
      const unsigned earlier = std::exchange(unit[object], bytes);
      if ((earlier != 0 && earlier != bytes) || node->operands[2]->zeros < std::countr_zero(bytes))
        consecutive_[object] = true;
    });
  }

  std::vector<std::uint64_t> lane_strides;  // By object.

 private:
  [[nodiscard]] bool is_private(const Node& base) const {
    const Object* object = program_.object_at(&base);
    return object != nullptr && object->space == Space::invocation;
  }

  Expr lane() { return Expr(builder_, program_.floating(Op::lane_index, Type::i32)).resize(Type::i64); }

  Node* rewrite_value(Node& node, Nodes operands) override {
    if (is_private(node) && consecutive_[node.immediate]) return &node + lane() * lane_strides[node.immediate];
    if (!is_access(node.op)) return Rewriter::rewrite_value(node, std::move(operands));
    if (is_private(*operands[0])) {
      operands[1] = Expr(builder_, operands[1]) * program_.width;
      operands[2] = Expr(builder_, operands[2]) * program_.width + lane() * bytes_of(node.accessed_type());
    }
    if (node.accessed_type() != Type::boolean) return Rewriter::rewrite_value(node, std::move(operands));
    // All ones is how code generation holds a true lane anyway.
    if (node.op == Op::load)
      return !equal(Expr(builder_, builder_.emit(Op::load, Type::i32, operands, 0, node.flags)), 0);
    operands[3] = builder_.select(operands[3], builder_.i32(~0U), builder_.i32(0));
    return Rewriter::rewrite_value(node, std::move(operands));
  }

  std::vector<bool> consecutive_;
};

}  // namespace

void lay_out_memory(Program& program) {
  MemoryLayout layout(program);
  layout.run();
  for (std::size_t i = 0; i < program.objects.size(); ++i) {
    Object& object = program.objects[i];
    if (object.space != Space::invocation) continue;
    object.space = Space::gang;
    object.size = layout.lane_strides[i] * program.width;
  }
}

}  // namespace spry::compiler
