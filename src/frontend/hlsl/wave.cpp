// The `Wave` and `Quad` intrinsics. A wave is a subgroup.
#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

struct Reduction {
  Domain domain;
  spv::Op on_floats;
  spv::Op on_signed;
  spv::Op on_unsigned;
};

class WaveCall {
 public:
  explicit WaveCall(const Call& call) : call_(call), c_(call.c), name_(call.name) {}

  Answer answer() {
    for (const auto family : {&WaveCall::query, &WaveCall::vote, &WaveCall::reduce, &WaveCall::exchange}) {
      if (Answer answer = (this->*family)()) return answer;
    }
    return std::nullopt;
  }

 private:
  void require(spv::Capability capability) {
    if (c_.version < spirv::version_word(1, 3)) fail(c_.at, "{} needs a target of vulkan1.1 or later", name_);
    c_.code.require(spv::CapabilityGroupNonUniform);
    c_.code.require(capability);
  }

  Value emit(spv::Capability capability, spv::Op opcode, const Type& type, Words operands) {
    require(capability);
    operands.insert(operands.begin(), uint_constant(c_.code, spv::ScopeSubgroup));
    return {type, c_.code.emit(opcode, type_id(c_, type), operands)};
  }

  Value ballot(const Value& test) {
    return emit(spv::CapabilityGroupNonUniformBallot, spv::OpGroupNonUniformBallot, vector_of(Scalar::u32, 4),
                {test.id});
  }

  Answer query() {
    if (name_ == "WaveIsFirstLane") {
      call_.expect(0);
      return emit(spv::CapabilityGroupNonUniform, spv::OpGroupNonUniformElect, Scalar::boolean, {});
    }
    if (name_ != "WaveGetLaneCount" && name_ != "WaveGetLaneIndex") return std::nullopt;
    call_.expect(0);
    require(spv::CapabilityGroupNonUniform);
    const bool counts = name_ == "WaveGetLaneCount";
    return load(
        c_, built_in_input(c_, counts ? spv::BuiltInSubgroupSize : spv::BuiltInSubgroupLocalInvocationId, Scalar::u32));
  }

  Answer vote() {
    constexpr spv::Capability votes = spv::CapabilityGroupNonUniformVote;
    const auto test = [&] {
      call_.expect(1);
      return call_.as(0, Scalar::boolean);
    };
    if (name_ == "WaveActiveAnyTrue") return emit(votes, spv::OpGroupNonUniformAny, Scalar::boolean, {test().id});
    if (name_ == "WaveActiveAllTrue") return emit(votes, spv::OpGroupNonUniformAll, Scalar::boolean, {test().id});
    if (name_ == "WaveActiveBallot") return ballot(test());
    if (name_ == "WaveActiveCountBits" || name_ == "WavePrefixCountBits") {
      return emit(spv::CapabilityGroupNonUniformBallot, spv::OpGroupNonUniformBallotBitCount, Scalar::u32,
                  {operation(), ballot(test()).id});
    }
    if (name_ == "QuadAny" || name_ == "QuadAll") {
      Value result = test();
      for (const std::uint32_t direction : {0, 1}) {
        const Value other = emit(spv::CapabilityGroupNonUniformQuad, spv::OpGroupNonUniformQuadSwap, Scalar::boolean,
                                 {result.id, uint_constant(c_.code, direction)});
        result = binary(c_, result, name_ == "QuadAny" ? "||" : "&&", other);
      }
      return result;
    }
    if (name_ != "WaveActiveAllEqual" && name_ != "WaveActiveAllEqualBool") return std::nullopt;
    // There is an answer for each component.
    call_.expect(1);
    const Value value = call_.unified(1, Domain::any)[0];
    Values answers;
    for (const Value& leaf : leaves_of(c_, value)) {
      answers.push_back(emit(votes, spv::OpGroupNonUniformAllEqual, Scalar::boolean, {leaf.id}));
    }
    return from_leaves(c_, value.type.with(Scalar::boolean), answers);
  }

  /// A prefix leaves out the lane's own value.
  [[nodiscard]] Word operation() const {
    return literal(name_.starts_with("WavePrefix") ? spv::GroupOperationExclusiveScan : spv::GroupOperationReduce);
  }

