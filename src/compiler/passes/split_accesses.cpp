// Kernels read one variable as several types: through unions, casts and copies of bytes. Where all its offsets are
// constant, it is cut at both ends of every access, and each access becomes those of the pieces that it covers.
#include <algorithm>
#include <bit>
#include <set>

#include "compiler/ir/expr.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

using Pieces = std::map<std::uint64_t, Type>;  // By offset.
using Accesses = std::set<std::pair<std::uint64_t, Type>>;

bool overlap(const Accesses& accesses) {
  return std::ranges::adjacent_find(accesses, [](const auto& a, const auto& b) {
           return b.first < a.first + bytes_of(a.second);
         }) != accesses.end();
}

Pieces cut(const Accesses& accesses) {
  std::set<std::uint64_t> cuts;
  for (const auto& [offset, type] : accesses) cuts.insert({offset, offset + bytes_of(type)});
  Pieces pieces;
  for (const auto& [offset, type] : accesses) {
    for (std::uint64_t at = offset; at < offset + bytes_of(type);) {
      const std::uint64_t bytes = std::bit_floor(*cuts.upper_bound(at) - at);
      Type& piece = pieces.try_emplace(at, integer_type(8 * bytes)).first->second;
      if (bytes == bytes_of(type) && is_float(type)) piece = type;
      at += bytes;
    }
  }
  return pieces;
}

/// By object; empty for those that need no cutting or allow none.
std::vector<Pieces> plan_pieces(const Program& program) {
  std::vector<bool> rejected = find_escaping_objects(program);
  std::vector<Accesses> accesses(program.objects.size());
  walk(program, [&](const Node* node) {
    const Object* object = is_access(node->op) ? program.object_at(node->operands[0]) : nullptr;
    if (object == nullptr || object->space != Space::invocation) return;
    const Node& offset = *node->operands[2];
    const Type type = node->accessed_type();
    if (!offset.is_constant() || node->op == Op::atomic || type == Type::boolean || offset.immediate >= object->size ||
        object->size - offset.immediate < bytes_of(type)) {
      rejected[node->operands[0]->immediate] = true;
    }
    accesses[node->operands[0]->immediate].emplace(offset.immediate, type);
  });
  std::vector<Pieces> pieces(accesses.size());
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    if (!rejected[i] && overlap(accesses[i])) pieces[i] = cut(accesses[i]);
  }
  return pieces;
}

class AccessSplitter : public Rewriter {
 public:
  AccessSplitter(Program& program, std::vector<Pieces> pieces) : Rewriter(program), pieces_(std::move(pieces)) {}

 private:
  Node* rewrite_value(Node& node, Nodes operands) override {
    if (!is_access(node.op) || node.operands[0]->op != Op::object_base || pieces_[node.operands[0]->immediate].empty())
      return Rewriter::rewrite_value(node, std::move(operands));
    const Pieces& pieces = pieces_[node.operands[0]->immediate];
    const std::uint64_t start = node.operands[2]->immediate;
    const Type whole = integer_type(bits_of(node.accessed_type()));
    Expr loaded(builder_, builder_.constant(whole, 0));
    for (auto piece = pieces.find(start); piece != pieces.lower_bound(start + bytes_of(whole)); ++piece) {
      const auto [offset, type] = *piece;
      const Address address{operands[0], operands[1], builder_.i64(offset)};
      const std::uint64_t shift = 8 * (offset - start);
      if (node.op == Op::load) {
        loaded = loaded | loaded.like(builder_.load(type, address)).as_integer().resize(whole) << shift;
      } else {
        const Expr bits = loaded.like(operands[3]).as_integer().apply(Op::lshr, shift);
        builder_.store(address, bits.resize(integer_type(bits_of(type))).convert(Op::bitcast, type));
      }
    }
    return node.op == Op::load ? loaded.convert(Op::bitcast, node.type).node() : nullptr;
  }

  std::vector<Pieces> pieces_;
};

}  // namespace

void split_accesses(Program& program) {
  std::vector<Pieces> pieces = plan_pieces(program);
  if (!std::ranges::all_of(pieces, &Pieces::empty)) AccessSplitter(program, std::move(pieces)).run();
}

}  // namespace spry::compiler
