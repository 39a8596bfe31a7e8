// What the translation to WGSL rewrites, against the CPU device, and what it refuses.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "common/errors.hpp"
#include "common/tested_devices.hpp"
#include "spry/spry.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t invocations = 16;

/// `body` may use `i`, which counts invocations, and `x`, a scrambled word. It gives its results to `put`.
std::string shader(std::string_view declarations, std::string_view body) {
  return fmt::format(R"(#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_clustered : require
    #extension GL_KHR_shader_subgroup_quad : require
    #extension GL_KHR_shader_subgroup_vote : require
    layout(local_size_x = 8, local_size_y = 2) in;
    layout(binding = 0) writeonly buffer Results {{ uint results[]; }};
    uint count = 0;
    void put(uint value) {{ results[64 * gl_LocalInvocationIndex + count++] = value; }}
    void put(int value) {{ put(uint(value)); }}
    void put(bool value) {{ put(uint(value)); }}
    void put(float value) {{ put(int(round(value * 256))); }}
    void put(uint64_t value) {{ put(uint(value)); put(uint(value >> 32)); }}
    void put(vec3 value) {{ put(value.x); put(value.y); put(value.z); }}
    {}
    void main() {{
      uint i = gl_LocalInvocationID.y * 8 + gl_GlobalInvocationID.x, x = (i + 1) * 0x9E3779B9u;
      {}
    }})",
                     declarations, body);
}

struct Case {
  const char* name;
  const char* declarations;  // The block `given`, if there is one, holds the floats 1, 2, 3 and so on.
  const char* body;
};

