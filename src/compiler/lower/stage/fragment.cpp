#include "compiler/lower/stage/fragment.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "support/error.hpp"

namespace spry::compiler {
namespace {

EntryFacts facts_of(const Lowering& lowering) {
  if (lowering.options.entry.empty()) return {};
  return {{&lowering.module, lowering.options.entry}, spv::ExecutionModelFragment};
}

Expr from_lane(const Expr& value, const Expr& lane) {
  return value.like(value.builder().emit(Op::shuffle, value.type(), {value, lane}));
}

bool is_interpolation(const spirv::Module& module, const Instruction& instruction) {
  return instruction.opcode == spv::OpExtInst && instruction.operand(1) >= GLSLstd450InterpolateAtCentroid &&
         instruction.operand(1) <= GLSLstd450InterpolateAtOffset &&
         module.definition(instruction.operand(0)).string(0) == "GLSL.std.450";
}

}  // namespace

FragmentStage::FragmentStage(Lowering& lowering)
    : lowering_(lowering),
      builder_(lowering.builder),
      state_(lowering.options.stage->state),
      entry_(facts_of(lowering)),
      variables_(lowering),
      inputs_(lowering),
      targets_(lowering, inputs_),
      samples_(inputs_.samples()),
      helper_(builder_.allocate({.name = "helper", .size = ir::bytes_of(Type::boolean)})) {
  for (const Expr& sample : samples_) live_.push_back(inputs_.covers(sample));
}

void FragmentStage::lower() {
  const Tests tests = choose_tests();
  if (tests != Tests::late) test(tests == Tests::early);
  if (entry_.function == 0) return;
  if ((tests != Tests::late && targets_.has_tests()) || lowering_.options.stage->linkage.shades_samples) {
    const Expr lanes = lowering_.expr(builder_.emit(Op::ballot, Type::i64, {any_live()}));
    builder_.when(equal(lanes, 0), [&] { builder_.leave(builder_.root()); });
  }
  set_variables();
  run_entry();
  apply_coverage();
  if (tests != Tests::early) test(true, output(spv::BuiltInFragDepth));
  write_colors();
}

FragmentStage::Tests FragmentStage::choose_tests() const {
  if (entry_.early_tests || entry_.function == 0) return Tests::early;
  if (entry_.has_effects || entry_.count(spv::BuiltInFragDepth) != 0) return Tests::late;
  if (!entry_.discards && entry_.count(spv::BuiltInSampleMask) == 0) return Tests::early;
  return targets_.failing_writes() ? Tests::late : Tests::both;
}

void FragmentStage::test(bool writes, const std::optional<Expr>& depth) {
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const Expr ours = depth ? *depth : inputs_.depth_at(inputs_.offset_of(samples_[i]));
    live_[i] = targets_.test(samples_[i], ours, live_[i], writes);
  }
}

Expr FragmentStage::any_live() const {
  Expr any = live_[0];
  for (const Expr& live : live_) any = any | live;
  return any;
}

void FragmentStage::set_variables() {
  lowering_.helper = helper_;
  const auto pixel = [&](std::uint32_t axis) {
    return inputs_.value_of({.built_in = spv::BuiltInFragCoord, .index = axis})
        ->convert(Op::float_to_unsigned, Type::i32);
  };
  lowering_.invocation = {pixel(0), pixel(1), lowering_.u32(0)};
  lowering_.initialise_variables();
  for (const StageScalar& input : entry_.inputs) {
    if (const std::optional<Expr> value = inputs_.value_of(input)) variables_.set(input, *value);
  }
  set_helper(!any_live());
  for (const StageScalar& each : entry_.outputs) {
    if (!each.built_in) variables_.place_of(each);
    if (each.built_in == spv::BuiltInSampleMask) variables_.preset(each, lowering_.u32(~0U));
    if (each.built_in == spv::BuiltInFragDepth)
      variables_.preset(each, *inputs_.value_of({.built_in = spv::BuiltInFragCoord, .index = 2}));
  }
}

// A lane without a fragment has inputs from outside the primitive, which might keep a loop going. Otherwise it is
// quicker to let it run along.
void FragmentStage::run_entry() {
  Expr runs = lowering_.expr(builder_.boolean(true));
  if (entry_.has_loops || lowering_.module.declares(spv::CapabilityGroupNonUniform)) {
    runs = any_live();
    for (const int neighbour : {1, 2}) {
      if (entry_.reads_neighbours || lowering_.modes.full_quads)
        runs = runs | from_lane(runs, floating_index(lowering_, Op::lane_index) ^ neighbour);
    }
  }
  body_ = builder_.open_block();
  const auto call = [&] { lowering_.call(entry_.function, {}); };
  lowering_.fragment = this;
  runs.node()->is_constant() ? call() : builder_.when(runs, call);
  builder_.close();
  builder_.float_flags = 0;
}

