// Textures and drawing, at the device interface.

#include <cstring>
#include <random>

#include "device/vulkan/vulkan_device.hpp"
#include "format/texel.hpp"
#include "runtime/module_state.hpp"
#include "vulkan/validated.hpp"

namespace spry::device {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using testing::message_of;
using Floats = std::vector<float>;

Shader shader(const std::string& source, const std::string& name) {
  const Module module = Module::from_source("#version 450\n" + source, name);
  const FrozenModule frozen = ModuleState::of(module).specialise({});
  return {frozen.module, frozen.manifest};
}

template <class Number>
Bytes bytes_of(const std::vector<Number>& numbers) {
  const auto bytes = std::as_bytes(std::span(numbers));
  return {bytes.begin(), bytes.end()};
}

/// Covers the viewport, at the depth in its push constant.
constexpr const char* cover = R"(
  layout(push_constant) uniform P { float depth; float value; };
  void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, depth, 1); })";
constexpr const char* paint = R"(
  layout(push_constant) uniform P { float depth; float value; };
  layout(location = 0) out vec4 color;
  void main() { color = vec4(value, 0, 0, 0.5); })";

class Graphics : public testing::Validated {
 protected:
  std::shared_ptr<Texture> texture(const std::string& format, std::uint32_t width, std::uint32_t height = 1) {
    return gpu->create_texture({.width = width, .height = height, .format = format});
  }

  Bytes read_bytes(const TextureRegion& region) {
    Bytes bytes(region.byte_count());
    gpu->read_texture(region, bytes);
    return bytes;
  }

  Floats read(const std::shared_ptr<Texture>& source, std::uint32_t level = 0) {
    return format::unpack<float>(source->format(), read_bytes(whole_level(source, level)));
  }

  void write(const std::shared_ptr<Texture>& target, const Floats& numbers, std::uint32_t level = 0) {
    gpu->submit({WriteTexture{whole_level(target, level), format::pack<float>(target->format(), numbers)}});
  }

  /// Evaluates a `vec4` expression in a compute shader, whose own bindings count from 1.
  Floats evaluate(const std::string& declarations, const std::string& expression, const std::vector<Resource>& values) {
    const auto result = gpu->create_buffer(16);
    Dispatch dispatch{gpu->create_compute_pipeline(
        {shader(declarations + "layout(binding = 0) buffer R { vec4 result; }; void main() { result = " + expression +
                    "; }",
                "test.comp"),
         {1, 1, 1}})};
    dispatch.groups = {1, 1, 1};
    dispatch.arguments.slots.push_back({0, 0, {BufferRange{result, 0, 16}}});
    for (std::uint32_t i = 0; i < values.size(); ++i) dispatch.arguments.slots.push_back({0, i + 1, {values[i]}});
    gpu->submit({dispatch});
    return floats_in(*result);
  }

  Floats floats_in(const Buffer& buffer) {
    Floats numbers(buffer.size() / 4);
    gpu->read(buffer, 0, std::as_writable_bytes(std::span(numbers)));
    return numbers;
  }

  std::shared_ptr<RenderPipeline> pipeline(const RenderState& state, const std::string& fragment = paint,
                                           const std::string& vertex = cover, std::vector<VertexLayout> layouts = {}) {
    RenderDescription description{.vertex = shader(vertex, "test.vert"), .state = state};
    if (!fragment.empty()) description.fragment = shader(fragment, "test.frag");
    description.vertex_layouts = std::move(layouts);
    return gpu->create_render_pipeline(description);
  }

  /// Covers columns of a picture that is four pixels by one.
  static Draw draw(std::shared_ptr<RenderPipeline> with, float value, float depth = 0, Scissor columns = {0, 0, 4, 1}) {
    return {.pipeline = std::move(with),
            .arguments = {.push_constants = bytes_of(Floats{depth, value})},
            .count = 3,
            .viewport = {0, 0, 4, 1},
            .scissor = columns};
  }

  /// Draws on the row, cleared to -1.
  Floats render(std::vector<Draw> draws, const DepthAttachment& depth = {}) {
    gpu->submit({RenderPass{4, 1, {{.surface = {row}, .clear = ClearColor{-1}}}, depth, std::move(draws)}});
    return read(row);
  }

  std::shared_ptr<Device> gpu = vulkan::create_device(0, {.force_staging = true});
  std::shared_ptr<Texture> row = texture("r32float", 4);
  const RenderState to_row{.targets = {{.format = "r32float"}}};
};