constexpr Case cases[] = {
    {"cases that fall through, and loops left from inside", "", R"(
      uint sum = 0;
      for (uint k = 0; k < 6; ++k) {
        switch ((x >> k) % 5) {
          case 0: sum += 1;
          default: sum *= 3; if (sum > 90) break;
          case 2: if (k == 4) continue;
          case 3: sum += k; break;
        }
        do { sum ^= 5; } while (sum % 4 == 1 && sum++ < 50);
        if (sum % 11 == 0) break;
      }
      put(sum);)"},
    {"row-major matrices and scalar layout", R"(
      struct Inner { vec3 a; float b[3]; mat2x3 c; };
      layout(binding = 1, scalar, row_major) buffer Given { float first; mat3x2 m; Inner inner[10]; } given;)",
     R"(
      Inner whole[10] = given.inner;
      put(given.m[i % 3][i % 2]); put(whole[i % 10].c * given.m[1]); put(given.inner[i % 7].c[i & 1]);
      put(whole[9].b[i % 3]);)"},
    {"a uniform block's strides",
     "layout(binding = 1) uniform Given { float a[3]; mat2 m; layout(row_major) mat3 r; vec2 v; } given;",
     "put(given.a[i % 3]); put(given.m[i & 1][i >> 3]); put(given.r[i % 3]); put(given.v[i & 1]); "
     "put(inverse(given.m)[0][1]);"},
    {"narrow numbers in memory",
     "layout(binding = 1) buffer Given { uint8_t bytes[16]; float16_t halves[16]; int16_t rest[]; } given;", R"(
      given.bytes[i] = uint8_t(x); given.halves[i] = float16_t(i) / 4.0hf; given.rest[i] = int16_t(x);
      memoryBarrierBuffer(); barrier();
      put(uint(given.bytes[15 - i])); put(float(given.halves[15 - i])); put(int(given.rest[i ^ 1])); put(given.rest.length());)"},
    {"narrow and wide arithmetic", "", R"(
      int8_t small = int8_t(x);
      put(int(small * small)); put(int(small >> 2)); put(int(small / int8_t(3))); put(small < int8_t(5));
      put(uint(uint16_t(x) + uint16_t(60000))); put(float(float16_t(i) * 0.1hf + 100.0hf)); put(pack32(i8vec4(small, 1, 2, 3)));
      put(uint64_t(int64_t(int(x)) * 77777777777l >> 3)); put(doubleBitsToUint64(double(x) / 4.0lf + 1e10lf));
      uint high, low; int signed_high, signed_low;
      umulExtended(x, ~x, high, low); put(high); put(low);
      imulExtended(int(x), -int(x), signed_high, signed_low); put(signed_high);
      put(uaddCarry(x, x, high)); put(high); put(usubBorrow(x, 1u << 31, high)); put(high);
      put(int(x) % 7); put(findMSB(int(x))); put(bitfieldExtract(int(x), 3, 9)); put(bitfieldReverse(x));)"},
    {"functions of floats", "void twice(inout vec3 v, out float w[2]) { w[1] = v.x; w[0] = 0; v *= 2; }", R"(
      float f = float(i) - 5.25, whole, parts[2]; int exponent;
      put(mod(f, 3)); put(modf(f, whole)); put(whole); put(frexp(f, exponent)); put(exponent); put(ldexp(f, 3));
      put(isnan(sqrt(f))); put(isinf(f * uintBitsToFloat(0x7F800000u))); put(reflect(f, 1.0)); put(normalize(f));
      vec3 v = vec3(f, 1, 2); v[i % 3] = 4; twice(v, parts); put(v); put(parts[1]);
      put(inverse(mat4(2) + outerProduct(vec4(0, 0, 0, 1), vec4(v, 0)))[i % 4].wzy);)"},
    {"atomics", "shared int least; shared uint winner; shared struct { bool flag; vec3 v; } slots[16];", R"(
      if (i == 0) { least = 0; winner = 0; }
      slots[i].flag = x > 1u << 31; slots[i].v = vec3(i);
      barrier();
      atomicMin(least, int(x));
      while (atomicCompSwap(winner, 0, 7) == 0) atomicAdd(winner, 2);
      barrier();
      put(least); put(winner); put(slots[15 - i].flag); put(slots[15 - i].v);)"},
    {"fences that a barrier or the end stands for", "shared uint total;", R"(
      if (i == 0) { total = 0; memoryBarrierShared(); }
      barrier();
      atomicAdd(total, i); memoryBarrierShared();
      uint twice = 2 * i;
      barrier();
      put(total + twice); memoryBarrierBuffer();)"},
    {"constant tables, and arrays that only start as one", R"(
      #define FOUR(F, n) F(n), F(n + 1), F(n + 2), F(n + 3)
      #define SIXTEEN(F, n) FOUR(F, n), FOUR(F, n + 4), FOUR(F, n + 8), FOUR(F, n + 12)
      #define MIXED(n) ((n) * 29 + 7) % 64
      #define ROW(n) Row(vec3(n, 0.5, -(n)), (n) % 3 == 0, int16_t(-(n)), float16_t(n), uint64_t(n) << 30, mat2(n, 1, 2, 3))
      #define ORDER int[](SIXTEEN(MIXED, 0), SIXTEEN(MIXED, 16), SIXTEEN(MIXED, 32), SIXTEEN(MIXED, 48))
      struct Row { vec3 v; bool b; int16_t s; float16_t h; uint64_t w; mat2 m; };
      const Row rows[] = {SIXTEEN(ROW, 0)};
      const int order[] = ORDER;
      int global[] = ORDER, stored[] = ORDER, passed[] = ORDER;
      void change(inout int whole[64]) { whole[1] = -1; })",
     R"(
      stored[i] = 99; change(passed);
      put(order[order[x % 64]]); put(global[i]); put(global[63]); put(stored[x % 16]); put(passed[i]);
      Row row = rows[i];
      put(row.v); put(row.b); put(int(row.s)); put(float(row.h)); put(row.w); put(rows[x % 16].m[i & 1].x);)"},
    {"subgroups", "", R"(
      put(subgroupElect()); put(subgroupExclusiveAdd(x)); put(subgroupExclusiveMin(int(x))); put(subgroupInclusiveXor(x));
      put(subgroupClusteredMax(x, 2)); put(subgroupQuadSwapDiagonal(x)); put(subgroupAllEqual(i / 16)); put(gl_SubgroupGtMask.x);
      uvec4 ballot = subgroupBallot((x & 64) != 0 || gl_SubgroupInvocationID == 1);
      put(subgroupBallotInclusiveBitCount(ballot)); put(subgroupBallotFindMSB(ballot)); put(subgroupOr(x > 99));)"},
};

class Shaders : public ::testing::Test {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("webgpu");
    SPRY_NEEDS_DEVICE("cpu");
    webgpu = create_runtime({.devices = {"webgpu"}});
    cpu = create_runtime({.devices = {"cpu"}});
  }

  [[nodiscard]] Words results(const Runtime& runtime, const std::string& source, Bindings bindings = {}) const {
    const auto results = resident(Words(64 * invocations));
    bindings.set("results", results);
    const bool on_cpu = runtime.device().kind == DeviceKind::cpu;
    runtime.load_source(source, "test.comp")
        .compute({.subgroup_size = on_cpu ? std::max(webgpu->device().limits.subgroup_size, 4U) : 0})
        .run(bindings, groups(1));
    return results.read();
  }

  std::optional<Runtime> webgpu;
  std::optional<Runtime> cpu;
};

TEST_F(Shaders, AgreeWithTheCpuDevice) {
  std::vector<float> numbers(160);
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  for (const auto& [name, declarations, body] : cases) {
    SCOPED_TRACE(name);
    const std::string source = shader(declarations, body);
    Bindings bindings;
    if (source.find("} given;") != std::string::npos)
      bindings.set("given", raw_bytes(std::as_bytes(std::span(numbers))));
    EXPECT_NO_THROW(EXPECT_EQ(results(*webgpu, source, bindings), results(*cpu, source, bindings)));
  }
}

