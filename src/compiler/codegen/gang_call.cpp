#include "compiler/codegen/gang_call.hpp"

namespace spry::compiler {

Value* emit_gang_call(Emitter& emitter, const Node& node) {
  llvm::IRBuilder<>& builder = emitter.builder;
  llvm::Type* word = builder.getInt64Ty();
  std::vector<Value*> words{builder.CreateZExt(emitter.to_bits(emitter.active()), word), nullptr};
  std::uint64_t varying = 0;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const Node* operand = node.operands[i];
    if (emitter.shapes[operand].is_uniform()) {
      words.push_back(builder.CreateZExt(emitter.scalar(operand), word));
      continue;
    }
    varying |= std::uint64_t{1} << i;
    Value* lanes = builder.CreateZExt(emitter.vector(operand), emitter.vector_type(ir::Type::i64));
    words.push_back(emitter.spill_area(i));
    builder.CreateAlignedStore(lanes, words.back(), llvm::Align(8));
  }
  words[1] = builder.getInt64(varying);

  Value* block = emitter.stack_memory(llvm::ArrayType::get(word, words.size()));
  for (std::size_t i = 0; i < words.size(); ++i)
    builder.CreateStore(words[i], builder.CreateConstGEP1_64(word, block, i));
  Value* callee =
      emitter.launch_field(offsetof(Launch, host_calls) + node.immediate * sizeof(HostCall), builder.getPtrTy());
  auto* type = llvm::FunctionType::get(word, {builder.getPtrTy(), builder.getPtrTy()}, false);
  return emitter.splat(builder.CreateCall(type, callee, {emitter.parameter(Parameter::launch), block}));
}

}  // namespace spry::compiler
