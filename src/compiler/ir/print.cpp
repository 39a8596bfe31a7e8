#include <fmt/format.h>

#include <unordered_map>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/program.hpp"

namespace spry::ir {
namespace {

std::string_view name_of(Type type) {
  constexpr std::string_view names[] = {"none", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"};
  return names[static_cast<int>(type)];
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string run() {
    numbers_.emplace(program_.root, 0);
    print_sequence(program_.root->construct->body, 0);
    return text_;
  }

 private:
  // Numbered in order of appearance, so that the text does not depend on how the program came to be.
  std::string name(const Node* node) {
    switch (node->op) {
      case Op::constant:
        if (is_float(node->type)) return fmt::format("{:#}", float_value(node->type, node->immediate));
        return node->type == Type::boolean ? fmt::to_string(node->immediate != 0)
                                           : fmt::to_string(node->signed_value());
      case Op::object_base: return "&" + object_name(node);
      case Op::object_size: return "#" + object_name(node);
      case Op::group_id:
      case Op::group_count: return fmt::format("{}.{}", name_of(node->op), "xyz"[node->immediate]);
      default:
        if (node->is_floating()) return std::string(name_of(node->op));
        return fmt::format("{}{}", node->construct ? '@' : '%', numbers_.emplace(node, numbers_.size()).first->second);
    }
  }

  std::string object_name(const Node* node) const {
    const std::string& given = program_.objects[node->immediate].name;
    return given.empty() ? fmt::to_string(node->immediate) : given;
  }

  std::string list(const Nodes& nodes) {
    std::string text;
    for (const Node* node : nodes) text += (text.empty() ? " " : ", ") + name(node);
    return text;
  }

  static std::string immediate(const Node& node) {
    if (node.op == Op::atomic && node.immediate >= Update::exchange) return ".exchange";
    if (node.op == Op::atomic || (node.op >= Op::reduce && node.op <= Op::exclusive_scan)) {
      return fmt::format(".{}", name_of(static_cast<Op>(node.immediate)));
    }
    return node.op >= Op::call && node.op <= Op::slot_store ? fmt::format(".{}", node.immediate) : "";
  }

  void print_sequence(const Sequence& sequence, std::size_t indent) {
    for (const Node* node : sequence) {
      text_.append(indent, ' ');
      if (node->type != Type::none) text_ += fmt::format("{}: {} = ", name(node), name_of(node->type));
      text_ += std::string(name_of(node->op)) + immediate(*node);
      if (node->construct || node->is_jump()) text_ += " " + name(node->construct ? node : node->target);
      text_ += list(node->operands);
      if (node->construct) print_construct(*node->construct, indent);
      text_ += '\n';
    }
  }

  void print_construct(const Construct& construct, std::size_t indent) {
    if (!construct.parameters.empty()) text_ += " as" + list(construct.parameters);
    text_ += " {\n";
    print_sequence(construct.body, indent + 2);
    if (!construct.otherwise.empty()) {
      text_.append(indent, ' ') += "} otherwise {\n";
      print_sequence(construct.otherwise, indent + 2);
    }
    text_.append(indent, ' ') += '}';
    if (!construct.results.empty()) text_ += " gives" + list(construct.results);
  }

  const Program& program_;
  std::unordered_map<const Node*, std::size_t> numbers_;
  std::string text_;
};

}  // namespace

std::string print(const Program& program) { return Printer(program).run(); }

}  // namespace spry::ir