TEST_F(Shaders, OneResidentMayBeBoundInSeveralWays) {
  const auto shared = resident(Words{1, 2, 3, 4});
  const std::string source = shader(R"(
    layout(binding = 1) readonly buffer A { uint a[]; } inputs[2];
    layout(binding = 2) uniform U { uvec4 u; };
    layout(binding = 3) buffer B { uint b[]; };)",
                                    "if (i < 2) b[i + 2] = inputs[nonuniformEXT(i)].a[0] * 10 + u.y;");
  static_cast<void>(
      results(*webgpu, source, {{"inputs[0]", shared}, {"inputs[1]", Words{7}}, {"@0.2", shared}, {"b", shared}}));
  EXPECT_EQ(shared.read(), (Words{1, 2, 12, 72}));
}

TEST_F(Shaders, WhatCannotBeExpressedIsNamedAndGoesToTheNextDevice) {
  constexpr Case refused[] = {
      {"atomics on images", "layout(binding = 1, r32ui) uniform uimage2D image;",
       "imageAtomicAdd(image, ivec2(0), 1);"},
      {"a memory barrier without a control barrier", "shared uint flag;",
       "put(x); memoryBarrier(); atomicAdd(flag, 1);"},
      {"PhysicalStorageBufferAddresses",
       "#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer Node { uint value; };",
       "put(Node(uint64_t(x)).value);"},
  };
  for (const auto& [name, declarations, body] : refused) {
    const Module module = Module::from_source(shader(declarations, body), "test.comp");
    EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { return webgpu->load(module); }), HasSubstr(name));
    EXPECT_EQ(create_runtime({.devices = {"webgpu", "cpu"}, .programs = {module}}).device().id, "cpu");
  }
}

TEST_F(Shaders, APassSmallerThanItsTargetsLeavesTheRestAlone) {
  const auto drawn = [](const Runtime& runtime, std::uint32_t samples) {
    const auto target = [&](const char* format, std::uint32_t count) {
      return runtime.texture({.width = 3, .height = 2, .format = format, .samples = count});
    };
    const Texture color = target("r32sint", samples);
    Texture depth = target("depth32float-stencil8", samples);
    Texture volume =
        runtime.texture({.width = 4, .height = 2, .depth = 2, .format = "r32sint", .dimension = ImageDimension::three});
    volume.write(std::vector<int>(16, 5));
    ColorAttachment attachment{.texture = samples > 1 ? color : volume, .clear = ClearColor{-3}};
    if (samples > 1) attachment.resolve = volume;
    (samples > 1 ? attachment.resolve_layer : attachment.layer) = 1;
    if (samples == 1) depth.write(std::vector<float>{0.125, 1, 0.25, 2, 0.375, 131, 0.5, 4, 0.625, 5, 0.75, 255});
    Frame frame = runtime.frame();
    static_cast<void>(frame.pass({{attachment}, {depth, 0.875F, 77}, 2, 1}));
    frame.submit();
    std::vector<float> numbers = volume.read();
    if (samples > 1) return numbers;
    depth.copy_from(depth, {.offset = {1, 0, 0}, .size = {2, 1, 1}}, {.offset = {0, 1, 0}});
    for (const float number : depth.read()) numbers.push_back(number);
    return numbers;
  };
  for (const std::uint32_t samples : {1, 4}) EXPECT_EQ(drawn(*webgpu, samples), drawn(*cpu, samples));
}

TEST_F(Shaders, BytesAreWrittenAtAnyOffset) {
  std::vector<std::uint8_t> expected(23, 9);
  auto bytes = resident(expected);
  static_cast<void>(
      results(*webgpu, shader("layout(binding = 1) buffer B { uint8_t b[]; };", "put(uint(b[i]));"), {{"b", bytes}}));
  for (const auto& [first, count] : {std::pair{1, 2}, {4, 7}, {13, 10}}) {
    std::iota(&expected[first], &expected[first] + count, first);
    bytes.write_bytes(first, std::as_bytes(std::span(expected).subspan(first, count)));
  }
  EXPECT_EQ(bytes.read(), expected);
}

TEST_F(Shaders, LimitsAreNamed) {
  std::string nested;
  for (int depth = 0; depth < 110; ++depth) nested += fmt::format("if (x == {}) put({}); else ", depth, depth);
  const auto refusal = [&](std::string_view declarations, const std::string& body) {
    return message_of(ErrorKind::unsupported, [&] { return results(*webgpu, shader(declarations, body)); });
  };
  EXPECT_THAT(refusal("", nested + "put(0);"), HasSubstr("nested more than 100 deep"));
  EXPECT_THAT(refusal("uint large[1 << 20];", "large[x] = 1; put(large[i]);"), HasSubstr("a value of more than"));
  EXPECT_THAT(refusal("shared uint large[1 << 20];", "large[x] = 1;"), HasSubstr("4194304 bytes of shared memory"));
}

}  // namespace
}  // namespace spry::testing
