// The limits of the command's values and data files.
#include "limits/limits.hpp"

namespace spry::testing {
namespace {

/// Gives the arguments to a shader that has `float v[]` and `vec2 at`, and runs none of its groups.
std::string with_arguments(const std::string& arguments) {
  return "printf '#version 450\\nlayout(binding = 0) buffer V { float v[]; };"
         "layout(binding = 1) uniform U { vec2 at; }; void main() { v[0] = at.x; }' > a.comp && "
         "spry run a.comp --groups 0 " +
         arguments;
}

std::string with_value(const std::string& value) { return with_arguments("--print v at=zeros v=" + value); }

/// The value is `in`, under a name that gives its format.
std::string with_file(const std::string& name) { return "mv in " + name + " && " + with_value(name); }

std::string with_file_over_a_gibibyte(const std::string& name) {
  return "truncate -s 1073741825 " + name + " && " + with_value(name);
}

std::string npy_of(const std::string& type, const std::string& shape, const std::string& data = "") {
  const std::string header = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}";
  std::string bytes("\x93NUMPY\2\0", 8);
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(header.size() >> shift);
  return bytes + header + data;
}

std::string npy_of_dimensions(std::size_t count) {
  return npy_of("'|u1'", "(" + repeated(count - 1, "1,") + "2)", "\7\7");
}

std::string nested_json(std::size_t depth) { return std::string(depth, '[') + "7, 7" + std::string(depth, ']'); }

const LimitCase data_cases[] = {
    {"Dimensions", with_value("range:1" + repeated(63, "x1")), {}, 0, "v = [0.0]\n"},
    {"TooManyDimensions", with_value("range:1" + repeated(64, "x1")), {}, 2, "range takes at most 64 dimensions"},
    {"TooManyElementsForMemory", with_value("random:1e15"), {}, 2, "v=random:1e15 is too large"},
    {"TooManyElementsForAVector",
     with_arguments("v=[1] at=range:1e9"),
     {},
     2,
     "at=range:1e9 has too many elements for vec2"},
    {"ManyRowsOfNothing", with_arguments("at=zeros v=zeros:0x1e12"), {}, 0, "v = []\n"},

    {"NestedJson", with_file("n.json"), [] { return "/* \" [ */ // [\n" + nested_json(100); }, 0, "v = [7.0, 7.0]\n"},
    {"JsonNestedTooDeeply", with_file("n.json"), [] { return nested_json(101); }, 2,
     "n.json is nested more than 100 deep"},
    {"JsonNestedAmongQuotedBrackets", with_file("n.json"), [] { return repeated(100'000, "[\"]\\\"\", /*]*/"); }, 2,
     "nested more than 100 deep"},
    {"JsonTooLarge", with_file_over_a_gibibyte("large.json"), {}, 2, "larger than the limit of 1024 MiB"},

    {"NpyDimensions", with_file("a.npy"), [] { return npy_of_dimensions(64); }, 0, "v = [7.0, 7.0]\n"},
    {"TooManyNpyDimensions", with_file("a.npy"), [] { return npy_of_dimensions(65); }, 2, "more than 64 dimensions"},
    {"NpyHeader", with_file("a.npy"), [] { return npy_of("'|u1'", "(1,)" + std::string(1'048'000, ' '), "\7"); }, 0,
     "v = [7.0]\n"},
    {"NpyHeaderTooLong", with_file("a.npy"), [] { return npy_of("'|u1'", "(1,)" + std::string(1 << 20, ' '), "\7"); },
     2, "the limit of 1 MiB"},
    {"NpyHeaderNestedTooDeeply", with_file("a.npy"), [] { return npy_of(std::string(10'000, '['), "(1,)"); }, 2,
     "nested more than 64 deep"},
    {"NpyOfManyEmptyRows", with_file("a.npy"), [] { return npy_of("'<f4'", "(1000000000000, 0)"); }, 0, "v = []\n"},
    {"NpyFieldOfManyEmptyRows", with_file("a.npy"),
     [] { return npy_of("[('a', '<f4'), ('b', '<f4', (1000000000000, 0))]", "(1,)", "1234"); }, 2,
     "its field 'b' is empty"},
    {"NpyFieldOfManyEmptyRecords", with_file("a.npy"), [] { return npy_of("[('a', [], (1000000000000,))]", "(1,)"); },
     2, "untyped bytes"},

    {"TableTooLarge", with_file_over_a_gibibyte("large.csv"), {}, 2, "larger than the limit of 1024 MiB"},
    {"ManyEmptyColumns", with_file("t.csv"), [] { return repeated(2, std::string(200'000, ',') + "1\n"); }, 0,
     "v = [1.0, 1.0]\n"},
    {"ManyEmptyRows", with_file("t.csv"), [] { return "1;2\n" + repeated(200'000, ";\n"); }, 0, "v = [1.0, 2.0]\n"},
    {"ShortRowsBelowManyLabels", with_file("t.csv"),
     [] { return "7" + repeated(50'000, ";a") + "\n" + repeated(50'000, "7;\n"); }, 0, "v = [7.0, 7.0, "},

    {"TooManyPixels", with_file("p.hdr"), [] { return "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16384 +X 16385\n"; }, 2,
     "a picture has from 1 to 268435456 pixels"},
};

INSTANTIATE_TEST_SUITE_P(Data, Limits, ::testing::ValuesIn(data_cases), name_of_case);

}  // namespace
}  // namespace spry::testing
