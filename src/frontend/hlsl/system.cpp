// The intrinsics that involve other invocations or the pipeline.
#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

Answer barrier(const Call& call) {
  constexpr std::string_view syncing = "WithGroupSync";
  constexpr std::uint32_t shared = spv::MemorySemanticsWorkgroupMemoryMask;
  constexpr std::uint32_t device =
      std::uint32_t{spv::MemorySemanticsUniformMemoryMask} | spv::MemorySemanticsImageMemoryMask;
  std::string_view name = call.name;
  const bool syncs = name.ends_with(syncing);
  if (syncs) name.remove_suffix(syncing.size());
  const std::uint32_t memory = name == "GroupMemoryBarrier"    ? shared
                               : name == "DeviceMemoryBarrier" ? device
                               : name == "AllMemoryBarrier"    ? shared | device
                                                               : 0;
  if (memory == 0) return std::nullopt;
  call.expect(0);
  if (syncs || memory == shared) call.require_stage(Stage::compute);
  Builder& code = call.c.code;
  const Id scope = uint_constant(code, memory == shared ? spv::ScopeWorkgroup : spv::ScopeDevice);
  const Id semantics = uint_constant(code, memory | spv::MemorySemanticsAcquireReleaseMask);
  if (syncs) {
    code.perform(spv::OpControlBarrier, {uint_constant(code, spv::ScopeWorkgroup), scope, semantics});
  } else {
    code.perform(spv::OpMemoryBarrier, {scope, semantics});
  }
  return Value{};
}

Answer derivative(const Call& call) {
  static const std::map<std::string_view, spv::Op> opcodes = {{"ddx", spv::OpDPdx},
                                                              {"ddy", spv::OpDPdy},
                                                              {"fwidth", spv::OpFwidth},
                                                              {"ddx_fine", spv::OpDPdxFine},
                                                              {"ddy_fine", spv::OpDPdyFine},
                                                              {"ddx_coarse", spv::OpDPdxCoarse},
                                                              {"ddy_coarse", spv::OpDPdyCoarse}};
  const auto found = opcodes.find(call.name);
  if (found == opcodes.end()) return std::nullopt;
  Context& c = call.c;
  call.expect(1);
  call.require_derivatives();
  if (found->second >= spv::OpDPdxFine) c.code.require(spv::CapabilityDerivativeControl);
  const Value x = call.unified(1, Domain::short_floats)[0];
  return convert(c, apply(c, found->second, Scalar::f32, {convert_each(c, x, Scalar::f32)}), x.type);
}

/// The instruction wants the input's pointer. Legalising puts that in place of the value that was loaded from it.
Answer interpolation(const Call& call) {
  static const std::map<std::string_view, GLSLstd450> functions = {
      {"EvaluateAttributeAtCentroid", GLSLstd450InterpolateAtCentroid},
      {"EvaluateAttributeCentroid", GLSLstd450InterpolateAtCentroid},
      {"EvaluateAttributeAtSample", GLSLstd450InterpolateAtSample},
      {"EvaluateAttributeSnapped", GLSLstd450InterpolateAtOffset}};
  const auto found = functions.find(call.name);
  if (found == functions.end()) return std::nullopt;
  Context& c = call.c;
  const GLSLstd450 function = found->second;
  call.expect(function == GLSLstd450InterpolateAtCentroid ? 1 : 2);
  call.require_stage(Stage::fragment);
  c.code.require(spv::CapabilityInterpolationFunction);
  if (!c.first_interpolation) c.first_interpolation = c.at;
  const Value input = call.unified(1, Domain::floats)[0];
  Words words{c.code.declare_text(spv::OpExtInstImport, "GLSL.std.450"), literal(function), input.id};
  if (function == GLSLstd450InterpolateAtSample) words.emplace_back(call.as(1, Scalar::u32).id);
  if (function == GLSLstd450InterpolateAtOffset) {
    // The low four bits of each, with a sign, count sixteenths of a pixel.
    const Value steps = binary(c, binary(c, call.as(1, vector_of(Scalar::i32, 2)), "<<", 28), ">>", 28);
    words.emplace_back(binary(c, convert_each(c, steps, Scalar::f32), "/", 16).id);
  }
  return Value{input.type, c.code.emit(spv::OpExtInst, type_id(c, input.type), words)};
}

