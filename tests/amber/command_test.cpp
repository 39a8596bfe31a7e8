// `spry test` as people type it.
#include <gmock/gmock.h>
#include <png.h>

#include <nlohmann/json.hpp>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class TestCommand : public InShell {
 protected:
  void SetUp() override {
    const std::string start = "#!amber\r\nBUFFER a DATA_TYPE int32 DATA 1 END\r\n";
    scratch.write("suite/a.amber", "\xEF\xBB\xBF" + start + "EXPECT a IDX 0 EQ 1\r\n");
    scratch.write("suite/deeper/b&c.amber", start + "EXPECT a IDX 0 EQ 2 # <\"\x01\xff>\r\n");
    scratch.write("suite/z.vkscript", "[require]\nVK_KHR_none_such\n[test]\nclear\n");
    scratch.write("suite/notes.txt", "not a script");
    scratch.write("suite/.old/d.amber", "not a script");
  }
};

TEST_F(TestCommand, ListsAFoldersScriptsInOrderAndSumsThemUp) {
  const Outcome outcome = shell("spry test suite");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(StartsWith("pass suite/a.amber\nFAIL suite/deeper/b&c.amber\n"
                               "suite/deeper/b&c.amber:3: a at byte 0: expected 2, got 1\n"),
                    HasSubstr("\nskip suite/z.vkscript\nsuite/z.vkscript:2: the script needs VK_KHR_none_such"),
                    HasSubstr("\n1 passed, 1 failed, 1 skipped on ")));
  EXPECT_EQ(shell("spry test suite/a.amber suite/z.vkscript").status, 0);
}

TEST_F(TestCommand, WritesJsonAndJunit) {
  const auto results = nlohmann::json::parse(shell("spry test suite --json --junit out.xml").out).at("results");
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0].at("path"), "suite/a.amber");
  EXPECT_EQ(results[0].at("status"), "pass");
  EXPECT_EQ(results[0].at("message"), "");
  EXPECT_EQ(results[1].at("status"), "fail");
  EXPECT_EQ(results[2].at("status"), "skip");
  EXPECT_THAT(scratch.read("out.xml"),
              AllOf(HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1")"),
                    HasSubstr(R"(<failure message="suite/deeper/b&#38;c.amber:3: a at byte 0: expected 2, got 1">)"),
                    HasSubstr("# &#60;&#34;\uFFFD"), HasSubstr("<skipped message="), EndsWith("</testsuites>\n")));
}

TEST_F(TestCommand, RefusesABadRequestBeforeAnyScriptRuns) {
  for (const char* arguments : {"suite missing.amber", "empty", "suite -t spv9", "suite --device nothing",
                                "suite --timeout soon", "suite --junit no/folder.xml"}) {
    const Outcome outcome = shell(std::string("mkdir -p empty; spry test ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
  }
}

TEST_F(TestCommand, AnEndlessScriptFailsAndTheNextStillRuns) {
  scratch.write(
      "endless.amber",
      "#!amber\nSHADER compute s GLSL\n#version 450\nlayout(binding = 0) volatile buffer B { int v; };\n"
      "void main() { while (v == 0) {} }\nEND\nBUFFER a DATA_TYPE int32 DATA 0 END\nPIPELINE compute p\nATTACH s\n"
      "BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nREPEAT 4000000000\nRUN p 1 1 1\nEND\n");
  const Outcome outcome = shell("spry test endless.amber suite/a.amber --timeout 1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("endless.amber:13: the script was stopped after 1 s"), HasSubstr("pass suite/a")));
}

TEST_F(TestCommand, APngFillsAnImage) {
  const std::uint8_t pixels[] = {1, 2, 3, 250, 251, 252};
  png_image image{.version = PNG_IMAGE_VERSION, .width = 1, .height = 2, .format = PNG_FORMAT_RGB};
  ASSERT_NE(png_image_write_to_file(&image, (scratch.folder() / "suite/in.png").c_str(), 0, pixels, 0, nullptr), 0);
  scratch.write(
      "suite/png.amber",
      "#!amber\nBUFFER a FORMAT R8G8B8A8_UNORM FILE PNG in.png\nEXPECT a IDX 0 EQ 1 2 3 255 250 251 252 255\n");
  EXPECT_THAT(result_of("spry test suite/png.amber"), StartsWith("pass suite/png.amber\n1 passed"));
}

}  // namespace
}  // namespace spry::testing
