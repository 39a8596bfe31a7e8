// Packing by layouts, which needs no device.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <list>
#include <random>

#include "common/errors.hpp"
#include "spry/spry.hpp"

namespace spry::testing {
namespace {

using LayoutPtr = std::shared_ptr<const Layout>;

/// That of the one member of a block.
LayoutPtr layout_of(const std::string& member, const std::string& rules = "std430", const std::string& types = "") {
  const std::string source =
      "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
      "#extension GL_EXT_scalar_block_layout : require\n" +
      types + "layout(binding = 0, " + rules + ") buffer B { " + member + "; };\nvoid main() {}";
  return Module::from_source(source, "test.comp").manifest().bindings.at(0).layout->members.at(0).layout;
}

template <class Number>
std::vector<Number> words_of(const Value& packed) {
  std::vector<Number> words(packed.bytes().size() / sizeof(Number));
  std::memcpy(words.data(), packed.bytes().data(), words.size() * sizeof(Number));
  return words;
}

std::string refusal(const Value& value, const LayoutPtr& layout) {
  return message_of(ErrorKind::request, [&] { std::ignore = value.packed(layout, "v"); });
}

struct Particle {
  float position[3];
  std::array<double, 2> spin;
  bool alive;
  std::int16_t kind;

  bool operator==(const Particle&) const = default;
};
const std::string particle_type = "struct Particle { vec3 position; vec2 spin; bool alive; int kind; };\n";

TEST(Values, AVec3ArrayTakesThreeFloatsAnElement) {
  struct Point {
    float x, y, z;
  };
  const LayoutPtr layout = layout_of("vec3 v[]");
  const std::vector<float> expected{1, 2, 3, 0, 4, 5, 6, 0};
  const float rows[2][3]{{1, 2, 3}, {4, 5, 6}};
  const std::vector<Value> forms{std::vector<float>{1, 2, 3, 4, 5, 6},
                                 std::vector<Point>{{1, 2, 3}, {4, 5, 6}},
                                 std::vector<std::vector<int>>{{1, 2, 3}, {4, 5, 6}},
                                 std::list<double>{1, 2, 3, 4, 5, 6},
                                 Value{{1, 2, 3}, {4, 5.0, 6}},
                                 rows,
                                 std::span(rows)};
  for (const Value& form : forms) EXPECT_EQ(words_of<float>(form.packed(layout)), expected);
}

TEST(Values, MatricesAreListsOfColumnsInEitherOrder) {
  const Value columns{{1, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(words_of<float>(columns.packed(layout_of("mat2x3 m"))), (std::vector<float>{1, 2, 3, 0, 4, 5, 6}));
  const Value by_rows = Value(std::array{1, 2, 3, 4, 5, 6}).packed(layout_of("layout(row_major) mat2x3 m"));
  EXPECT_EQ(words_of<float>(by_rows), (std::vector<float>{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(by_rows.as<std::vector<std::vector<int>>>(), (std::vector<std::vector<int>>{{1, 2, 3}, {4, 5, 6}}));
  EXPECT_EQ(refusal(std::array<std::array<float, 2>, 3>{}, layout_of("mat2x3 m")),
            "v is a mat2x3, but 3 by 2 numbers were given");
}

TEST(Values, StructsMapFieldByFieldAndComeBack) {
  const std::vector<Particle> particles{{{1, 2, 3}, {4, 5}, true, -6}, {{7, 8, 9}, {10, 11}, false, 12}};
  const Value packed = Value(particles).packed(layout_of("Particle v[]", "std140", particle_type));
  ASSERT_EQ(packed.bytes().size(), 64U);
  EXPECT_EQ(words_of<float>(packed)[4], 4);
  EXPECT_EQ(words_of<int>(packed)[6], 1);
  EXPECT_EQ(words_of<int>(packed)[7], -6);
  EXPECT_EQ(words_of<float>(packed)[8], 7);
  EXPECT_EQ(packed.as<std::vector<Particle>>(), particles);
}

TEST(Values, VectorsInTheStyleOfGlm) {
  struct Vector {
    static constexpr int length() { return 2; }
    float& operator[](int index) { return index == 0 ? x : y; }
    Vector() = default;
    Vector(float x, float y) : x(x), y(y) {}
    float x = 0, y = 0;
  };
  const Value packed = Value(std::vector<Vector>{{1, 2}, {3, 4}}).packed(layout_of("vec2 v[]", "std140"));
  EXPECT_EQ(words_of<float>(packed), (std::vector<float>{1, 2, 0, 0, 3, 4, 0, 0}));
  EXPECT_EQ(packed.as<std::vector<Vector>>().at(1).y, 4);
}

TEST(Values, StructsMustMatchInCountAndKind) {
  struct Short {
    float position[3], spin[2];
  };
  struct Swapped {
    float position[3], spin[2];
    bool alive;
    float kind;
  };
  struct Loose {
    std::vector<int> position;
    float spin[2];
    bool alive;
    int kind;
  };
  const LayoutPtr layout = layout_of("Particle v[]", "std430", particle_type);
  EXPECT_EQ(refusal(std::vector<Short>(1), layout),
            "v[0] is a Particle of 4 members, but a struct of 2 fields was given");
  EXPECT_EQ(refusal(std::vector<Swapped>(1), layout),
            "v[0].kind is an int, but a float was given; a struct's fields must match in order and kind");
  EXPECT_EQ(refusal(std::vector<Loose>{{{1, 2, 3}}}, layout),
            "v[0].position is a vec3, but an int[3] was given; a struct's fields must match in order and kind");
  EXPECT_EQ(refusal(std::vector<Short>(1), layout_of("float v[]")),
            "v[0] is a float, but a struct of 2 fields was given");
}

TEST(Values, WrongCountsAreRefusedWithTheirPath) {
  const LayoutPtr points = layout_of("vec3 v[]");
  EXPECT_EQ(refusal({{1, 2, 3}, {4, 5}}, points), "v[1] is a vec3, but 2 numbers were given");
  EXPECT_EQ(refusal(std::vector<std::array<float, 4>>(3), points), "v[0] is a vec3, but 4 numbers were given");
  EXPECT_EQ(refusal(std::vector<float>(4), points), "v is a vec3[], but 4 numbers were given; each element takes 3");
  EXPECT_EQ(refusal(5, points), "v is a vec3[], but a single number was given");
  EXPECT_EQ(refusal({1, 2, 3}, layout_of("int v[4]")), "v is an int[4], but 3 numbers were given");
  EXPECT_EQ(refusal(zeros(3), layout_of("int v[4]")),
            "v is an int[4], but 3 zeros were given; \"zeros\" alone clears it");
  EXPECT_EQ(refusal(zeros(), points), "v is a vec3[], but \"zeros\" was given; say how many, as in zeros:100");
  EXPECT_EQ(refusal(zeros(std::uint64_t{1} << 62), points),
            "v cannot have 4611686018427387904 elements: no memory is that large");
}

TEST(Values, RecordsGoByName) {
  const LayoutPtr layout = layout_of("Pair v", "std430", "struct Pair { int first; float second; };\n");
  EXPECT_EQ(words_of<int>(Value::record({{"second", 0}, {"first", 7}}).packed(layout)), (std::vector<int>{7, 0}));
  EXPECT_EQ(refusal(Value::record({{"first", 7}}), layout), "v.second is a float, but no value was given");
  EXPECT_EQ(refusal(Value::record({{"frist", 7}}), layout), "v has no member \"frist\"; did you mean \"first\"?");
}

TEST(Values, NumbersConvertOnlyWhereTheyFit) {
  EXPECT_EQ(refusal(std::vector{1, 300}, layout_of("uint8_t v[]")), "v[1] is a uint8_t, but 300 was given");
  const LayoutPtr unsigned_layout = layout_of("uint v");
  EXPECT_EQ(refusal(-1, unsigned_layout), "v is a uint, but -1 was given");
  EXPECT_EQ(refusal(1.5, unsigned_layout), "v is a uint, but 1.5 was given");
  EXPECT_EQ(refusal(4294967296.0F, unsigned_layout), "v is a uint, but 4294967300 was given");
  EXPECT_EQ(refusal(std::nan(""), unsigned_layout), "v is a uint, but nan was given");
  EXPECT_EQ(Value(4294967295.0).packed(unsigned_layout).as<std::uint32_t>(), 4294967295U);
  EXPECT_EQ(refusal(1e39, layout_of("float v")), "v is a float, but 1e+39 was given");
  EXPECT_EQ(refusal(70000, layout_of("float16_t v")), "v is a float16_t, but 70000 was given");
  EXPECT_EQ(words_of<std::uint16_t>(Value(-1.5).packed(layout_of("float16_t v"))).at(0), 0xBE00);
  EXPECT_EQ(refusal(0x1p63, layout_of("int64_t v")), "v is an int64_t, but 9.223372036854776e+18 was given");
  constexpr std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();
  EXPECT_EQ(Value(largest).packed(layout_of("uint64_t v")).as<std::uint64_t>(), largest);

  std::vector<std::array<double, 4>> many(1000);
  many[777][2] = 0.5;
  EXPECT_EQ(refusal(many, layout_of("layout(row_major) ivec4 v[]")), "v[777][2] is an int, but 0.5 was given");
}

TEST(Values, RowsFillAFlatArrayAndComeBack) {
  const std::vector<std::vector<std::array<float, 2>>> rows{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
  const Value packed = Value(rows).packed(layout_of("vec2 v[]", "std140"));
  EXPECT_EQ(packed.size(), 4U);
  EXPECT_EQ(packed.as<std::vector<int>>(), (std::vector<int>{1, 2, 3, 4, 5, 6, 7, 8}));
  using Grid = std::array<std::array<std::array<int, 2>, 2>, 2>;
  EXPECT_EQ(packed.as<Grid>()[1][0][1], 6);
  EXPECT_EQ(refusal({{1, 2}, {3}}, layout_of("float v[]")), "v[1] is a float[2], but 1 number was given");
  EXPECT_EQ(Value(std::vector<float>{}).packed(layout_of("vec3 v[]")).as<std::vector<float>>().size(), 0U);
}

TEST(Values, RawBytesMustFillTheirPlace) {
  const std::vector<float> padded{1, 2, 3, -1, 4, 5, 6, -1};
  const auto bytes = std::as_bytes(std::span(padded));
  const LayoutPtr layout = layout_of("vec3 v[]");
  EXPECT_EQ(raw_bytes(bytes).packed(layout).as<std::vector<int>>(), (std::vector<int>{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(raw_bytes(bytes.first(28)).packed(layout).size(), 2U);
  EXPECT_EQ(refusal(raw_bytes(bytes.first(24)), layout),
            "v is a vec3[], but 24 raw bytes were given; each element takes 16");
}

/// Random nested types in GLSL, with values as nested lists and the same numbers as a flat list.
class RandomTypes {
 public:
  explicit RandomTypes(std::uint32_t seed) : random_(seed) {}

  std::string declarations;

  std::string member(const std::string& name, int depth) {
    static const std::array leaves{"float", "int",   "uint8_t", "double", "float16_t", "int64_t", "vec2",   "vec3",
                                   "ivec4", "dvec3", "u8vec3",  "mat2",   "mat3",      "mat4x2",  "dmat2x3"};
    std::string type = leaves[below(leaves.size())];
    if (depth > 0 && below(2) == 0) {
      std::string body;
      for (std::size_t i = below(4) + 1; i > 0; --i) body += member("m" + std::to_string(i), depth - 1) + "; ";
      type = "S" + std::to_string(++structs_);
      declarations += "struct " + type + " { " + body + "};\n";
    }
    return type + " " + name + (below(3) == 0 ? "[" + std::to_string(below(4) + 1) + "]" : "");
  }

  /// Also writes each number where the layout's own offsets put it.
  Value value(const Layout& layout, std::uint64_t offset, std::vector<std::pair<std::uint64_t, Value>>& places) {
    if (layout.kind == Layout::Kind::scalar) {
      const Value number = static_cast<int>(below(200));
      places.emplace_back(offset, number.packed(scalar_layout(layout.scalar)));
      return number;
    }
    std::vector<Value> parts;
    parts.reserve(layout.members.size() + layout.length);
    for (const Member& member : layout.members) parts.push_back(value(*member.layout, offset + member.offset, places));
    for (std::uint64_t i = 0; i < layout.length; ++i)
      parts.push_back(value(*layout.element, offset + i * layout.stride, places));
    return Value::list(parts);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::mt19937 random_;
  int structs_ = 0;
};

void expect_numbers_at(const Value& packed, const std::vector<std::pair<std::uint64_t, Value>>& places) {
  for (const auto& [offset, number] : places) {
    ASSERT_LE(offset + number.bytes().size(), packed.bytes().size());
    ASSERT_EQ(std::memcmp(&packed.bytes()[offset], number.bytes().data(), number.bytes().size()), 0) << offset;
  }
}

TEST(Values, RandomTypesSurviveEveryLayout) {
  const std::array rules{"std140", "std430, row_major", "scalar"};
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    RandomTypes types(seed);
    const std::string member = types.member("v[2]", 3);
    SCOPED_TRACE(types.declarations + member);
    Value previous;
    for (const std::string rule : rules) {
      const LayoutPtr layout = layout_of(member, rule, types.declarations);
      std::vector<std::pair<std::uint64_t, Value>> places;
      const Value nested = RandomTypes(seed).value(*layout, 0, places);
      std::vector<double> flat;
      flat.reserve(places.size());
      for (const auto& place : places) flat.push_back(place.second.as<double>());

      const Value packed = nested.packed(layout);
      expect_numbers_at(packed, places);
      expect_numbers_at(Value(flat).packed(layout), places);
      if (previous.has_value()) expect_numbers_at(previous.packed(layout), places);
      EXPECT_EQ(packed.packed(array_layout(scalar_layout({ScalarKind::floating, 64}), flat.size(), 8))
                    .as<std::vector<double>>(),
                flat);
      previous = packed;
    }
  }
}

}  // namespace
}  // namespace spry::testing
