// The intrinsics that work on each component of a scalar, a vector or a matrix.
#include <numbers>

#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

struct Formula {
  std::size_t arity;
  Domain domain;
  std::function<Value(Context&, const Values&)> make;
};

Formula library(GLSLstd450 function, Domain domain = Domain::short_floats, std::size_t arity = 1) {
  return {arity, domain, [=](Context& c, const Values& x) { return apply(c, function, x); }};
}

Formula scaled(double factor) {
  return {1, Domain::floats,
          [=](Context& c, const Values& x) { return binary(c, x[0], "*", constant_of(c, x[0].type, factor)); }};
}

Formula classified(spv::Op opcode) {
  return {1, Domain::floats, [=](Context& c, const Values& x) { return apply(c, opcode, Scalar::boolean, x); }};
}

/// Of a number and a NaN, these give the number.
Value minimum(Context& c, const Values& x) {
  const Scalar scalar = x[0].type.scalar;
  return apply(c, is_float(scalar) ? GLSLstd450NMin : is_signed(scalar) ? GLSLstd450SMin : GLSLstd450UMin, x);
}

Value maximum(Context& c, const Values& x) {
  const Scalar scalar = x[0].type.scalar;
  return apply(c, is_float(scalar) ? GLSLstd450NMax : is_signed(scalar) ? GLSLstd450SMax : GLSLstd450UMax, x);
}

Value clamped(Context& c, const Values& x) { return minimum(c, {maximum(c, {x[0], x[1]}), x[2]}); }

Value saturate(Context& c, const Values& x) {
  return clamped(c, {x[0], constant_of(c, x[0].type, 0), constant_of(c, x[0].type, 1)});
}

Value absolute(Context& c, const Values& x) {
  const Scalar scalar = x[0].type.scalar;
  return is_float(scalar) ? apply(c, GLSLstd450FAbs, x) : is_signed(scalar) ? apply(c, GLSLstd450SAbs, x) : x[0];
}

Value sign_of(Context& c, const Values& x) { return binary(c, binary(c, x[0], ">", 0), "-", binary(c, x[0], "<", 0)); }

/// Direct3D's compilers turn a square into a product, so shaders count on it for a negative base.
Value power(Context& c, const Values& x) {
  return x[1].id == constant_of(c, x[1].type, 2).id ? binary(c, x[0], "*", x[0]) : apply(c, GLSLstd450Pow, x);
}

/// Unlike GLSL's, it is defined for edges in either order.
Value smooth_step(Context& c, const Values& x) {
  const Value t = saturate(c, {binary(c, binary(c, x[2], "-", x[0]), "/", binary(c, x[1], "-", x[0]))});
  return binary(c, binary(c, t, "*", t), "*", binary(c, constant_of(c, t.type, 3), "-", binary(c, t, "*", 2)));
}

Value is_finite(Context& c, const Values& x) {
  return unary(c, "!",
               binary(c, apply(c, spv::OpIsNan, Scalar::boolean, x), "||", apply(c, spv::OpIsInf, Scalar::boolean, x)));
}

Value is_normal(Context& c, const Values& x) {
  const std::uint32_t bits = bits_of(x[0].type.scalar);
  const Value smallest = constant_of(c, x[0].type, bits == 16 ? 0x1p-14 : bits == 32 ? 0x1p-126 : 0x1p-1022);
  return binary(c, is_finite(c, x), "&&", binary(c, absolute(c, x), ">=", smallest));
}

