// NumPy's and JSON files, and what is saved.
#include "cli/files.hpp"

namespace spry::testing {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string npy(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false,
                char version = 1) {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0') +
         header + data;
}

TEST_F(Files, NumPyArraysOfAnyTypeOrderAndVersion) {
  const std::vector<std::string> arrays{
      npy("'<f8'", "(2, 2)", bytes_of<double>({1, 0, 1, 1})),
      npy("'>i2'", "(2L, 2L)", "\0\1\0\1\0\0\0\1"s, true, 2),
      npy("'|b1'", "(4,)", "\1\0\1\1"s, false, 3),
      npy("'<f2'", "(1, 2, 2)", bytes_of<std::uint16_t>({0x3C00, 0, 0x3C00, 0x3C00})),
      npy("'<c8'", "(2,)", bytes_of<float>({1, 0, 1, 1})),
      npy("'<f" + std::to_string(sizeof(long double)) + "'", "(4,)", bytes_of<long double>({1, 0, 1, 1})),
  };
  for (const std::string& array : arrays)
    EXPECT_EQ(read_as("vec2", "t.npy", array), "v = [[1.0, 0.0], [1.0, 1.0]]\n") << array;
  EXPECT_EQ(read_as("Body", "t.npy", npy("[('id', '>u2'), ('', '|V1'), ('at', '|i1', (2,))]", "(1,)", "\1\0?\3\xFF"s)),
            "v = [{\"at\": [3.0, -1.0], \"id\": 256}]\n");
}

TEST_F(Files, FaultyNumPyArraysAreRefused) {
  const std::string prefix = "2 error: a.comp: cannot read t.npy: ";
  EXPECT_EQ(read_as("float", "t.npy", npy("'<f4'", "(3,)", "1234")),
            prefix + "it is cut short: its shape (3) needs 3 elements, and it has 1\n");
  EXPECT_EQ(read_as("float", "t.npy", npy("'|O'", "(1,)", "")),
            prefix + "it holds Python objects ('|O'), not numbers\n");
  EXPECT_EQ(read_as("float", "t.npy", npy("'<f4'", "(1,", "1234")), prefix + "its header is damaged\n");
  EXPECT_EQ(read_as("uint", "t.npy", npy("'<f4'", "(2,)", bytes_of<float>({1, 1.5}))),
            "2 error: a.comp: v[1] is a uint, but 1.5 was given (in t.npy)\n");
}

TEST_F(Files, FieldsGoInOrderOnlyWhereNoNameContradictsIt) {
  const std::string data = bytes_of<float>({1, 2});
  EXPECT_EQ(read_as("Pair", "t.npy", npy("[('low', '<f4'), ('hi', '<f4')]", "(1,)", data)),
            "v = [{\"low\": 1.0, \"high\": 2.0}]\n");
  EXPECT_THAT(read_as("Pair", "t.npy", npy("[('high', '<f4'), ('lo', '<f4')]", "(1,)", data)),
              HasSubstr(R"(t.npy has no field "low", and has "high" in another place)"));
}

TEST_F(Files, NothingInJsonIsDropped) {
  for (const std::string low : {"1", "NaN"}) {
    EXPECT_EQ(read_as("Pair", "t.json", R"([{"low": )" + low + R"(, "high": 2, "low": 3}])"),
              "2 error: a.comp: t.json has the name \"low\" twice in one object\n");
  }
  EXPECT_EQ(read_as("float", "t.json", "[1]\0[2]"s), "2 error: a.comp: t.json is not valid JSON: byte 4 is zero\n");
}

TEST_F(Files, ASourceMayBeUtf16OrHaveALatin1Comment) {
  const std::string source =
      "#version 450\r\n// caf\xE9\r\nlayout(binding = 0) buffer V { int v; };\r\nvoid main() { v = 7; }";
  std::string wide = "\xFF\xFE";
  for (const char letter : source) wide += {letter, '\0'};
  for (const std::string& bytes : {source, wide}) {
    scratch.write("a.comp", bytes);
    EXPECT_EQ(result_of("spry run a.comp v=0 --groups 1 --print v"), "v = 7\n");
  }
}

TEST_F(Files, SavedFilesHaveNoPaddingAndKeepTheirShape) {
  ASSERT_EQ(with_array("vec3", "v=range:1x2 --save v=o.npy --save v=o.csv --save v=o.JSON --save v=o.bin"), "");
  const std::string array = scratch.read("o.npy");
  EXPECT_EQ(array.find("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1, 3), }"), 10U);
  EXPECT_EQ(array.substr(128), bytes_of<float>({0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(scratch.read("o.csv"), "0.0,1.0,2.0\n3.0,4.0,5.0\n");
  EXPECT_EQ(scratch.read("o.JSON"), "[[[0.0, 1.0, 2.0]], [[3.0, 4.0, 5.0]]]\n");
  EXPECT_EQ(scratch.read("o.bin"), bytes_of<float>({0, 1, 2, 0, 3, 4, 5, 0}));
}

TEST_F(Files, ArraysMayEndInDimensionsOfOne) {
  ASSERT_EQ(with_array("float", "'v=[[[7]],[[8]]]' --save v=o.json --save v=o.npy"), "");
  EXPECT_EQ(scratch.read("o.json"), "[[[7.0]], [[8.0]]]\n");
  ASSERT_EQ(with_array("float", "v=o.npy --save v=o.bin"), "");
  EXPECT_EQ(scratch.read("o.bin"), bytes_of<float>({7, 8}));

  ASSERT_EQ(with_array("Body", "v=random:1x2 --save v=o.npy --save v=o.bin"), "");
  ASSERT_EQ(with_array("Body", "v=o.npy --save v=again.bin"), "");
  EXPECT_EQ(scratch.read("again.bin"), scratch.read("o.bin"));
}

TEST_F(Files, AGridOfStructsReadsBackFromJson) {
  ASSERT_EQ(with_array("Body", "v=random:3x2 --save v=o.json --save v=o.bin"), "");
  ASSERT_EQ(with_array("Body", "v=o.json --save v=again.bin"), "");
  EXPECT_EQ(scratch.read("again.bin"), scratch.read("o.bin"));
}

TEST_F(Files, ARowThatIsTooShortForAStructIsComparedWithItsNumbers) {
  scratch.write("t.csv", "1,2\n3,4\n5,6\n7,8\n");
  EXPECT_EQ(with_array("Body", "v=t.csv"),
            "2 error: a.comp: v[0] is a Body of 3 numbers, but 2 numbers were given (in t.csv)\n");
}

TEST_F(Files, WhatIsSavedReadsBackTheSame) {
  ASSERT_EQ(with_array("Body", "v=random:50 --save v=o.npy --save v=o.csv --save v=o.json --save v=o.bin"), "");
  EXPECT_NE(scratch.read("o.npy").find("[('at', '<f4', (2,)), ('id', '<u4')]"), std::string::npos);
  const std::string expected = with_array("Body", "v=random:50 --print v");
  for (const std::string file : {"o.npy", "o.csv", "o.json", "o.bin"})
    EXPECT_EQ(with_array("Body", "--print v v=" + file), expected);
}

}  // namespace
}  // namespace spry::testing
