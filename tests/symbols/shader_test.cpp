// Memory, and a shader's symbols and positional launches, on every device.
#include <gmock/gmock.h>

#include "common/devices.hpp"
#include "symbols/refusal.hpp"

namespace spry {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = std::vector<int>;

class Symbols : public testing::OnDevice {
 protected:
  [[nodiscard]] Program accumulator() const {
    return runtime().load_source(R"(#version 450
      layout(binding = 0) buffer State { int calls; ivec3 total; } state;
      layout(binding = 1) uniform Filter { int taps[2]; int bias; };
      layout(binding = 2) buffer Data { int data[]; };
      layout(push_constant) uniform Push { int gain; int axis; };
      void main() {
        ++state.calls;
        state.total[axis] += gain * (taps[0] * data[0] + taps[1] * data[1]) + bias;
      })",
                                 "test.comp");
  }
};

TEST_P(Symbols, BlocksAndMembersPersistAndCallsMayGiveTheRest) {
  const Program program = accumulator();
  const ComputePipeline pipeline = program.compute();
  const Bindings bindings{{"data", Ints{1, 10}}, {"axis", 1}, {"bias", 1000}};
  EXPECT_THAT(refusal([&] { pipeline.run(bindings, groups(1)); }), HasSubstr("no value was given"));

  const Memory total = program.symbol("total");
  EXPECT_EQ(total.size(), 12);
  EXPECT_EQ(program.symbol("State").size(), 28);
  program.symbol("taps").write(Ints{2, 3});
  program.symbol("gain").write(2);
  pipeline.run(bindings, groups(1));
  const int five = 5;
  program.symbol("taps").write_bytes(16, std::as_bytes(std::span(&five, 1)));
  pipeline.run(bindings, groups(1));
  pipeline.run({{"data", Ints{1, 10}}}, groups(1));
  EXPECT_THAT(total.read<Ints>(), ElementsAre(2 * 52, 2 * 32 + 2 * 52 + 2000, 0));
  EXPECT_EQ(program.symbol("bias").read<int>(), 0);

  pipeline.run({{"data", Ints{0, 0}}, {"state", zeros()}}, groups(1));
  EXPECT_EQ(program.symbol("state.calls").read<int>(), 3);
}

TEST_P(Symbols, MistakesAreRefused) {
  const Program program = accumulator();
  const Memory calls = program.symbol("calls");
  std::array<std::byte, 4> bytes{};
  EXPECT_THAT(refusal([&] { calls.write_bytes(1, bytes); }), HasSubstr("state.calls has 4 bytes"));
  EXPECT_THAT(refusal([&] { calls.read_bytes(~0ULL, bytes); }), HasSubstr("state.calls has 4 bytes"));
  EXPECT_THAT(refusal([&] { calls.write(1.5); }), HasSubstr("state.calls is an int"));
  EXPECT_THAT(refusal([&] { std::ignore = program.symbol("tap"); }), HasSubstr("did you mean \"taps\""));
  EXPECT_THAT(refusal([&] { std::ignore = program.symbol("data"); }), HasSubstr("no fixed size"));
  EXPECT_THAT(refusal([&] { program.unbind_texture("state"); }), HasSubstr("is a block"));
  EXPECT_THAT(refusal([&] { program.compute().run({{"calls", 1}}, groups(1)); }), HasSubstr("give all of it or none"));
  EXPECT_THAT(refusal([] { std::ignore = Memory().size(); }), HasSubstr("holds no memory"));
}

TEST_P(Symbols, AShaderTakesItsBindingsAndThenItsPushConstantsByPosition) {
  const ComputePipeline pipeline = accumulator().compute();
  const Memory state = runtime().allocate(28);
  pipeline.launch({groups(1)}, state, Ints{2, 3, 100}, Ints{1, 10}, 2, 2);
  EXPECT_THAT(state.read<Ints>(), ElementsAre(1, 0, 0, 0, 0, 0, 164));
  EXPECT_THAT(refusal([&] { pipeline.launch({groups(1), {2}}, state, zeros(), zeros(2), 0, 0); }),
              HasSubstr("fixes its group size"));
}

TEST_P(Symbols, AnAddressLeadsToTheSymbol) {
  if (runtime().device().kind == DeviceKind::webgpu) GTEST_SKIP() << "WebGPU has no addresses";
  const Program program = accumulator();
  program.symbol("bias").write(42);
  const auto out = resident(Ints{0});
  compute(R"(#extension GL_EXT_buffer_reference : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Cell { int value; };
    layout(binding = 0) buffer Out { int result[]; };
    layout(push_constant) uniform Push { Cell cell; };
    void main() { result[0] = cell.value; })")
      .launch({groups(1)}, out, program.symbol("bias").address());
  EXPECT_THAT(out.read(), ElementsAre(42));
}

TEST_P(Symbols, MemoryIsFilledAndCopiedInCallOrder) {
  const Memory first = runtime().allocate(16);
  const Memory second = runtime().allocate(8);
  first.write(Ints{1, 2, 3, 4});
  first.range(4, 12).copy_from(first.range(0, 12));
  second.copy_from(first.range(8, 8));
  first.range(0, 4).fill(std::byte{0xFF});
  EXPECT_THAT(first.read<Ints>(), ElementsAre(-1, 1, 2, 3));
  EXPECT_THAT(second.read<Ints>(), ElementsAre(2, 3));
  EXPECT_THAT(refusal([&] { second.copy_from(first); }), HasSubstr("has 8 bytes"));
}

TEST_P(Symbols, ADrawTakesBoundTexturesAndBlocks) {
  const Program program = runtime().load_source(R"(#version 450
    layout(binding = 0) uniform sampler2D photo;
    layout(binding = 1) uniform Look { float gain; };
    layout(location = 0) out float colour;
    void main() { colour = gain * texelFetch(photo, ivec2(0), 0).x; })",
                                                "test.frag");
  const RenderPipeline pipeline = program.render({.targets = {{"r32float"}}});
  Texture photo = runtime().texture({.format = "r16float"});
  photo.write(std::vector<float>{3});
  const Texture target = runtime().texture({.format = "r32float"});
  const Bindings none;
  const auto draw = [&] { pipeline.draw({.colors = {{target}}}, none, {.count = 3}); };
  program.symbol("gain").write(2);
  program.bind_texture("photo", photo);
  draw();
  EXPECT_THAT(target.read(), ElementsAre(6));
  program.unbind_texture("photo");
  EXPECT_THAT(refusal(draw), HasSubstr("no value was given for \"photo\""));
  EXPECT_THAT(refusal([&] { program.bind_texture("photo", 1); }), HasSubstr("but a single number was given"));
}

SPRY_ON_EACH_DEVICE(Symbols);

}  // namespace
}  // namespace spry