const std::map<std::string_view, Formula>& formulas() {
  using X = const Values&;
  static const std::map<std::string_view, Formula> table = {
      {"abs", {1, Domain::numbers, absolute}},
      {"acos", library(GLSLstd450Acos)},
      {"asin", library(GLSLstd450Asin)},
      {"atan", library(GLSLstd450Atan)},
      {"atan2", library(GLSLstd450Atan2, Domain::short_floats, 2)},
      {"ceil", library(GLSLstd450Ceil, Domain::floats)},
      {"clamp", {3, Domain::numbers, clamped}},
      {"cos", library(GLSLstd450Cos)},
      {"cosh", library(GLSLstd450Cosh)},
      {"degrees", scaled(180 / std::numbers::pi)},
      {"exp", library(GLSLstd450Exp)},
      {"exp2", library(GLSLstd450Exp2)},
      {"floor", library(GLSLstd450Floor, Domain::floats)},
      {"fma", library(GLSLstd450Fma, Domain::floats, 3)},
      {"fmod", {2, Domain::floats, [](Context& c, X x) { return binary(c, x[0], "%", x[1]); }}},
      {"frac", library(GLSLstd450Fract, Domain::floats)},
      {"isfinite", {1, Domain::floats, is_finite}},
      {"isinf", classified(spv::OpIsInf)},
      {"isnan", classified(spv::OpIsNan)},
      {"isnormal", {1, Domain::floats, is_normal}},
      {"ldexp",
       {2, Domain::short_floats,
        [](Context& c, X x) { return binary(c, x[0], "*", apply(c, GLSLstd450Exp2, {x[1]})); }}},
      {"lerp",
       {3, Domain::floats,
        [](Context& c, X x) { return binary(c, x[0], "+", binary(c, x[2], "*", binary(c, x[1], "-", x[0]))); }}},
      {"log", library(GLSLstd450Log)},
      {"log10",
       {1, Domain::short_floats,
        [](Context& c, X x) {
          return binary(c, apply(c, GLSLstd450Log2, x), "*",
                        constant_of(c, x[0].type, std::numbers::ln2 / std::numbers::ln10));
        }}},
      {"log2", library(GLSLstd450Log2)},
      {"mad", {3, Domain::numbers, [](Context& c, X x) { return binary(c, binary(c, x[0], "*", x[1]), "+", x[2]); }}},
      {"max", {2, Domain::numbers, maximum}},
      {"min", {2, Domain::numbers, minimum}},
      {"pow", {2, Domain::short_floats, power}},
      {"radians", scaled(std::numbers::pi / 180)},
      {"rcp", {1, Domain::floats, [](Context& c, X x) { return binary(c, constant_of(c, x[0].type, 1), "/", x[0]); }}},
      {"round", library(GLSLstd450RoundEven, Domain::floats)},
      {"rsqrt", library(GLSLstd450InverseSqrt, Domain::floats)},
      {"saturate", {1, Domain::floats, saturate}},
      {"sign", {1, Domain::numbers, sign_of}},
      {"sin", library(GLSLstd450Sin)},
      {"sinh", library(GLSLstd450Sinh)},
      {"smoothstep", {3, Domain::floats, smooth_step}},
      {"sqrt", library(GLSLstd450Sqrt, Domain::floats)},
      {"step", {2, Domain::floats, [](Context& c, X x) { return convert(c, binary(c, x[1], ">=", x[0]), x[0].type); }}},
      {"tan", library(GLSLstd450Tan)},
      {"tanh", library(GLSLstd450Tanh)},
      {"trunc", library(GLSLstd450Trunc, Domain::floats)},
      {"and", {2, Domain::any, [](Context& c, X x) { return binary(c, x[0], "&&", x[1]); }}},
      {"or", {2, Domain::any, [](Context& c, X x) { return binary(c, x[0], "||", x[1]); }}},
  };
  return table;
}

/// The mantissa for 0, and the exponent for 1.
Value split_float(Context& c, const Value& x, std::uint32_t which) {
  return each_row(c, {x}, [&](const Values& row) {
    const Type types[] = {row[0].type, row[0].type.with(Scalar::i32)};
    const Id pair = c.code.declare(spv::OpTypeStruct, 0, {type_id(c, types[0]), type_id(c, types[1])});
    const Id set = c.code.declare_text(spv::OpExtInstImport, "GLSL.std.450");
    const Id both = c.code.emit(spv::OpExtInst, pair, {set, literal(GLSLstd450FrexpStruct), row[0].id});
    return Value{types[which], extract(c.code, type_id(c, types[which]), both, which)};
  });
}

}  // namespace

Answer call_maths(const Call& call) {
  Context& c = call.c;
  if (const auto found = formulas().find(call.name); found != formulas().end()) {
    const Formula& formula = found->second;
    call.expect(formula.arity);
    return formula.make(c, call.unified(formula.arity, formula.domain));
  }
  if (call.name == "select") {
    call.expect(3);
    return concrete(c, select(c, call.value(0), call.value(1), call.value(2)));
  }
  if (call.name == "sincos") {
    call.expect(3);
    const Values x = call.unified(1, Domain::short_floats);
    store(c, call.arguments[1], apply(c, GLSLstd450Sin, x));
    store(c, call.arguments[2], apply(c, GLSLstd450Cos, x));
    return Value{};
  }
  if (call.name != "modf" && call.name != "frexp") return std::nullopt;
  call.expect(2);
  const Value x = call.unified(1, Domain::floats)[0];
  const Value second = call.name == "modf" ? apply(c, GLSLstd450Trunc, {x}) : split_float(c, x, 1);
  store(c, call.arguments[1], second);
  return call.name == "modf" ? binary(c, x, "-", second) : split_float(c, x, 0);
}

}  // namespace spry::frontend::hlsl
