// The intrinsics that combine the components of vectors and matrices.
#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

Value combined(Context& c, const Values& terms, std::string_view sign) {
  Value result = terms[0];
  for (const Value& term : std::span(terms).subspan(1)) result = binary(c, result, sign, term);
  return result;
}

Value dot_product(Context& c, const Value& a, const Value& b) {
  const Scalar scalar = a.type.scalar;
  if (is_float(scalar) && a.type.columns > 1 && !c.is_precise) {
    return {scalar, c.code.emit(spv::OpDot, type_id(c, scalar), {a.id, b.id})};
  }
  return combined(c, leaves_of(c, binary(c, a, "*", b)), "+");
}

Value transposed(Context& c, const Value& matrix) {
  const Type type = matrix_of(matrix.type.scalar, matrix.type.columns, matrix.type.rows);
  if (type.is_native_matrix()) return {type, c.code.emit(spv::OpTranspose, type_id(c, type), {matrix.id})};
  const Values cells = leaves_of(c, matrix);
  Values turned;
  for (std::uint32_t i = 0; i < cells.size(); ++i)
    turned.push_back(cells[i % type.columns * type.rows + i / type.columns]);
  return from_leaves(c, type, turned);
}

/// `mul`. A vector is a row on the left and a column on the right, and the longer inner dimension is cut.
Value matrix_product(Context& c, const Value& left, const Value& right) {
  if (left.type.kind == Type::Kind::scalar || right.type.kind == Type::Kind::scalar) {
    return concrete(c, binary(c, left, "*", right));
  }
  if (!left.type.is_numeric() || !right.type.is_numeric()) fail(c.at, "mul takes scalars, vectors and matrices");
  Scalar scalar = std::max(left.type.scalar, right.type.scalar);
  if (scalar == Scalar::boolean) scalar = Scalar::i32;
  const bool left_is_matrix = left.type.is_matrix();
  const bool right_is_matrix = right.type.is_matrix();
  const std::uint32_t rows = left.type.rows;
  const std::uint32_t inner = std::min(left.type.columns, right_is_matrix ? right.type.rows : right.type.columns);
  const std::uint32_t columns = right_is_matrix ? right.type.columns : 1;
  const Value a = convert(c, left, left_is_matrix ? matrix_of(scalar, rows, inner) : vector_of(scalar, inner));
  const Value b = convert(c, right, right_is_matrix ? matrix_of(scalar, inner, columns) : vector_of(scalar, inner));
  if (!left_is_matrix && !right_is_matrix) return dot_product(c, a, b);
  const Type type =
      left_is_matrix && right_is_matrix ? matrix_of(scalar, rows, columns) : vector_of(scalar, rows * columns);
  if (left_is_matrix == a.type.is_native_matrix() && right_is_matrix == b.type.is_native_matrix() && !c.is_precise) {
    // SPIR-V sees each matrix transposed, so the factors change places.
    const spv::Op opcode = !left_is_matrix    ? spv::OpMatrixTimesVector
                           : !right_is_matrix ? spv::OpVectorTimesMatrix
                                              : spv::OpMatrixTimesMatrix;
    return {type, c.code.emit(opcode, type_id(c, type), {b.id, a.id})};
  }
  const Value by_columns = right_is_matrix ? transposed(c, b) : b;
  Values cells;
  for (std::uint32_t i = 0; i < rows * columns; ++i) {
    cells.push_back(dot_product(c, left_is_matrix ? part_of(c, a, i / columns) : a,
                                right_is_matrix ? part_of(c, by_columns, i % columns) : b));
  }
  return from_leaves(c, type, cells);
}

Values vector_arguments(const Call& call, std::size_t count, Domain domain) {
  Values values = call.unified(count, domain);
  const Type type = values[0].type;
  if (!type.is_matrix()) return values;
  if (type.rows > 1 && type.columns > 1) fail(call.c.at, "{} takes vectors, not {}", call.name, to_string(type));
  for (Value& each : values) each = convert(call.c, each, vector_of(type.scalar, type.rows * type.columns));
  return values;
}

