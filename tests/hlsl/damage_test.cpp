// A damaged source is refused with a line, or is still a valid program.
#include <fstream>
#include <random>
#include <regex>
#include <sstream>

#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

void expect_refused_or_valid(const std::string& source) {
  static const std::regex place("^a\\.hlsl:[0-9]+: ");
  std::optional<Module> module;
  try {
    module = Module::from_source(source, "a.hlsl", {.stage = Stage::compute, .entry = "main", .check = true});
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_NE(error.kind(), ErrorKind::internal) << message;
    if (message.find("has no function \"main\"") != std::string::npos) return;
    EXPECT_TRUE(std::regex_search(message, place)) << message << "\nfor\n" << source.substr(0, 3000);
    return;
  }
  EXPECT_NO_THROW(module->validate()) << source.substr(0, 3000);
}

std::string seed() {
  std::ostringstream text;
  text << std::ifstream(SPRY_HLSL_SEED).rdbuf();
  return text.str();
}

TEST_F(Hlsl, ACutSourceIsRefusedWithALine) {
  const std::string whole = seed();
  Module::from_source(whole, "a.hlsl").validate();
  for (std::size_t length = 1; length < whole.size(); length += 7) expect_refused_or_valid(whole.substr(0, length));
}

TEST_F(Hlsl, DroppedAndSwappedTokensAreRefusedWithALineOrValid) {
  const std::string whole = seed();
  const std::regex token(R"((\w+|\S)\s*)");
  const std::vector<std::string> tokens(std::sregex_token_iterator(whole.begin(), whole.end(), token), {});
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> damaged = tokens;
    std::string& first = damaged[random() % damaged.size()];
    std::string& second = damaged[random() % damaged.size()];
    if (round % 3 == 0) first.clear();
    if (round % 3 == 1) first = second + " ";
    if (round % 3 == 2) std::swap(first, second);
    expect_refused_or_valid(fmt::format("{}", fmt::join(damaged, "")));
  }
}

TEST_F(Hlsl, DeepNestingIsRefusedWithALine) {
  for (const char* opening : {"(", "{", "if (x) ", "x = ", "x ? 1 : ", "struct S {", "vector<", "abs(", "-", "x["}) {
    std::string source = "[numthreads(1, 1, 1)] void main() { int x; ";
    for (int level = 0; level < 25'000; ++level) source += opening;
    expect_refused_or_valid(source);
  }
}

}  // namespace
}  // namespace spry::testing