TEST_F(Graphics, EveryFormatOfTheDeviceStartsZeroedAndKeepsItsTexels) {
  std::mt19937 random(2);
  int formats = 0;
  for (const format::Format& format : format::all()) {
    std::shared_ptr<Texture> made;
    try {
      made = texture(format.name, 3, 2);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::unsupported) << error.what();
      continue;
    }
    ++formats;
    EXPECT_THAT(read(made), Each(0)) << format.name;
    Floats numbers(6 * format.channel_count());
    for (float& number : numbers) number = static_cast<float>(random() % 100) / (format.depth ? 100 : 20);
    write(made, numbers);
    EXPECT_EQ(read_bytes(whole_level(made)), format::pack<float>(format, numbers)) << format.name;
  }
  EXPECT_GE(formats, 50);  // Vulkan requires about as many.
}

TEST_F(Graphics, RegionsAreWrittenAndCopiedInPlace) {
  const auto layered = gpu->create_texture({.width = 4, .height = 2, .format = "r32float", .layers = 2, .levels = 2});
  const TextureRegion corner{layered, 1, 1, 1, {1, 0, 0}, {1, 1, 1}};
  gpu->submit({WriteTexture{corner, bytes_of(Floats{7})}, CopyTexture{corner, {row, 0, 0, 1, {2, 0, 0}, {1, 1, 1}}}});
  EXPECT_THAT(read(layered, 1), ElementsAre(0, 0, 0, 7));
  EXPECT_THAT(read(row), ElementsAre(0, 0, 7, 0));
}

TEST_F(Graphics, SamplersFilterWrapAndCompare) {
  const auto ramp = texture("r16float", 2);
  write(ramp, {2, 4});
  const auto depth = texture("depth16unorm", 1);
  write(depth, {0.5});
  const auto sampler = [&](const SamplerOptions& options) { return gpu->create_sampler(options); };
  EXPECT_THAT(evaluate(R"(layout(binding = 1) uniform sampler2D a; layout(binding = 2) uniform texture2D b;
                          layout(binding = 3) uniform sampler s; layout(binding = 4) uniform sampler2DShadow c;)",
                       R"(vec4(texture(a, vec2(0.5)).r, texture(sampler2D(b, s), vec2(1.25, 0.5)).r,
                               texture(c, vec3(0.25)), texture(c, vec3(0.75))))",
                       {SampledTexture{whole_view(ramp), sampler({})}, whole_view(ramp),
                        sampler({.address_u = AddressMode::repeat}),
                        SampledTexture{whole_view(depth), sampler({.compare = Compare::less})}}),
              ElementsAre(3, 2, 1, 0));
}

TEST_F(Graphics, IntegerTexturesGetIntegerBordersAndAreNeverFiltered) {
  const auto read_with = [&](Filter filter) {
    const SamplerOptions options{.mag_filter = filter,
                                 .min_filter = filter,
                                 .mip_filter = filter,
                                 .address_u = AddressMode::border,
                                 .border = BorderColor::opaque_white};
    return evaluate("layout(binding = 1) uniform usampler2D t;", "vec4(texture(t, vec2(5, 0)))",
                    {SampledTexture{whole_view(texture("rgba32uint", 1)), gpu->create_sampler(options)}});
  };
  EXPECT_THAT(read_with(Filter::nearest), Each(1));
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { read_with(Filter::linear); }),
              HasSubstr("cannot filter the format rgba32uint"));
}

TEST_F(Graphics, ViewsChooseLevelsFacesAndTexelsOfBuffers) {
  const auto cube = gpu->create_texture(
      {.width = 2, .height = 2, .format = "r16float", .dimension = ImageDimension::cube, .layers = 6, .levels = 0});
  write(cube, {10, 11, 12, 13, 14, 15}, 1);
  const auto buffer = gpu->create_buffer(8);
  gpu->submit({WriteBuffer{buffer, 4, {std::byte{255}}}});
  EXPECT_THAT(
      evaluate(R"(layout(binding = 1) uniform samplerCube c; layout(binding = 2, r16f) uniform image2D i;
                          layout(binding = 3) uniform samplerBuffer b;)",
               "vec4(texture(c, vec3(0, -1, 0)).r, imageLoad(i, ivec2(0)).r, texelFetch(b, 1).r, textureSize(b))",
               {SampledTexture{{cube, 1, 1, 0, 6}, gpu->create_sampler({})}, TextureView{cube, 1, 1, 5, 1},
                TexelBuffer{{buffer, 0, 8}, &format::named("rgba8unorm")}}),
      ElementsAre(13, 15, 1, 2));
}

