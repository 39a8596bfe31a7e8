// Divergence analysis: how each value differs between invocations, and how widely each jump is taken together.
//
// A value is uniform when it is the same in the invocations that are active where it is made. So a counter stays
// uniform in a loop that lanes leave one by one, and only the loop's results vary.
#pragma once

#include "compiler/ir/program.hpp"

namespace spry::compiler {

/// A level here is how widely invocations arrive together: `varying` means that a gang's lanes arrive apart.
struct Flow {
  ir::Level leave = ir::Level::group;   // At the construct's end.
  ir::Level repeat = ir::Level::group;  // At a loop's start.
  ir::Level escape = ir::Level::group;  // Of the jumps that go past its end.
};

class Shapes {
 public:
  explicit Shapes(const ir::Program& program);

  const ir::Shape& operator[](const ir::Node* value) const { return shapes_[value->id]; }
  [[nodiscard]] const Flow& flow(const ir::Node* construct) const { return flows_[construct->id]; }
  /// How widely invocations arrive together where a jump goes.
  [[nodiscard]] ir::Level arrival(const ir::Node* jump) const {
    return jump->op == ir::Op::leave ? flow(jump->target).leave : flow(jump->target).repeat;
  }

 private:
  void visit(const ir::Node& node);
  void visit_jump(const ir::Node& jump);
  void raise(ir::Level& level, ir::Level to);
  void join(const ir::Nodes& destinations, const ir::Nodes& values, ir::Level arrival);

  const ir::Program& program_;
  std::vector<ir::Shape> shapes_;
  std::vector<Flow> flows_;
  std::vector<bool> reached_;
  std::vector<const ir::Node*> open_;
  bool changed_ = false;
  int round_ = 0;
};

/// The shape of a node that is not a parameter or result, given its operands'.
ir::Shape derive_shape(const ir::Program& program, const ir::Node& node, const Shapes& shapes);

}  // namespace spry::compiler
