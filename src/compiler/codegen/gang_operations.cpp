// Operations across a gang's lanes.
#include "compiler/codegen/emitter.hpp"
#include "compiler/ir/evaluate.hpp"

namespace spry::compiler {
namespace {

template <class Source>
std::vector<int> lanes_by(unsigned count, const Source& source) {
  std::vector<int> lanes(count);
  for (unsigned lane = 0; lane < count; ++lane) lanes[lane] = source(lane);
  return lanes;
}

Value* identity(Emitter& emitter, Op op, ir::Type type) {
  llvm::IRBuilder<>& builder = emitter.builder;
  return emitter.splat(
      builder.CreateBitCast(builder.getIntN(ir::bits_of(type), identity_of(op, type)), emitter.scalar_type(type)));
}

Value* active_values(Emitter& emitter, Op op, const Node* value) {
  return emitter.blend(emitter.vector(value), identity(emitter, op, value->type));
}

Value* lane_of(Emitter& emitter, Value* vector, Value* lane, ir::Type type) {
  Value* element = emitter.builder.CreateExtractElement(vector, lane);
  return type == ir::Type::boolean ? emitter.builder.CreateIsNotNull(element) : element;
}

Value* reduce_clusters(Emitter& emitter, Op op, const Node* value, unsigned size) {
  Value* sums = active_values(emitter, op, value);
  for (unsigned step = 1; step < size; step *= 2) {
    const std::vector<int> partners = lanes_by(emitter.width, [&](unsigned lane) { return lane ^ step; });
    sums = emit_binary(emitter, op, sums, emitter.shuffle(sums, nullptr, partners));
  }
  return sums;
}

Value* shuffle(Emitter& emitter, const Node& node) {
  llvm::IRBuilder<>& builder = emitter.builder;
  const Node* value = node.operands[0];
  const Node* source = node.operands[1];
  const ir::Shape& sources = emitter.shapes[source];
  const unsigned last = emitter.width - 1;
  if (emitter.shapes[value].is_uniform()) return emitter.scalar(value);
  Value* values = emitter.vector(value);
  if (sources.is_uniform()) return lane_of(emitter, values, builder.CreateAnd(emitter.scalar(source), last), node.type);
  if (!sources.is_varying() && (ir::low_bits(sources.known_bits) & last) == last) {
    return emitter.shuffle(values, nullptr, lanes_by(emitter.width, [&](unsigned lane) {
                             return (sources.residue + sources.offset(lane)) & last;
                           }));
  }
  Value* indices = builder.CreateAnd(emitter.vector(source), last);
  Value* result = values;
  for (unsigned lane = 0; lane <= last; ++lane) {
    Value* element = builder.CreateExtractElement(values, builder.CreateExtractElement(indices, lane));
    result = builder.CreateInsertElement(result, element, lane);
  }
  return result;
}

}  // namespace

Value* emit_reduce(Emitter& emitter, Op op, const Node* value) {
  Value* sums = active_values(emitter, op, value);
  for (unsigned half = emitter.width / 2; half > 0; half /= 2) {
    Value* low = emitter.shuffle(sums, nullptr, lanes_by(half, [](unsigned lane) { return lane; }));
    Value* high = emitter.shuffle(sums, nullptr, lanes_by(half, [&](unsigned lane) { return lane + half; }));
    sums = emit_binary(emitter, op, low, high);
  }
  return lane_of(emitter, sums, emitter.builder.getInt32(0), value->type);
}

// Within each 128 bits lanes are shifted, which is cheap; across them the last lane of a block is broadcast.
Value* emit_scan(Emitter& emitter, Op op, const Node* value, bool inclusive) {
  const unsigned width = emitter.width;
  const unsigned block = std::min(width, 16 / ir::bytes_of(value->type));
  Value* neutral = identity(emitter, op, value->type);
  Value* sums = active_values(emitter, op, value);
  for (unsigned step = 1; step < width; step *= 2) {
    const std::vector<int> earlier = lanes_by(width, [&](unsigned lane) {
      if (step < block) return lane % block >= step ? lane - step : width + lane;
      return (lane & step) != 0 ? lane / step * step - 1 : width + lane;
    });
    sums = emit_binary(emitter, op, emitter.shuffle(sums, neutral, earlier), sums);
  }
  if (inclusive) return sums;
  if (op == Op::add) return emitter.builder.CreateSub(sums, emitter.vector(value));
  return emitter.shuffle(sums, neutral, lanes_by(width, [&](unsigned lane) { return lane == 0 ? width : lane - 1; }));
}

Value* emit_gang_operation(Emitter& emitter, const Node& node) {
  const Node* value = node.operands[0];
  const auto combine = static_cast<Op>(node.immediate);
  switch (node.op) {
    case Op::ballot:
      return emitter.builder.CreateZExt(emitter.to_bits(emitter.active_and(emitter.vector(value))),
                                        emitter.builder.getInt64Ty());
    case Op::shuffle: return shuffle(emitter, node);
    case Op::reduce:
      if (emitter.shapes[&node].is_uniform()) return emit_reduce(emitter, combine, value);
      return reduce_clusters(emitter, combine, value, node.operands[1]->immediate);
    default: return emit_scan(emitter, combine, value, node.op == Op::inclusive_scan);
  }
}

}  // namespace spry::compiler
