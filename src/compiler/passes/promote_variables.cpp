// SSA construction on a tree. A cell is one scalar of an object. Each construct gets a result, and each loop a
// parameter, for the cells that it changes; the needless ones are left to `simplify` and `remove_dead_code`.
#include <unordered_map>

#include "compiler/limits.hpp"
#include "compiler/passes/passes.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

struct Cell {
  Node* value = nullptr;  // As the walk stands.
  // Positions in program order.
  std::size_t first_access = 0;
  std::size_t last_access = 0;
  std::size_t last_store = 0;
  const Sequence* home = nullptr;  // Where its first access is a store: the sequence of that store.
  bool local = false;              // Every access is under `home`, so the constructs around that can ignore it.
};

class Promoter {
 public:
  explicit Promoter(Program& program)
      : program_(program), cells_(program.objects.size()), replacements_(program.node_count()) {
    rejected_ = find_escaping_objects(program);
  }

  bool run() {
    Sequence& body = program_.root->construct->body;
    find_cells(body);
    bool found = false;
    for (std::size_t object = 0; object < cells_.size(); ++object) found |= settle(object);
    if (!found) return false;
    position_ = 0;
    find_changed_cells(body);
    rename(body);
    return true;
  }

 private:
  void find_cells(const Sequence& sequence) {
    for (const Node* node : sequence) {
      ++position_;
      if (node->construct) {
        find_cells(node->construct->body);
        find_cells(node->construct->otherwise);
      }
      const Object* object = is_access(node->op) ? program_.object_at(node->operands[0]) : nullptr;
      if (object != nullptr && object->space == Space::invocation) note_access(*node, *object, sequence);
    }
    sequence_ends_[&sequence] = position_;
  }

  void note_access(const Node& access, const Object& object, const Sequence& sequence) {
    const std::uint64_t index = access.operands[0]->immediate;
    const Node* offset = access.operands[2];
    const Type type = access.accessed_type();
    if (!offset->is_constant() || access.op == Op::atomic || offset->immediate >= object.size ||
        object.size - offset->immediate < bytes_of(type)) {
      rejected_[index] = true;
      return;
    }
    Cell& cell = cells_[index][offset->immediate];
    if (cell.value == nullptr) {
      cell.value = program_.floating(Op::undefined, type);
      cell.first_access = position_;
      if (access.op == Op::store) cell.home = &sequence;
    }
    cell.last_access = position_;
    if (cell.value->type != type) rejected_[index] = true;
  }

  /// Whether the object will be promoted: its base does not escape, and its cells are inside it and do not overlap.
  bool settle(std::size_t object) {
    std::uint64_t end = 0;
    for (auto& [offset, cell] : cells_[object]) {
      if (offset < end) rejected_[object] = true;
      end = offset + bytes_of(cell.value->type);
      cell.local = cell.home != nullptr && cell.last_access <= sequence_ends_[cell.home];
    }
    if (rejected_[object]) cells_[object].clear();
    return !cells_[object].empty();
  }

  Cell* cell_of(const Node& node) {
    if (!is_access(node.op) || node.operands[0]->op != Op::object_base || !node.operands[2]->is_constant())
      return nullptr;
    auto& cells = cells_[node.operands[0]->immediate];
    const auto found = cells.find(node.operands[2]->immediate);
    return found == cells.end() ? nullptr : &found->second;
  }

  void find_changed_cells(const Sequence& sequence) {
    for (const Node* node : sequence) {
      ++position_;
      if (node->construct) {
        open_.emplace_back(node, position_);
        find_changed_cells(node->construct->body);
        find_changed_cells(node->construct->otherwise);
        open_.pop_back();
      }
      Cell* cell = node->op == Op::store ? cell_of(*node) : nullptr;
      if (cell == nullptr) continue;
      // A construct that began before the previous store has the cell already.
      const std::size_t earliest = std::max(cell->last_store, cell->local ? cell->first_access : 0);
      for (auto open = open_.rbegin(); open != open_.rend() && open->second > earliest; ++open) {
        changed_[open->first].push_back(cell);
      }
      cell->last_store = position_;
    }
  }

  void rename(Sequence& sequence) {
    Sequence kept;
    for (Node* node : sequence) {
      Cell* cell = cell_of(*node);
      for (Node*& operand : node->operands) {
        if (replacements_[operand->id] != nullptr) operand = replacements_[operand->id];
      }
      if (cell != nullptr && node->op == Op::load) {
        replacements_[node->id] = cell->value;
      } else if (cell != nullptr) {
        cell->value = node->operands[3];
      } else {
        if (node->is_jump()) append_values(node->operands, changed_[node->target]);
        if (node->construct) rename_construct(node);
        kept.push_back(node);
      }
    }
    sequence = std::move(kept);
  }

  void append_values(Nodes& operands, const std::vector<Cell*>& cells) {
    carried_ += cells.size();
    if (carried_ > carried_value_limit)
      unsupported("its branches and loops carry more than {} values of variables", carried_value_limit);
    for (const Cell* cell : cells) operands.push_back(cell->value);
  }

  void rename_construct(Node* node) {
    const std::vector<Cell*>& cells = changed_[node];
    Nodes before;
    append_values(before, cells);
    if (node->op == Op::loop) {
      append_values(node->operands, cells);
      for (Cell* cell : cells) cell->value = program_.add_joined(Op::parameter, node, cell->value->type);
    }
    rename(node->construct->body);
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i]->value = before[i];
    rename(node->construct->otherwise);
    for (Cell* cell : cells) cell->value = program_.add_joined(Op::result, node, cell->value->type);
  }

  Program& program_;
  std::vector<std::map<std::uint64_t, Cell>> cells_;  // By object, then offset.
  std::vector<bool> rejected_;
  Nodes replacements_;  // For the nodes that were there at the start, which are all that operands name before renaming.
  std::size_t position_ = 0;
  std::size_t carried_ = 0;
  std::unordered_map<const Sequence*, std::size_t> sequence_ends_;
  std::vector<std::pair<const Node*, std::size_t>> open_;
  std::unordered_map<const Node*, std::vector<Cell*>> changed_;
};

}  // namespace

bool promote_variables(Program& program) { return Promoter(program).run(); }

}  // namespace spry::compiler