Value print(const Call& call) {
  Context& c = call.c;
  if (call.arguments.empty() || call.arguments[0].type.kind != Type::Kind::string) fail(c.at, "printf needs a format");
  c.code.require("SPV_KHR_non_semantic_info");
  Words words{c.code.declare_text(spv::OpExtInstImport, "NonSemantic.DebugPrintf"), literal(1), call.value(0).id};
  for (std::size_t i = 1; i < call.arguments.size(); ++i) {
    const Value value = concrete(c, call.value(i));
    if (!value.type.is_numeric() || value.type.is_matrix())
      fail(c.at, "printf cannot print a {}", to_string(value.type));
    words.emplace_back(value.id);
  }
  c.code.emit(spv::OpExtInst, c.code.declare(spv::OpTypeVoid, 0, {}), words);
  return {};
}

Value non_uniform(const Call& call) {
  Context& c = call.c;
  call.expect(1);
  const Value index = call.unified(1, Domain::numbers)[0];
  const Id copy = c.code.emit(spv::OpCopyObject, type_id(c, index.type), {index.id});
  c.code.require("SPV_EXT_descriptor_indexing");
  c.code.require(spv::CapabilityShaderNonUniform);
  c.code.decorate(copy, spv::DecorationNonUniform);
  c.non_uniform_values.insert(copy);
  return {index.type, copy};
}

void require_helper_invocations(Context& c) {
  c.code.require("SPV_EXT_demote_to_helper_invocation");
  c.code.require(spv::CapabilityDemoteToHelperInvocation);
}

Id atomic_pointer(const Call& call, const Operand& target) {
  Context& c = call.c;
  const bool is_shared = target.storage != spv::StorageClassFunction && target.storage != spv::StorageClassPrivate;
  if (target.kind == Operand::Kind::pointer && is_shared && target.is_writable) return pointer_to(c, target);
  if (target.kind != Operand::Kind::texel || target.channel || target.parts[0].kind != Operand::Kind::pointer) {
    fail(c.at, "{} works on a groupshared variable or an element of a writable buffer or texture", call.name);
  }
  const Id image = pointer_to(c, target.parts[0]);
  const Id pointer =
      c.code.emit(spv::OpImageTexelPointer, pointer_type(c.code, spv::StorageClassImage, type_id(c, target.type)),
                  {image, target.indices[0], uint_constant(c.code, 0)});
  pass_on_non_uniformity(c, image, pointer);
  return pointer;
}

}  // namespace