/// An instruction that takes whole vectors, so it is never folded by components.
Value geometric(Context& c, GLSLstd450 function, const Type& type, const Values& operands) {
  Words words{c.code.declare_text(spv::OpExtInstImport, "GLSL.std.450"), literal(function)};
  for (const Value& operand : operands) words.emplace_back(operand.id);
  return {type, c.code.emit(spv::OpExtInst, type_id(c, type), words)};
}

Value lighting(const Call& call) {
  Context& c = call.c;
  call.expect(3);
  const Value diffuse = call.as(0, Scalar::f32);
  const Value specular = call.as(1, Scalar::f32);
  const Value zero = constant_of(c, Scalar::f32, 0);
  const Value one = constant_of(c, Scalar::f32, 1);
  const Value faces_away = binary(c, diffuse, "<", 0);
  const Value is_dark = binary(c, faces_away, "||", binary(c, specular, "<", 0));
  const Value shine = apply(c, GLSLstd450Pow, {select(c, is_dark, one, specular), call.as(2, Scalar::f32)});
  return composed(c, vector_of(Scalar::f32, 4),
                  {one, select(c, faces_away, zero, diffuse), select(c, is_dark, zero, shine), one});
}

}  // namespace

Answer call_linear_algebra(const Call& call) {
  static const std::map<std::string_view, std::pair<GLSLstd450, std::size_t>> geometry = {
      {"length", {GLSLstd450Length, 1}},           {"distance", {GLSLstd450Distance, 2}},
      {"normalize", {GLSLstd450Normalize, 1}},     {"reflect", {GLSLstd450Reflect, 2}},
      {"faceforward", {GLSLstd450FaceForward, 3}}, {"cross", {GLSLstd450Cross, 2}},
      {"refract", {GLSLstd450Refract, 3}}};
  Context& c = call.c;
  const std::string_view name = call.name;
  if (const auto found = geometry.find(name); found != geometry.end()) {
    const auto [function, arity] = found->second;
    call.expect(arity);
    Values x = vector_arguments(call, name == "refract" ? 2 : arity, Domain::floats);
    const Scalar scalar = x[0].type.scalar;
    if (name == "refract") x.push_back(call.as(2, scalar));
    if (name == "cross") x = {convert(c, x[0], vector_of(scalar, 3)), convert(c, x[1], vector_of(scalar, 3))};
    return geometric(c, function, name == "length" || name == "distance" ? Type(scalar) : x[0].type, x);
  }
  if (name == "any" || name == "all") {
    call.expect(1);
    return combined(c, leaves_of(c, convert_each(c, call.value(0), Scalar::boolean)), name == "any" ? "||" : "&&");
  }
  if (name == "dot" || name == "dst") {
    call.expect(2);
    const Values x = vector_arguments(call, 2, Domain::numbers);
    if (name == "dot") return dot_product(c, x[0], x[1]);
    const Type type = vector_of(x[0].type.scalar, 4);
    const Values a = leaves_of(c, convert(c, x[0], type));
    const Values b = leaves_of(c, convert(c, x[1], type));
    return composed(c, type, {constant_of(c, type.scalar, 1), binary(c, a[1], "*", b[1]), a[2], b[3]});
  }
  if (name == "mul") {
    call.expect(2);
    return matrix_product(c, call.value(0), call.value(1));
  }
  if (name == "lit") return lighting(call);
  if (name != "transpose" && name != "determinant") return std::nullopt;
  call.expect(1);
  const Value matrix = call.unified(1, name == "transpose" ? Domain::any : Domain::floats)[0];
  const Type& type = matrix.type;
  if (!type.is_matrix() || (name == "determinant" && type.rows != type.columns)) {
    fail(c.at, "{} takes a {}matrix, not {}", name, name == "transpose" ? "" : "square ", to_string(type));
  }
  if (name == "transpose") return transposed(c, matrix);
  return type.is_single() ? convert(c, matrix, type.scalar)
                          : geometric(c, GLSLstd450Determinant, type.scalar, {matrix});
}

}  // namespace spry::frontend::hlsl