void FragmentStage::apply_coverage() {
  const std::optional<Expr> mask = output(spv::BuiltInSampleMask);
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (entry_.discards) live_[i] = live_[i] & !is_helper();
    if (mask) live_[i] = live_[i] & !equal(*mask & 1 << samples_[i], 0);
  }
}

std::optional<Expr> FragmentStage::output(spv::BuiltIn built_in) {
  const auto found = std::ranges::find(entry_.outputs, std::optional(built_in), &StageScalar::built_in);
  return found == entry_.outputs.end() ? std::nullopt : std::optional(variables_.get(*found));
}

std::optional<Expr> FragmentStage::output(std::uint32_t location, std::uint32_t channel) {
  for (const StageScalar& each : entry_.outputs) {
    if (each.built_in || each.index != 4 * location + channel * each.words()) continue;
    const Expr value = variables_.get(each);
    return each.words() == 2 ? value
                             : converted(value, ir::is_float(each.type) ? Type::f32 : Type::i32, each.is_signed);
  }
  return std::nullopt;
}

// A target without an output is left as it is. A channel without one is zero, or one for alpha.
void FragmentStage::write_colors() {
  for (std::uint32_t target = 0; target < state_.targets.size(); ++target) {
    if (state_.targets[target].format.empty()) continue;
    const bool is_real = format::named(state_.targets[target].format).kind() == ScalarKind::floating;
    const Expr zero = lowering_.expr(builder_.constant(is_real ? Type::f32 : Type::i32, 0));
    texel::Color color;
    bool is_written = false;
    for (std::uint32_t channel = 0; channel < 4; ++channel) {
      const std::optional<Expr> value = output(target, channel);
      color.push_back(value.value_or(zero.like(channel == 3 ? 1 : 0)));
      is_written |= value.has_value();
    }
    for (std::size_t i = 0; i < samples_.size() && is_written; ++i)
      targets_.write_color(target, samples_[i], color, live_[i]);
  }
}

Expr FragmentStage::is_helper() { return lowering_.expr(builder_.load(Type::boolean, helper_)); }

void FragmentStage::set_helper(const Expr& value) {
  builder_.store(helper_, value);
  for (const StageScalar& input : entry_.inputs) {
    if (input.built_in == spv::BuiltInHelperInvocation) variables_.set(input, value);
  }
}

void FragmentStage::terminate() {
  set_helper(lowering_.expr(builder_.boolean(true)));
  builder_.leave(body_);
}

void FragmentStage::lower(const Instruction& instruction) {
  if (has_effect(lowering_.module, instruction))
    return builder_.when(!is_helper(), [&] { lowering_.lower(instruction); });
  Lowers result = lower_own(instruction);
  if (!result) return lowering_.lower(instruction);
  if (instruction.result != 0) lowering_.define(instruction.result, std::move(*result));
}

Lowers FragmentStage::lower_own(const Instruction& instruction) {
  if (is_interpolation(lowering_.module, instruction)) return interpolate_at(instruction);
  if (instruction.opcode == spv::OpIsHelperInvocationEXT) return is_helper();
  if (instruction.opcode != spv::OpDemoteToHelperInvocation) return std::nullopt;
  set_helper(lowering_.expr(builder_.boolean(true)));
  return Value();
}

// The whole variable is interpolated again, since the index into it may vary. What is not read is removed later.
Value FragmentStage::interpolate_at(const Instruction& instruction) {
  Place place = lowering_.place(instruction.operand(2));
  const Id variable = variables_.variable_at(place.address);
  if (variable == 0) unsupported("interpolateAt needs a pointer that leads straight to an input");
  FragmentInputs::Offset offset = inputs_.centroid();
  if (instruction.operand(1) == GLSLstd450InterpolateAtSample) {
    offset = inputs_.offset_of(lowering_.scalar(instruction.operand(3)).resize(Type::i32));
  } else if (instruction.operand(1) == GLSLstd450InterpolateAtOffset) {
    const Exprs given = lowering_.components(instruction.operand(3));
    offset = {converted(given.at(0), Type::f32), converted(given.at(1), Type::f32)};
  }
  const Address copy = lowering_.allocate(lowering_.types[lowering_.type_of(variable).pointee]).address;
  for (const StageScalar& input : entry_.inputs) {
    if (input.variable != variable) continue;
    const Expr value = input.is_varying() ? inputs_.interpolate(input, offset) : variables_.get(input);
    builder_.store(builder_.displace(copy, input.offset), converted(value, input.type));
  }
  place.address = builder_.displace(copy, place.address.offset);
  return lowering_.load(place);
}

}  // namespace spry::compiler