TEST_F(Graphics, ImpossibleTexturesAreRefused) {
  const auto refusal = [&](ErrorKind kind, const TextureOptions& options) {
    return message_of(kind, [&] { gpu->create_texture(options); });
  };
  EXPECT_THAT(refusal(ErrorKind::request, {.width = 1U << 30}), HasSubstr("too large"));
  EXPECT_THAT(refusal(ErrorKind::request, {.width = 0}), HasSubstr("no texels"));
  EXPECT_THAT(refusal(ErrorKind::request, {.width = 4, .levels = 4}), HasSubstr("at most 3 levels"));
  EXPECT_THAT(refusal(ErrorKind::request, {.dimension = ImageDimension::cube}), HasSubstr("multiple of 6"));
  EXPECT_THAT(refusal(ErrorKind::request, {.width = 16384, .height = 16384, .format = "rgba32float", .layers = 256}),
              HasSubstr("too large"));
  EXPECT_THAT(refusal(ErrorKind::unsupported, {.format = "rgb9e5ufloat", .usage = TextureUsage::storage}),
              HasSubstr("cannot be a storage image"));
}

TEST_F(Graphics, OverlappingCopiesMoveTheirBytes) {
  const auto buffer = gpu->create_buffer(16);
  gpu->submit({WriteBuffer{buffer, 0, bytes_of(Floats{1, 2, 3, 4})}, CopyBuffer{{buffer, 0, 12}, buffer, 4}});
  EXPECT_THAT(floats_in(*buffer), ElementsAre(1, 1, 2, 3));
}

TEST_F(Graphics, DrawsOfOnePassHaveTheirOwnValuesAndALaterPassKeepsThem) {
  const auto plain = pipeline(to_row);
  EXPECT_THAT(render({draw(plain, 5, 0, {0, 0, 2, 1}), draw(plain, 6, 0, {1, 0, 1, 1})}), ElementsAre(5, 6, -1, -1));
  gpu->submit({RenderPass{4, 1, {{{row}}}, {}, {draw(plain, 7, 0, {3, 0, 1, 1})}}});
  EXPECT_THAT(read(row), ElementsAre(5, 6, -1, 7));
  EXPECT_EQ(gpu->counters().draws, 3);
}

TEST_F(Graphics, DepthAndStencilAreTested) {
  const auto depth = texture("depth24plus-stencil8", 4);
  RenderState state = to_row;
  state.depth_format = "depth24plus-stencil8";
  state.stencil_front = state.stencil_back = {.pass = StencilOperation::replace, .reference = 3};
  const auto marks = pipeline(state, "");
  state.stencil_front = state.stencil_back = {.compare = Compare::equal, .reference = 3};
  const auto paints = pipeline(state);
  render({draw(marks, 0, 0.25, {0, 0, 1, 1}), draw(marks, 0, 0.75, {1, 0, 1, 1})}, {{depth}, 1, 0});
  EXPECT_THAT(render({draw(paints, 9, 0.5)}, {{depth}}), ElementsAre(-1, 9, -1, -1));
  EXPECT_THAT(read(depth), ElementsAre(FloatNear(0.25, 1e-6), 3, FloatNear(0.5, 1e-6), 3, 1, 0, 1, 0));
}

