// Buffers, expectations and mistakes in scripts.
#include <random>

#include "amber/scripts.hpp"

namespace spry::testing {
namespace {

class Data : public Scripts {
 protected:
  /// Whether a buffer of this type and data holds these words, as a shader sees it.
  [[nodiscard]] std::string words_of(const std::string& before, const std::string& data,
                                     const std::string& words) const {
    return amber(before + "BUFFER a DATA_TYPE " + data + "\nBUFFER b DATA_TYPE uint32 SIZE 33 FILL 99\n" +
                 dispatch("layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };"
                          "void main() { for (int i = 0; i < a.length(); ++i) b[i] = a[i]; }",
                          bound("a", "storage", 0) + bound("b", "storage", 1)) +
                 "EXPECT b IDX 0 EQ " + words + " 99");
  }
};
SPRY_ON_EACH_DEVICE(Data);

TEST_P(Data, NumbersLieWhereTheirPackingPutsThem) {
  const std::array<std::string, 2> cases[] = {
      {"uint8 DATA 1 2 3 0xff END", "0xff030201"},
      {"int16 DATA -1 2 END", "0x0002ffff"},
      {"int64 DATA -2 END", "0xfffffffe 0xffffffff"},
      {"uint64 DATA 18446744073709551615 END", "0xffffffff 0xffffffff"},
      {"float DATA 1 -0.0 .5e1 0x10 END", "0x3f800000 0x80000000 0x40a00000 0x41800000"},
      {"double DATA 1 4.9e-324 1.0e-999 1.0e999 END", "0 0x3ff00000 1 0 0 0 0 0x7ff00000"},
      {"float16 DATA 1.9999 -2 END", "0xc0003fff"},
      {"vec3<uint32> DATA 1 2 3\n4 5 6 END", "1 2 3 0 4 5 6 0"},
      {"mat2x2<uint32> DATA 1 2 3 4 END", "1 2 3 4"},
      {"mat2x2<uint32> STD140 DATA 1 2 3 4 END", "1 2 0 0 3 4 0 0"},
      {"mat2x3<uint32> DATA 1 2 3 4 5 6 END", "1 2 3 0 4 5 6 0"},
      {"uint32 STD140 DATA 1 2 END", "1 2"},
      {"uint32[] STD140 DATA 1 2 END", "1 0 0 0 2 0 0 0"},
      {"B8G8R8A8_UNORM DATA 1 2 3 4 END", "0x04030201"},
      {"A2B10G10R10_UINT_PACK32 DATA 0x12345678 END", "0x12345678"},
      {"vec2<int32> SIZE 2 FILL 7", "7 7 7 7"},
      {"int32 SIZE 3 SERIES_FROM 1 INC_BY -1", "1 0 0xffffffff"},
      {"float SIZE 2 SERIES_FROM 0.5 INC_BY 1.5", "0x3f000000 0x40000000"},
      {"uint32 WIDTH 2 HEIGHT 2 \\\n FILL 3 # a comment", "3 3 3 3"},
  };
  for (const auto& [data, words] : cases) EXPECT_EQ(words_of("", data, words), "pass") << data;
}

TEST_P(Data, StructsFollowThePackingOrTheirOwnOffsets) {
  const std::string structs =
      "STRUCT inner\nuint32 a\nEND\nSTRUCT outer\nuint32 a\ninner b\nvec3<uint32> c\nuint32 d\nEND\n"
      "STRUCT placed STRIDE 32\nuint32 a OFFSET 4\nmat2x2<uint32> m MATRIX_STRIDE 12 OFFSET 8\nEND\n";
  EXPECT_EQ(words_of(structs, "outer DATA 1 2 3 4 5 6 END", "1 2 0 0 3 4 5 6"), "pass");
  EXPECT_EQ(words_of(structs, "outer STD140 DATA 1 2 3 4 5 6 END", "1 0 0 0 2 0 0 0 3 4 5 6"), "pass");
  EXPECT_EQ(words_of(structs, "placed DATA 1 2 3 4 5 END", "0 1 2 3 0 4 5 0"), "pass");
}

TEST_P(Data, FilesAreFoundBesideTheScript) {
  scratch.write("some data/n.txt", "\xEF\xBB\xBF# numbers\r\n1 2\r\n0x3\r\n");
  scratch.write("n.bin", std::string("\1\0\0\0\2\0\0\0", 8));
  scratch.write("bad.txt", "1\n2 x\n");
  EXPECT_EQ(words_of("", "uint32 SIZE 3 FILE TEXT \"some data/n.txt\"", "1 2 3"), "pass");
  EXPECT_EQ(words_of("", "uint32 SIZE 2 FILE BINARY n.bin", "1 2"), "pass");
  EXPECT_THAT(amber("BUFFER a DATA_TYPE int32 SIZE 3 FILE TEXT bad.txt"),
              StartsWith("fail t:2: in line 2 of bad.txt: expected an integer where \"x\" is"));
}

TEST_P(Data, EachExpectationHoldsOrFailsAsItShould) {
  const std::string buffers =
      "BUFFER i DATA_TYPE int64 DATA -3 9007199254740993 END\n"
      "BUFFER f DATA_TYPE vec2<float> DATA 0.1 100 NaN 1.0e999 END\n"
      "BUFFER a DATA_TYPE R8G8B8A8_UNORM DATA 0 0 0 0 10 0 0 0 END\n"
      "BUFFER b DATA_TYPE R8G8B8A8_UNORM DATA 10 0 0 0 0 0 0 0 END\n"
      "BUFFER c DATA_TYPE R8G8B8A8_UNORM DATA 0 0 0 64 10 0 0 64 END\n"
      "BUFFER d FORMAT R8G8B8A8_UNORM\nCOPY a TO d\nEXPECT ";
  const std::array<std::string, 2> holding_and_failing[] = {
      {"i IDX 8 EQ 9007199254740993", "i IDX 8 EQ 9007199254740992"},
      {"i IDX 0 NE 3", "i IDX 0 NE -3"},
      {"i IDX 0 LT 0", "i IDX 0 LT -3"},
      {"i IDX 0 LE -3", "i IDX 0 LE -4"},
      {"i IDX 0 GT -4", "i IDX 0 GT -3"},
      {"i IDX 0 GE -3", "i IDX 0 GE -2"},
      {"i IDX 0 TOLERANCE 2 EQ -1", "i IDX 0 TOLERANCE 2 EQ 0"},
      {"f IDX 0 EQ 0.1 100 NaN 1.0e999", "f IDX 0 EQ 0.10000001"},
      {"f IDX 0 TOLERANCE 2% EQ 0.1 102", "f IDX 0 TOLERANCE 2% EQ 0.1 98"},
      {"f IDX 0 TOLERANCE 0.1 5 EQ 0.15 100.05", "f IDX 0 TOLERANCE 0.1 5 EQ 0.15 104"},
      {"f IDX 0 TOLERANCE 5 0.1 EQ 4 100.05", "f IDX 0 TOLERANCE 5 0.1 EQ 4 104"},
      {"f IDX 8 NE 0", "f IDX 8 TOLERANCE 1.0e30 EQ 0"},
      {"f IDX 0 GT 0 99", "f IDX 8 GE 0"},
      {"f IDX 8 EQ NaN 1.0e999", "f IDX 8 EQ NaN 1.0e999 0"},
      {"a EQ_BUFFER d", "a EQ_BUFFER b"},
      {"a RMSE_BUFFER b TOLERANCE 5", "a RMSE_BUFFER b TOLERANCE 4.99"},
      {"a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0", "a EQ_HISTOGRAM_EMD_BUFFER c TOLERANCE 0.249"},
      {"a EQ_HISTOGRAM_EMD_BUFFER c TOLERANCE 0.25", "a EQ_BUFFER f"},
  };
  for (const auto& [holding, failing] : holding_and_failing) {
    EXPECT_EQ(amber(buffers + holding), "pass") << holding;
    EXPECT_THAT(amber(buffers + failing), StartsWith("fail t:9: ")) << failing;
  }
}

TEST_P(Data, EachFailureShowsItsLineWithExpectedAndActualValues) {
  EXPECT_EQ(amber("BUFFER a DATA_TYPE float DATA 1 2.5 3 END\nEXPECT a IDX 0 EQ 1 2 4\nEXPECT a IDX 8 LT 3"),
            "fail t:3: a at byte 4: expected 2, got 2.5 (2 of 3 numbers wrong)\n    3 | EXPECT a IDX 0 EQ 1 2 4\n"
            "t:4: a at byte 8: expected less than 3, got 3\n    4 | EXPECT a IDX 8 LT 3");
}

TEST_P(Data, MistakesAreNamedAtTheirLine) {
  const std::string buffer = "BUFFER data DATA_TYPE int32 DATA 1 END\n";
  const std::array<std::string, 2> cases[] = {
      {"BUFER a", "t:2: \"BUFER\" is not known here; did you mean BUFFER?"},
      {buffer + "EXPECT dtaa IDX 0 EQ 1", "t:3: there is no buffer \"dtaa\""},
      {buffer + buffer, "t:3: there is already a buffer \"data\""},
      {buffer + "EXPECT data IDX 1 EQ 1", "t:3: IDX counts bytes"},
      {buffer + "EXPECT data IDX 0 EQ", "t:3: expected an integer before the end of the line"},
      {buffer + "EXPECT data EQ_BUFFER data now", "t:3: expected the end of the line where \"now\" is"},
      {"BUFFER a DATA_TYPE int32 DATA\n1\n1.5\nEND", "t:4: expected an integer where \"1.5\" is"},
      {"BUFFER a DATA_TYPE vec2<float> DATA 1 2 3 END", "t:2: a has 3 numbers, but each vec2<float> takes 2"},
      {"BUFFER a DATA_TYPE vec5<float> DATA END", "t:2: \"vec5<float>\" is not a type"},
      {"BUFFER a DATA_TYPE int32 DATA 1", "t:2: the script ends before the END of its last DATA"},
      {"BUFFER a DATA_TYPE double SIZE 4000000000 FILL 0", "t:2: 4000000000 elements of double are more than"},
      {"IMAGE a FORMAT R8_UNORM DIM_3D WIDTH 4294967295 HEIGHT 4294967295 DEPTH 4294967295", "t:2: 1844"},
      {"IMAGE a FORMAT R8_UNORM DIM_2D WIDTH 4", "t:2: expected HEIGHT"},
      {"STRUCT s\ns again\nEND", "t:3: s cannot hold itself"},
      {"PIPELINE compute p\nEND", "t:2: this pipeline has no compute shader"},
      {"# nothing", "t has no shaders and no commands"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(amber(text), StartsWith("fail " + message));
  EXPECT_THAT(vk(buffer), HasSubstr("a first line of #!amber"));
}

TEST_P(Data, LimitsAreRefusedByName) {
  std::string writes = "[test]\n";
  for (const char binding : {'0', '1', '2', '3', '4'}) {
    writes += std::string("ssbo ") + binding + " subdata uint 1000000000 1\n";
  }
  EXPECT_THAT(vk(writes), StartsWith("fail t:6: with binding 0:4, the script's buffers are more than the 4096 MiB"));
  EXPECT_THAT(amber("STRUCT s STRIDE 4000000000\nfloat a\nEND"), StartsWith("fail t:4: a struct may hold at most"));
  EXPECT_THAT(amber("REPEAT 2\nREPEAT 2\nEND\nEND"), StartsWith("fail t:3: a REPEAT cannot hold another"));
}

TEST_P(Data, TolerancesOfLargeIntegersAreExact) {
  const std::string buffers =
      "BUFFER a DATA_TYPE uint64 DATA 0xFFFFFFFFFFFFFFFF END\nBUFFER b DATA_TYPE uint64 DATA 0xFFFFFFFFFFFFFFFC END\n"
      "BUFFER c DATA_TYPE int64 DATA -9223372036854775808 END\nEXPECT ";
  EXPECT_EQ(amber(buffers + "a IDX 0 TOLERANCE 3 EQ 0xFFFFFFFFFFFFFFFC"), "pass");
  EXPECT_EQ(amber(buffers + "a RMSE_BUFFER b TOLERANCE 3"), "pass");
  for (const char* wrong :
       {"a IDX 0 TOLERANCE 2 EQ 0xFFFFFFFFFFFFFFFC", "a RMSE_BUFFER b TOLERANCE 2",
        "c IDX 0 TOLERANCE 2 EQ -9223372036854775805", "c IDX 0 TOLERANCE 2 EQ 9223372036854775807"}) {
    EXPECT_THAT(amber(buffers + wrong), StartsWith("fail t:5: ")) << wrong;
  }
}

TEST_P(Data, AFormatOfAlphaAloneIsComparedWithAlpha) {
  const std::string image = "IMAGE a FORMAT A8_UNORM DIM_2D WIDTH 1 HEIGHT 1 FILL 51\nEXPECT a IDX 0 0 SIZE 1 1 ";
  const std::string result = amber(image + "EQ_RGBA 0 0 0 51");
  if (GetParam() != "cpu" && result.starts_with("skip") && result.find("a8unorm") != std::string::npos)
    GTEST_SKIP() << result;
  EXPECT_EQ(result, "pass");
  EXPECT_THAT(amber(image + "EQ_RGBA 51 0 0 255"), HasSubstr("expected 255, got 51"));
}

TEST_P(Data, NoBreakSpacesSeparateWords) {
  EXPECT_EQ(amber("\u00A0BUFFER\u00A0à DATA_TYPE int8 SIZE 7 FILL 3\u00A0\nEXPECT à IDX 0 EQ 3 3 3 3 3 3 3"), "pass");
}

TEST_P(Data, WhatCannotRunIsSkippedWithItsReason) {
  const std::string check = "\nBUFFER a DATA_TYPE int32 DATA 1 END\nEXPECT a IDX 0 EQ 1";
  const std::array<std::string, 2> cases[] = {
      {"DEVICE_FEATURE sparseResidency16Samples", "needs sparseResidency16Samples"},
      {"DEVICE_EXTENSION VK_KHR_none_such", "needs VK_KHR_none_such"},
      {"INSTANCE_EXTENSION VK_KHR_none_such", "needs VK_KHR_none_such"},
      {"SHADER geometry g GLSL\nEND", "geometry shaders"},
      {"SHADER compute k OPENCL-C\nEND", "clspv"},
      {"ACCELERATION_STRUCTURE BOTTOM_LEVEL b\nEND", "rays"},
  };
  for (const auto& [text, reason] : cases)
    EXPECT_THAT(amber(text + check), AllOf(StartsWith("skip t:2: "), HasSubstr(reason)));
  EXPECT_EQ(amber("DEVICE_FEATURE Float16Int8Features.shaderInt8\nINSTANCE_EXTENSION VK_KHR_surface" + check), "pass");
  EXPECT_THAT(vk("[tessellation control shader]\n"), StartsWith("skip t:1: "));
}

TEST_P(Data, DamagedScriptsEndInAResultAndNeverInABug) {
  const std::string scripts[] = {
      "#!amber\nSTRUCT s STRIDE 64\nvec3<float> a OFFSET 4\nmat2x2<float> m MATRIX_STRIDE 8\nEND\n"
      "BUFFER a DATA_TYPE s STD140 SIZE 2 FILL 1\nIMAGE b FORMAT R8G8_SNORM MIP_LEVELS 2 DIM_2D WIDTH 2 HEIGHT 1 DATA "
      "1 2 3 4 END\n"
      "SAMPLER x MAX_LOD 2.0 COMPARE on\nBUFFER c FORMAT R8G8_SNORM\nREPEAT 2\nCOPY b TO c\nEXPECT a IDX 0 TOLERANCE "
      "1% "
      "EQ 1 1\nEND\n"
      "EXPECT b RMSE_BUFFER c TOLERANCE 0\n",
      "[require]\nfbsize 2 2\n[vertex data]\n0/R8G8_UNORM 1/short/ivec2\n1 2 3 4\n[indices]\n0 1\n[test]\nssbo 1:2 4\n"
      "ssbo 1:2 subdata mat2 16 1 2 3 4\nuniform ubo 3 ivec2 8 1 2\ntolerance 1 2 3 4%\ncullMode VK_CULL_MODE_NONE\n"
      "probe ssbo mat2 1:2 16 ~= 1 2\n"};
  const std::string inserts[] = {" ",    "\n", "0", "-1", "\"", "\\", "END",
                                 "1e99", "[",  ":", "/",  "_",  "<",  "99999999999"};
  std::mt19937 random(1);
  for (const std::string& script : scripts) {
    ASSERT_EQ(vk(script), "pass");
    for (int round = 0; round < 150; ++round) {
      std::string text = script;
      const std::size_t place = random() % text.size();
      text.erase(place, random() % 6);
      text.insert(place, inserts[random() % std::size(inserts)]);
      EXPECT_THAT(vk(text), Not(HasSubstr("bug in spry"))) << text;
    }
  }
}

}  // namespace
}  // namespace spry::testing
