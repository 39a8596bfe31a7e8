// Barriers and atomics. `lacks` has refused the fences and orderings that WGSL cannot give.
#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

struct Atomic {
  spv::Op opcode;
  std::string_view function;  // WGSL's own, where it has one for an array of unsigned words.
  std::string_view update;    // Otherwise the new word, from the old one, which is `{0}`, and the operand `{1}`.
};

constexpr Atomic atomics[] = {
    {spv::OpAtomicExchange, "atomicExchange"},
    {spv::OpAtomicIIncrement, "atomicAdd"},
    {spv::OpAtomicIDecrement, "atomicSub"},
    {spv::OpAtomicIAdd, "atomicAdd"},
    {spv::OpAtomicISub, "atomicSub"},
    {spv::OpAtomicUMin, "atomicMin"},
    {spv::OpAtomicUMax, "atomicMax"},
    {spv::OpAtomicAnd, "atomicAnd"},
    {spv::OpAtomicOr, "atomicOr"},
    {spv::OpAtomicXor, "atomicXor"},
    {spv::OpAtomicSMin, "", "bitcast<u32>(min(bitcast<i32>({0}), bitcast<i32>({1})))"},
    {spv::OpAtomicSMax, "", "bitcast<u32>(max(bitcast<i32>({0}), bitcast<i32>({1})))"},
    {spv::OpAtomicFAddEXT, "", "bitcast<u32>(bitcast<f32>({0}) + bitcast<f32>({1}))"},
    {spv::OpAtomicFMinEXT, "", "bitcast<u32>(min(bitcast<f32>({0}), bitcast<f32>({1})))"},
    {spv::OpAtomicFMaxEXT, "", "bitcast<u32>(max(bitcast<f32>({0}), bitcast<f32>({1})))"},
    {spv::OpAtomicCompareExchange, "", "select({0}, {1}, {0} == {2})"},
};

/// Gives the old word. WGSL's only comparing exchange may fail for no reason, so that needs the loop too.
std::string modify(Translator& translator, const Instruction& instruction, const Atomic& row, const std::string& word) {
  const bool compares = instruction.opcode == spv::OpAtomicCompareExchange;
  const std::size_t value_at = compares ? 4 : 3;
  const std::string operand =
      instruction.operands.size() > value_at
          ? translator.to_bits(translator.value(instruction.operand(value_at)), translator.number(instruction.type))
          : "1u";
  if (!row.function.empty()) return fmt::format("{}(&{}, {})", row.function, word, operand);

  Code& code = translator.code;
  std::string old = code.variable("u32");
  code.line("{} = atomicLoad(&{});", old, word);
  code.open("loop");
  const std::string wanted = code.temporary(
      fmt::format(fmt::runtime(row.update), old, operand, compares ? translator.value(instruction.operand(5)) : ""));
  code.line("if {} == {} {{ break; }}", wanted, old);
  const std::string outcome = code.temporary(fmt::format("atomicCompareExchangeWeak(&{}, {}, {})", word, old, wanted));
  code.line("if {}.exchanged {{ break; }}", outcome);
  code.line("{} = {}.old_value;", old, outcome);
  code.close();
  return old;
}

const Pointer& atomic_target(Translator& translator, const Instruction& instruction) {
  const Pointer& pointer = translator.pointer(instruction.operand(0));
  if (!pointer.path.empty() || translator.number(pointer.type).bits != 32) {
    translator.refuse("atomics other than on 32 bits of a buffer or shared memory");
  }
  for (std::size_t object = pointer.first; object < pointer.first + pointer.count; ++object) {
    const bool reachable = translator.objects[object].kind == translator.objects[pointer.first].kind;
    if (reachable && translator.is_writable(object)) translator.atomic.insert(object);
  }
  return pointer;
}

void read_and_modify(Translator& translator, const Instruction& instruction, const Atomic& row) {
  const Pointer& pointer = atomic_target(translator, instruction);
  const std::string old = translator.code.variable("u32");
  translator.unless_demoted([&] {
    translator.for_each_object(pointer, [&](std::size_t object) {
      if (!translator.is_writable(object)) return;
      translator.code.line("{} = {};", old, modify(translator, instruction, row, translator.word_at(object, pointer)));
    });
  });
  translator.define(instruction, translator.from_bits(old, translator.number(instruction.type)));
}

/// It orders every kind of memory that the entry writes, and so also stands for the fences next to it.
void control_barrier(Translator& translator, const Instruction& instruction) {
  if (spirv::integer_constant(translator.module, instruction.operand(0)) == std::uint64_t{spv::ScopeSubgroup}) {
    if (translator.stage != Stage::compute || !translator.abilities.subgroup_barrier) {
      translator.refuse("a subgroup barrier in this stage");
    }
    return translator.code.line("subgroupBarrier();");
  }
  translator.code.line("workgroupBarrier();");
  std::set<std::string_view> others;
  for (const BindingUse& use : translator.shader.entry().bindings) {
    if (use.access != Access::write && use.access != Access::read_write) continue;
    const bool image = translator.shader.manifest->bindings[use.index].kind == BindingKind::storage_image;
    others.insert(image ? "textureBarrier" : "storageBarrier");
  }
  for (const std::string_view barrier : others) translator.code.line("{}();", barrier);
}

}  // namespace

bool translate_synchronisation(Translator& translator, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpMemoryBarrier: return true;
    case spv::OpControlBarrier: control_barrier(translator, instruction); return true;
    case spv::OpAtomicLoad:
      translator.define(instruction, translator.load(atomic_target(translator, instruction)));
      return true;
    case spv::OpAtomicStore:
      translator.store(atomic_target(translator, instruction), translator.value(instruction.operand(3)));
      return true;
    default: break;
  }
  const auto* row = std::ranges::find(atomics, instruction.opcode, &Atomic::opcode);
  if (row != std::end(atomics)) read_and_modify(translator, instruction, *row);
  return row != std::end(atomics);
}

}  // namespace spry::device::webgpu::wgsl