Answer call_atomic(const Call& call, const Operand& target) {
  using enum spv::Op;
  static const std::map<std::string_view, std::pair<spv::Op, spv::Op>> by_signedness = {
      {"InterlockedAdd", {OpAtomicIAdd, OpAtomicIAdd}},
      {"InterlockedAnd", {OpAtomicAnd, OpAtomicAnd}},
      {"InterlockedOr", {OpAtomicOr, OpAtomicOr}},
      {"InterlockedXor", {OpAtomicXor, OpAtomicXor}},
      {"InterlockedMin", {OpAtomicSMin, OpAtomicUMin}},
      {"InterlockedMax", {OpAtomicSMax, OpAtomicUMax}},
      {"InterlockedExchange", {OpAtomicExchange, OpAtomicExchange}},
      {"InterlockedCompareExchange", {OpAtomicCompareExchange, OpAtomicCompareExchange}},
      {"InterlockedCompareStore", {OpAtomicCompareExchange, OpAtomicCompareExchange}}};
  const auto found = by_signedness.find(call.name);
  if (found == by_signedness.end()) return std::nullopt;
  Context& c = call.c;
  const Type& type = target.type;
  // A byte address buffer has no type, so there the value's own says how to compare.
  const bool compares_signed =
      call.template_argument ? is_signed(call.template_argument->scalar) : is_signed(type.scalar);
  const spv::Op opcode = compares_signed ? found->second.first : found->second.second;
  const std::size_t inputs = opcode == OpAtomicCompareExchange ? 3 : 2;
  call.expect(inputs, call.name == "InterlockedCompareStore" ? inputs : inputs + 1);
  const bool is_exchangeable = opcode == OpAtomicExchange && type.scalar == Scalar::f32;
  if (!type.is_single() || type.is_matrix() || bits_of(type.scalar) < 32 ||
      (is_float(type.scalar) && !is_exchangeable)) {
    fail(c.at, "{} works on one integer of 32 or 64 bits, not on a {}", call.name, to_string(type));
  }
  if (bits_of(type.scalar) == 64) c.code.require(spv::CapabilityInt64Atomics);
  const Id relaxed = uint_constant(c.code, spv::MemorySemanticsMaskNone);
  const Id scope =
      uint_constant(c.code, target.storage == spv::StorageClassWorkgroup ? spv::ScopeWorkgroup : spv::ScopeDevice);
  Words words{atomic_pointer(call, target), scope, relaxed};
  if (opcode == OpAtomicCompareExchange) words.insert(words.end(), {relaxed, call.as(2, type).id});
  words.emplace_back(call.as(1, type).id);
  const Value original{type, c.code.emit(opcode, type_id(c, type), words)};
  if (call.arguments.size() > inputs) store(c, call.arguments[inputs], original);
  return Value{};
}

void emit_discard(Context& c) {
  if (c.stage != Stage::fragment) fail(c.at, "only a pixel shader can discard");
  if (c.discard_function == 0) c.discard_function = c.code.new_id();
  c.code.emit(spv::OpFunctionCall, c.code.declare(spv::OpTypeVoid, 0, {}), {c.discard_function});
}

// In Direct3D a discarded pixel goes on as a helper, so that its neighbours' derivatives hold. That takes an extension,
// which is asked for only where it can matter.
void define_discard(Context& c) {
  if (c.discard_function == 0) return;
  c.code.set_line(0, 0);
  c.code.begin_function(c.discard_function, c.code.declare(spv::OpTypeVoid, 0, {}), {});
  if (c.uses_derivatives) require_helper_invocations(c);
  c.code.perform(c.uses_derivatives ? spv::OpDemoteToHelperInvocation : spv::OpKill, {});
  c.code.perform(spv::OpReturn, {});
  c.code.end_function();
}

Answer call_system(const Call& call) {
  for (const auto family : {barrier, derivative, interpolation}) {
    if (Answer answer = family(call)) return answer;
  }
  Context& c = call.c;
  if (call.name.starts_with("Interlocked")) {
    if (call.name.ends_with("FloatBitwise")) needs_dxc(c.at, call.name);
    return call_atomic(call, call.arguments.empty() ? Operand() : call.arguments[0]);
  }
  if (call.name == "printf") return print(call);
  if (call.name == "NonUniformResourceIndex") return non_uniform(call);
  if (call.name == "IsHelperLane") {
    call.expect(0);
    if (c.stage != Stage::fragment) return constant_of(c, Scalar::boolean, 0);
    call.require_derivatives();
    require_helper_invocations(c);
    return Value{Scalar::boolean, c.code.emit(spv::OpIsHelperInvocationEXT, type_id(c, Scalar::boolean), {})};
  }
  if (call.name != "clip") return std::nullopt;
  call.expect(1);
  const Value is_negative = binary(c, call.unified(1, Domain::floats)[0], "<", 0);
  emit_if(c, *call_linear_algebra({c, "any", {is_negative}}), [&] { emit_discard(c); });
  return Value{};
}

}  // namespace spry::frontend::hlsl