TEST_F(Graphics, TargetsBlendAndMaskApart) {
  const auto blended = texture("rgba16float", 4);
  const auto masked = texture("rg32sint", 4);
  const RenderState state{.targets = {{"rgba16float", Blend::over()}, {""}, {"rg32sint", {}, {false, true}}}};
  const auto both = pipeline(state, R"(layout(location = 0) out vec4 a; layout(location = 2) out ivec2 b;
                                       void main() { a = vec4(8, 0, 0, 0.25); b = ivec2(1, 2); })");
  gpu->submit({RenderPass{1,
                          1,
                          {{{blended}, ClearColor{4, 4, 4, 1}}, {}, {{masked}, ClearColor{-5, -6}}},
                          {},
                          {draw(both, 0, 0, {0, 0, 1, 1})}}});
  EXPECT_THAT(read(blended), ElementsAre(5, 3, 3, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(read(masked), ElementsAre(-5, 2, 0, 0, 0, 0, 0, 0));
}

TEST_F(Graphics, IndicesOfEachWidthPickVerticesAndInstances) {
  RenderState state = to_row;
  state.topology = Topology::points;
  const auto points = pipeline(
      state, "layout(location = 0) in float v; layout(location = 0) out float c; void main() { c = v; }",
      R"(layout(location = 0) in float x; layout(location = 1) in vec2 instance; layout(location = 0) out float v;
         void main() { gl_Position = vec4((x + instance.x) / 2 - 0.75, 0, 0, 1); gl_PointSize = 1; v = instance.y; })",
      {{4, false, {{0, "r32float"}}}, {8, true, {{1, "rg32float"}}}});
  const auto places = gpu->create_buffer(12);
  gpu->submit({WriteBuffer{places, 0, bytes_of(Floats{0, 3, 1})}});
  for (const Indices& indices : {Indices{TransientBuffer{bytes_of<std::uint8_t>({0, 1})}, IndexType::uint8},
                                 Indices{TransientBuffer{bytes_of<std::uint16_t>({0, 1})}, IndexType::uint16},
                                 Indices{TransientBuffer{bytes_of<std::uint32_t>({0, 1})}, IndexType::uint32}}) {
    Draw one = draw(points, 0);
    one.vertices = {BufferRange{places, 0, 12}, TransientBuffer{bytes_of(Floats{0, 20, 1, 30})}};
    one.indices = indices;
    one.first = one.count = one.base_vertex = 1;
    one.instances = 2;
    EXPECT_THAT(render({one}), ElementsAre(-1, 20, 30, -1));
  }
}

TEST_F(Graphics, SamplesAreShadedAndResolvedIntoALevelOfALayer) {
  const auto samples = gpu->create_texture({.width = 4, .format = "r16float", .samples = 4});
  const auto resolved = gpu->create_texture({.width = 8, .format = "r16float", .layers = 2, .levels = 2});
  const auto numbers = pipeline({.samples = 4, .sample_shading = true, .targets = {{"r16float"}}},
                                "layout(location = 0) out float c; void main() { c = gl_SampleID; }");
  gpu->submit({RenderPass{4, 1, {{{samples}, ClearColor{}, {resolved, 1, 1}}}, {}, {draw(numbers, 0)}}});
  EXPECT_THAT(read(resolved, 1), ElementsAre(0, 0, 0, 0, 1.5, 1.5, 1.5, 1.5));
  gpu->submit({RenderPass{2, 1, {{{samples}, {}, {resolved, 1, 0}}}}});
  EXPECT_THAT(read(resolved, 1), ElementsAre(1.5, 1.5, 0, 0, 1.5, 1.5, 1.5, 1.5));
}

TEST_F(Graphics, ADrawSeesTheStoresOfTheOneBefore) {
  const auto counter = gpu->create_buffer(4);
  const auto counts = pipeline(to_row, R"(layout(binding = 0) buffer C { float n; }; layout(location = 0) out float c;
                                          void main() { n += 1; c = n; })");
  std::vector<Draw> draws;
  for (std::uint32_t x = 0; x < 3; ++x) {
    draws.push_back(draw(counts, 0, 0, {x, 0, 1, 1}));
    draws.back().arguments.slots = {{0, 0, {BufferRange{counter, 0, 4}}}};
  }
  EXPECT_THAT(render(draws), ElementsAre(1, 2, 3, -1));
}

TEST_F(Graphics, FacesAreCulledByTheirWindingInThePicture) {
  RenderState state = to_row;
  state.cull_mode = CullMode::back;  // The triangle goes right, then down and left: clockwise.
  EXPECT_THAT(render({draw(pipeline(state), 1)}), Each(-1));
  state.front_face = FrontFace::clockwise;
  EXPECT_THAT(render({draw(pipeline(state), 1)}), Each(1));
}

TEST_F(Graphics, ARefusedSubmissionDoesNothing) {
  Draw far_away = draw(pipeline(to_row), 1);
  far_away.viewport.x = 1e9;
  const std::vector<Command> commands{WriteTexture{whole_level(row), bytes_of(Floats(4, 1))},
                                      RenderPass{4, 1, {{{row}}}, {}, {far_away}}};
  EXPECT_THAT(message_of(ErrorKind::request, [&] { gpu->submit(commands); }), HasSubstr("a viewport"));
  EXPECT_THAT(read(row), Each(0));
}

}  // namespace
}  // namespace spry::device
