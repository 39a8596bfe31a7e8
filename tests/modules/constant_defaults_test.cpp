#include "common/scratch.hpp"
#include "modules/shaders.hpp"

namespace spry::testing {
namespace {

std::map<std::string, double> defaults_of(const Module& module) {
  std::map<std::string, double> defaults;
  for (const Constant& constant : module.manifest().constants) {
    defaults[constant.name] = std::visit([](auto each) { return static_cast<double>(each); }, constant.default_value);
  }
  return defaults;
}

TEST(ConstantDefaults, OneThatNamesAnotherIsSetApartFromIt) {
  const Scratch scratch;
  scratch.write("more.glsl", "layout(constant_id = 4) const float bias = gain;\n");
  const Module module = glsl(R"(layout(constant_id = 0) const int rows = -8;
layout(constant_id = 1) const int columns = rows;
const int area = rows * columns;
layout(constant_id = 2) const uint cells =
    uint(area) + 1;
layout(constant_id = 3) const float gain = 0.25;
#include "more.glsl"
layout(binding = 0) buffer V { float v[]; };
void main() { v[rows + columns + area] = gain * cells + bias; })",
                             {.include_folders = {scratch.folder()}});
  EXPECT_EQ(fault_of(module), no_fault);
  const std::vector<ConstantValue> values{{"columns", std::int64_t{5}}, {"gain", 2.0}};
  EXPECT_EQ(defaults_of(module.with_constants(values)),
            (std::map<std::string, double>{{"rows", -8}, {"columns", 5}, {"cells", 65}, {"gain", 2}, {"bias", 0.25}}));
  EXPECT_THAT(module.disassemble(), ::testing::ContainsRegex("OpLine %[0-9]+ 10 "));
}

TEST(ConstantDefaults, OneThatAMacroDeclaresIsRefused) {
  EXPECT_THAT(message_of(ErrorKind::unsupported,
                         [] {
                           glsl(R"(#define CONSTANT(id, name, value) layout(constant_id = id) const int name = value
CONSTANT(0, rows, 8); CONSTANT(1, columns, rows);
layout(binding = 0) buffer V { int v[]; };
void main() { v[rows] = columns; })");
                         }),
              HasSubstr("give it a number"));
}

}  // namespace
}  // namespace spry::testing
