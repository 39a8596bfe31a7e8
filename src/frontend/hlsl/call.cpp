#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {

void Call::expect(std::size_t fewest, std::size_t most) const {
  if (arguments.size() >= fewest && arguments.size() <= most) return;
  fail(c.at, "{} takes {} argument{}, not {}", name,
       fewest == most ? std::to_string(most) : fmt::format("{} to {}", fewest, most), most == 1 ? "" : "s",
       arguments.size());
}

Values Call::unified(std::size_t count, Domain domain) const {
  Values values;
  for (std::size_t i = 0; i < count; ++i) values.push_back(value(i));
  Type type = common_type(c, values);
  if (is_literal(type.scalar)) {
    Values typed;
    for (const Value& each : values) typed.push_back(concrete(c, each));
    type = common_type(c, typed);
  }
  if (domain == Domain::integers && is_float(type.scalar))
    fail(c.at, "{} takes integers, not {}", name, to_string(type));
  if (domain != Domain::any && type.scalar == Scalar::boolean) type.scalar = Scalar::i32;
  if (domain >= Domain::floats && !is_float(type.scalar)) type.scalar = Scalar::f32;
  if (domain == Domain::short_floats && type.scalar == Scalar::f64) type.scalar = Scalar::f32;
  for (Value& each : values) each = convert(c, each, type);
  return values;
}

void Call::require_stage(Stage stage) const {
  if (c.stage == stage) return;
  fail(c.at, "{} is only for {} shaders", name,
       stage == Stage::fragment  ? "pixel"
       : stage == Stage::compute ? "compute"
                                 : "geometry");
}

void Call::require_derivatives() const {
  if (!c.has_quads) {
    fail(c.at,
         "{} takes derivatives, which need a pixel shader, or a group that is one row of 4n threads or has an even "
         "width and height",
         name);
  }
  c.uses_derivatives = true;
}

}  // namespace spry::frontend::hlsl
