#include "frontend/hlsl/effects.hpp"

#include <span>
#include <utility>

namespace spry::frontend::hlsl {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> stems) {
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

/// Whether an intrinsic or a built-in method writes something, or shows to other invocations.
bool is_built_in_effect(const Expression& call) {
  if (call.text == "asuint") return call.operands.size() > 1;
  return starts_with_any(call.text, {"Interlocked", "Wave", "Quad", "sincos", "modf", "frexp", "clip", "printf",
                                     "GroupMemory", "DeviceMemory", "AllMemory", "Store", "Append", "Consume",
                                     "Increment", "Decrement", "GetDimensions", "RestartStrip"});
}

bool is_built_in_derivative(std::string_view name) {
  return name == "Sample" || name == "SampleCmp" ||
         starts_with_any(name, {"ddx", "ddy", "fwidth", "SampleBias", "SampleCmpBias", "CalculateLevel"});
}

}  // namespace

Effects::Body Effects::begin_function(std::size_t first_scope) { return std::exchange(body, {first_scope}); }

void Effects::end_function(Declaration& function, Body outer) {
  Body own = std::exchange(body, std::move(outer));
  Overloads& overloads = functions_[function.name];
  overloads.has_effects |= own.has_effects || function.body == nullptr;
  overloads.takes_derivatives |= own.takes_derivatives;
  for (std::size_t i = 0; i < function.members.size(); ++i) {
    if (!function.members[i]->is_written()) continue;
    overloads.has_effects = true;
    if (own.atomic_targets.contains(function.members[i]->name)) overloads.atomic_parameters.insert(i);
  }
  function.declares_once = own.declares_once;
  function.atomic_targets = std::move(own.atomic_targets);
}

// What is indexed may be a resource, even if its name is local.
void Effects::note_assignment(const Expression& target, const ParsedScopes& scopes) {
  const Expression* whole = &target;
  while (whole->kind == Expression::Kind::member) whole = whole->operands[0];
  const bool is_local = whole->kind == Expression::Kind::name && whole->path.size() == 1 &&
                        std::ranges::any_of(std::span(scopes).subspan(body.first_scope),
                                            [&](const auto& scope) { return scope.contains(whole->text); });
  body.has_effects |= !is_local;
}

void Effects::note_call(Expression& call) {
  const auto own = functions_.find(call.text);
  const bool is_own = own != functions_.end();
  const bool has_effects = is_built_in_effect(call) || (is_own ? own->second.has_effects : open_structs != 0);
  call.has_effects |= has_effects;
  body.has_effects |= has_effects;
  call.takes_derivatives |= is_built_in_derivative(call.text) || (is_own && own->second.takes_derivatives);
  body.takes_derivatives |= call.takes_derivatives;
  call.may_fault |= is_own || call.kind == Expression::Kind::method;
  const auto arguments = std::span(call.operands).subspan(call.kind == Expression::Kind::method ? 1 : 0);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_intrinsic = i == 0 && call.kind == Expression::Kind::call && call.text.starts_with("Interlocked");
    if (is_intrinsic || (is_own && own->second.atomic_parameters.contains(i))) note_atomic_target(*arguments[i]);
  }
}

void Effects::note_atomic_target(const Expression& target) {
  const Expression* whole = &target;
  while (whole->kind == Expression::Kind::member || whole->kind == Expression::Kind::index) whole = whole->operands[0];
  if (whole->kind == Expression::Kind::name) body.atomic_targets.insert(whole->text);
}

}  // namespace spry::frontend::hlsl
