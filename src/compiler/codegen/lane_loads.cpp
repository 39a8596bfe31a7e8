#include "compiler/codegen/lane_loads.hpp"

#include <array>

namespace spry::compiler {
namespace {

constexpr std::int64_t quad_bytes = 16;

Value* load_at(llvm::IRBuilder<>& builder, llvm::Type* type, Value* pointer, std::int64_t displacement) {
  return builder.CreateAlignedLoad(type, builder.CreatePtrAdd(pointer, builder.getInt64(displacement)), llvm::Align(1));
}

// Every shuffle stays within 128 bits, where all targets are quick.
std::array<Value*, 4> load_transposed(Emitter& emitter, llvm::Type* type, const std::vector<Value*>& pointers,
                                      std::int64_t displacement) {
  const int count = static_cast<int>(pointers.size());
  std::array<Value*, 4> rows{};
  for (int row = 0; row < 4; ++row) {
    std::vector<Value*> quads;
    for (int lane = row; lane < count; lane += 4) {
      quads.push_back(load_at(emitter.builder, llvm::FixedVectorType::get(type, 4), pointers[lane], displacement));
    }
    rows[row] = emitter.concatenate(quads);
  }
  // In a pattern, 4 and up stand for the second vector's.
  const auto mix = [&](Value* a, Value* b, std::array<int, 4> pattern) {
    std::vector<int> lanes(count);
    for (int lane = 0; lane < count; ++lane)
      lanes[lane] = lane / 4 * 4 + pattern[lane % 4] % 4 + pattern[lane % 4] / 4 * count;
    return emitter.shuffle(a, b, lanes);
  };
  const std::array low{mix(rows[0], rows[1], {0, 4, 1, 5}), mix(rows[2], rows[3], {0, 4, 1, 5})};
  const std::array high{mix(rows[0], rows[1], {2, 6, 3, 7}), mix(rows[2], rows[3], {2, 6, 3, 7})};
  return {mix(low[0], low[1], {0, 1, 4, 5}), mix(low[0], low[1], {2, 3, 6, 7}), mix(high[0], high[1], {0, 1, 4, 5}),
          mix(high[0], high[1], {2, 3, 6, 7})};
}

Value* load_singly(llvm::IRBuilder<>& builder, llvm::Type* type, const std::vector<Value*>& pointers,
                   std::int64_t displacement) {
  Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(type, pointers.size()));
  for (std::size_t lane = 0; lane < pointers.size(); ++lane) {
    vector = builder.CreateInsertElement(vector, load_at(builder, type, pointers[lane], displacement), lane);
  }
  return vector;
}

}  // namespace

std::vector<Value*> load_from_lanes(Emitter& emitter, const AccessGroup& group, const std::vector<Value*>& pointers) {
  llvm::Type* type = emitter.scalar_type(group.type());
  std::map<std::int64_t, std::array<Value*, 4>> quads;
  std::vector<Value*> values;
  for (const AccessGroup::Member& member : group.members) {
    const std::int64_t quad = member.displacement / quad_bytes;
    const auto neighbours =
        std::ranges::count(group.members, quad, [](const auto& each) { return each.displacement / quad_bytes; });
    if (group.bytes() != 4 || neighbours < 2) {
      values.push_back(load_singly(emitter.builder, type, pointers, member.displacement));
      continue;
    }
    if (!quads.contains(quad)) quads[quad] = load_transposed(emitter, type, pointers, quad * quad_bytes);
    values.push_back(quads[quad][member.displacement % quad_bytes / 4]);
  }
  return values;
}

}  // namespace spry::compiler
