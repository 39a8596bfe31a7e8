// A buffer is read-only if no store names it, and no store goes where the program cannot tell: through a computed base,
// or to an object that may overlap others. Lowering must set `aliased` on all that do.
#include "compiler/passes/passes.hpp"

namespace spry::compiler {

using namespace ir;

void find_read_only_objects(Program& program) {
  std::vector<bool> written(program.objects.size());
  bool writes_elsewhere = false;
  walk(program, [&](const Node* node) {
    if (node->op != Op::store && node->op != Op::atomic) return;
    const Object* object = program.object_at(node->operands[0]);
    if (object != nullptr) written[node->operands[0]->immediate] = true;
    writes_elsewhere |= object == nullptr || object->aliased;
  });
  for (std::size_t i = 0; i < program.objects.size() && !writes_elsewhere; ++i) {
    Object& object = program.objects[i];
    if (object.space == Space::argument && !written[i] && !object.aliased) object.read_only = true;
  }
}

}  // namespace spry::compiler
