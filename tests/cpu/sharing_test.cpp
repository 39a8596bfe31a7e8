// What programs share: memory that one call binds twice, and nothing of another program's own.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using ::testing::Each;

/// Two views of one integer, which starts as 5.
struct Alias {
  const char* name;
  const char* declarations;
  const char* read;
  const char* write;  // Of `x`.
};

constexpr Alias buffer_aliases[] = {
    {"storage", "layout(binding = 0) buffer A { int a[]; }; layout(binding = 1) buffer B { int b[]; };", "a[0]",
     "b[0] = x"},
    {"uniform", "layout(binding = 0) uniform A { int a; }; layout(binding = 1) buffer B { int b[]; };", "a",
     "b[0] = x"},
    {"fetched", "layout(binding = 0) uniform isamplerBuffer A; layout(binding = 1) buffer B { int b[]; };",
     "texelFetch(A, 0).x", "b[0] = x"},
    {"stored_texel", "layout(binding = 0) buffer A { int a[]; }; layout(binding = 1, r32i) uniform iimageBuffer B;",
     "a[0]", "imageStore(B, 0, ivec4(x))"},
    {"written_reference", "layout(binding = 0) buffer A { int a[]; }; layout(push_constant) uniform P { Cell B; };",
     "a[0]", "B.v = x"},
    {"read_reference", "layout(push_constant) uniform P { Cell A; }; layout(binding = 1) buffer B { int b[]; };", "A.v",
     "b[0] = x"},
    {"fetched_reference", "layout(binding = 0) uniform isamplerBuffer A; layout(push_constant) uniform P { Cell B; };",
     "texelFetch(A, 0).x", "B.v = x"},
};

constexpr Alias image_aliases[] = {
    {"images", "layout(binding = 0, r32i) uniform iimage2D A; layout(binding = 1, r32i) uniform iimage2D B;",
     "imageLoad(A, ivec2(0)).x", "imageStore(B, ivec2(0), ivec4(x))"},
    {"sampled", "layout(binding = 0) uniform isampler2D A; layout(binding = 1, r32i) uniform iimage2D B;",
     "texelFetch(A, ivec2(0), 0).x", "imageStore(B, ivec2(0), ivec4(x))"},
};

/// Adds one in straight code and then `rounds` more in a loop, and keeps the last value that it reads.
std::string counting_shader(const Alias& alias, std::string_view guard = "true", std::string_view ending = "") {
  return fmt::format(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Cell {{ int v; }};
    layout(binding = 2) buffer Seen {{ int rounds, last; }};
    {0}
    void main() {{
      if ({3}) {{
        int x = {1} + 1; {2};
        for (int i = 0, n = rounds; i < n; ++i) {{ x = {1} + 1; {2}; }}
        last = {1};
      }}
      {4}
    }})",
                     alias.declarations, alias.read, alias.write, guard, ending);
}

Resident<> raw_integers(const std::vector<int>& numbers) {
  return resident(raw_bytes(std::as_bytes(std::span(numbers))));
}

int integer_in(const Resident<>& raw, std::size_t index) {
  int number = 0;
  std::memcpy(&number, &raw.read_bytes().at(index * sizeof number), sizeof number);
  return number;
}

TEST(Aliases, AStoreThroughOneBindingOfABufferIsSeenThroughAnother) {
  for (const Alias& alias : buffer_aliases) {
    const ComputePipeline pipeline = cpu_runtime().load_source(counting_shader(alias), "test.comp").compute();
    const bool is_fetched = std::string_view(alias.name).starts_with("fetched");
    for (const bool is_shared : {false, true}) {
      const Resident<> a = raw_integers({5, 0, 0, 0});
      const Resident<> seen = raw_integers({3, 0});
      pipeline.run({{"A", is_fetched ? texel_buffer(a, "r32sint") : Value(a)},
                    {"B", is_shared ? a : raw_integers({0, 0, 0, 0})},
                    {"Seen", seen}},
                   groups(1));
      EXPECT_EQ(integer_in(seen, 1), is_shared ? 9 : 5) << alias.name;
    }
  }
}

TEST(Aliases, AStoreToATextureIsSeenThroughAnotherBinding) {
  const Runtime runtime = cpu_runtime();
  for (const Alias& alias : image_aliases) {
    Texture texture = runtime.texture({.format = "r32sint"});
    texture.write(std::vector{5});
    const Resident<> seen = raw_integers({3, 0});
    runtime.load_source(counting_shader(alias), "test.comp")
        .compute()
        .run({{"A", texture}, {"B", texture}, {"Seen", seen}}, groups(1));
    EXPECT_EQ(integer_in(seen, 1), 9) << alias.name;
  }
}

constexpr const char* covering_position =
    "gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);";

TEST(Aliases, VertexAndFragmentShadersSeeThemToo) {
  const Runtime runtime = cpu_runtime();
  const Alias& alias = buffer_aliases[0];
  const Program colour = runtime.load_source(
      "#version 450\nlayout(location = 0) out vec4 colour; void main() { colour = vec4(1); }", "colour.frag");
  const RenderPipeline pipelines[] = {
      runtime.load_source(counting_shader(alias, "gl_VertexIndex == 0", covering_position), "test.vert").render(colour),
      runtime.load_source(counting_shader(alias), "test.frag").render()};
  for (const RenderPipeline& pipeline : pipelines) {
    const Resident<> a = raw_integers({5});
    const Resident<> seen = raw_integers({3, 0});
    pipeline.draw({.colors = {{runtime.texture({})}}}, {{"A", a}, {"B", a}, {"Seen", seen}});
    EXPECT_EQ(integer_in(seen, 1), 9);
  }
}

TEST(Scratch, NoProgramSeesAnothersSharedMemoryOrPrivateArrays) {
  const Runtime runtime = cpu_runtime(1);
  const auto program = [&](std::string_view array, std::string_view work, const char* name) {
    return runtime.load_source(fmt::format(R"(#version 450
      layout(binding = 0) buffer B {{ uint v[]; }};
      {} cells[512];
      void main() {{ for (int i = 0; i < v.length(); ++i) {} for (int i = 0; i < v.length(); ++i) v[i] = cells[i]; }})",
                                           array, work),
                               name);
  };
  const auto fill = [&](std::string_view array) {
    const auto v = resident_zeros<std::uint32_t>(512);
    program(array, "cells[i] = 42;", "secret.comp").compute().run({{"v", v}}, groups(1));
    EXPECT_THAT(v.read(), Each(42U));
  };
  const char* const never = "if (v[i] == 7) cells[i] = 1;";
  const auto v = resident_zeros<std::uint32_t>(512);
  for (const char* array : {"shared uint", "uint"}) {
    fill(array);
    program(array, never, "peek.comp").compute().run({{"v", v}}, groups(1));
    EXPECT_THAT(v.read(), Each(0U)) << array;
  }
  fill("shared uint");
  program("uint", never, "peek.frag").render().draw({.colors = {{runtime.texture({})}}}, {{"v", v}});
  EXPECT_THAT(v.read(), Each(0U));
}

}  // namespace
}  // namespace spry::testing
