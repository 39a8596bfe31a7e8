#pragma once

#include "compiler/ir/builder.hpp"

namespace spry::compiler {

/// Builds a program again, node by node. A pass overrides what it wants to change, and the builder folds the rest.
class Rewriter {
 public:
  explicit Rewriter(ir::Program& program);
  virtual ~Rewriter() = default;

  void run();

 protected:
  /// The new value for any node but a construct or terminator. Floating nodes are asked for at each use.
  virtual ir::Node* rewrite_value(ir::Node& node, ir::Nodes operands);
  virtual void rewrite_loop(ir::Node& loop);

  void rewrite(ir::Node& node);
  void rewrite(const ir::Sequence& sequence);
  ir::Node* mapped(ir::Node* old);
  ir::Nodes mapped(const ir::Nodes& old);
  void map(const ir::Nodes& old, const ir::Nodes& values);
  /// Starts a copy of a loop, whose body is then to be rewritten.
  void open_loop(ir::Node& loop);
  void close(const ir::Node& construct) { map(construct.construct->results, builder_.close()); }

  ir::Program& program_;
  ir::Nodes new_nodes_;  // By old id.
  ir::Builder builder_;

 private:
  void rewrite_branch(ir::Node& branch);
};

}  // namespace spry::compiler