  Answer reduce() {
    using enum spv::Op;
    static constexpr Reduction sum{Domain::numbers, OpGroupNonUniformFAdd, OpGroupNonUniformIAdd,
                                   OpGroupNonUniformIAdd};
    static constexpr Reduction product{Domain::numbers, OpGroupNonUniformFMul, OpGroupNonUniformIMul,
                                       OpGroupNonUniformIMul};
    static const std::map<std::string_view, Reduction> reductions = {
        {"WaveActiveSum", sum},
        {"WavePrefixSum", sum},
        {"WaveActiveProduct", product},
        {"WavePrefixProduct", product},
        {"WaveActiveMin", {Domain::numbers, OpGroupNonUniformFMin, OpGroupNonUniformSMin, OpGroupNonUniformUMin}},
        {"WaveActiveMax", {Domain::numbers, OpGroupNonUniformFMax, OpGroupNonUniformSMax, OpGroupNonUniformUMax}},
        {"WaveActiveBitAnd", {Domain::integers, OpNop, OpGroupNonUniformBitwiseAnd, OpGroupNonUniformBitwiseAnd}},
        {"WaveActiveBitOr", {Domain::integers, OpNop, OpGroupNonUniformBitwiseOr, OpGroupNonUniformBitwiseOr}},
        {"WaveActiveBitXor", {Domain::integers, OpNop, OpGroupNonUniformBitwiseXor, OpGroupNonUniformBitwiseXor}}};
    const auto found = reductions.find(name_);
    if (found == reductions.end()) return std::nullopt;
    const Reduction& rule = found->second;
    call_.expect(1);
    return each_row(c_, call_.unified(1, rule.domain), [&](const Values& row) {
      const Scalar scalar = row[0].type.scalar;
      const spv::Op opcode = is_float(scalar) ? rule.on_floats : is_signed(scalar) ? rule.on_signed : rule.on_unsigned;
      return emit(spv::CapabilityGroupNonUniformArithmetic, opcode, row[0].type, {operation(), row[0].id});
    });
  }

  /// Moves the first argument between lanes, a vector at a time.
  Value moved(spv::Capability capability, spv::Op opcode, Id lane) {
    const std::function<Value(const Value&)> move = [&](const Value& value) {
      const Type& type = value.type;
      if (type.is_numeric() && !type.is_matrix()) {
        return emit(capability, opcode, type, lane == 0 ? Words{value.id} : Words{value.id, lane});
      }
      if (type.part_count() == 0) fail(c_.at, "{} takes numbers, not {}", name_, to_string(type));
      Values parts;
      for (std::uint32_t i = 0; i < type.part_count(); ++i) parts.push_back(move(part_of(c_, value, i)));
      return composed(c_, type, parts);
    };
    return move(concrete(c_, call_.value(0)));
  }

  Answer exchange() {
    constexpr std::string_view swaps[] = {"QuadReadAcrossX", "QuadReadAcrossY", "QuadReadAcrossDiagonal"};
    if (const auto* swap = std::ranges::find(swaps, name_); swap != std::end(swaps)) {
      call_.expect(1);
      return moved(spv::CapabilityGroupNonUniformQuad, spv::OpGroupNonUniformQuadSwap,
                   uint_constant(c_.code, swap - swaps));
    }
    if (name_ == "WaveReadLaneFirst") {
      call_.expect(1);
      return moved(spv::CapabilityGroupNonUniformBallot, spv::OpGroupNonUniformBroadcastFirst, 0);
    }
    if (name_ != "WaveReadLaneAt" && name_ != "QuadReadLaneAt") return std::nullopt;
    call_.expect(2);
    Value lane = call_.as(1, Scalar::u32);
    if (name_ == "QuadReadLaneAt") {
      if (is_constant(c_.code, lane.id)) {
        return moved(spv::CapabilityGroupNonUniformQuad, spv::OpGroupNonUniformQuadBroadcast, lane.id);
      }
      const Value own = load(c_, built_in_input(c_, spv::BuiltInSubgroupLocalInvocationId, Scalar::u32));
      lane = binary(c_, binary(c_, own, "&", ~3U), "|", binary(c_, lane, "&", 3));
    }
    return moved(spv::CapabilityGroupNonUniformShuffle, spv::OpGroupNonUniformShuffle, lane.id);
  }

  const Call& call_;
  Context& c_;
  std::string_view name_;
};

}  // namespace

Answer call_wave(const Call& call) {
  Answer answer = WaveCall(call).answer();
  call.c.uses_quads |= answer && call.name.starts_with("Quad");
  return answer;
}

}  // namespace spry::frontend::hlsl
