// The statements within AmberScript's PIPELINE blocks.
#include <algorithm>
#include <bit>

#include "amber/parse/amber_parser.hpp"
#include "amber/parse/common.hpp"
#include "spry/module.hpp"
#include "support/error.hpp"

namespace spry::amber {
namespace {

constexpr std::uint32_t largest_stencil = 255;
constexpr std::uint32_t most_color_locations = 64;
constexpr std::uint32_t deepest_level = 16;

constexpr Keyword<Stage> stages[] = {
    {"vertex", Stage::vertex},
    {"fragment", Stage::fragment},
    {"compute", Stage::compute},
    {"geometry", Stage::geometry},
    {"tessellation_control", Stage::tessellation_control},
    {"tessellation_evaluation", Stage::tessellation_evaluation},
    {"ray_generation", Stage::ray_generation},
    {"any_hit", Stage::any_hit},
    {"closest_hit", Stage::closest_hit},
    {"miss", Stage::miss},
    {"intersection", Stage::intersection},
    {"callable", Stage::callable},
};

// A dynamic offset is one more offset to the runtime.
constexpr Keyword<BindingKind> descriptor_kinds[] = {
    {"uniform", BindingKind::uniform_buffer},
    {"uniform_dynamic", BindingKind::uniform_buffer},
    {"storage", BindingKind::storage_buffer},
    {"storage_dynamic", BindingKind::storage_buffer},
    {"uniform_texel_buffer", BindingKind::uniform_texel_buffer},
    {"storage_texel_buffer", BindingKind::storage_texel_buffer},
    {"storage_image", BindingKind::storage_image},
    {"sampled_image", BindingKind::sampled_image},
    {"combined_image_sampler", BindingKind::combined_image_sampler},
};

template <class Into>
using Setting = Keyword<void (*)(AmberParser&, Into&)>;

template <class Into, std::size_t Count>
void read_block(AmberParser& parser, std::string_view block, const Setting<Into> (&settings)[Count], Into& into) {
  while (parser.reader.more_in_block(block)) parser.reader.choice(settings)(parser, into);
}

std::uint32_t read_constant_bits(Reader& reader) {
  constexpr Keyword<ScalarKind> types[] = {
      {"uint32", ScalarKind::unsigned_integer}, {"int32", ScalarKind::signed_integer}, {"float", ScalarKind::floating}};
  const Field field{0, {reader.choice(types), 32}};
  std::array<std::byte, 4> bytes{};
  field.store(reader.integral_for(field), bytes.data());
  return std::bit_cast<std::uint32_t>(bytes);
}

void read_attach(AmberParser& parser, Pipeline& pipeline) {
  Reader& reader = parser.reader;
  Attachment attachment{.line = reader.line(), .shader = parser.shaders.use(reader)};
  std::optional<Stage> stage = parser.script.shaders[attachment.shader].stage;
  const bool is_multi = !stage;
  if (reader.accept("TYPE")) {
    stage = read_stage(reader);
    if (reader.peek() != "ENTRY_POINT") reader.refuse("ENTRY_POINT, which follows a TYPE,");
  }
  if (!stage) reader.refuse("TYPE, which a multi shader needs,");
  if ((stage == Stage::compute) == pipeline.graphics) {
    bad_program("a {} pipeline takes no {} shader", pipeline.graphics ? "graphics" : "compute", to_string(*stage));
  }
  for (const auto& [other_stage, other] : pipeline.shaders) {
    if (other.shader != attachment.shader || (is_multi && other_stage != stage)) continue;
    bad_program("line {} has already attached this shader", other.line);
  }
  if (reader.accept("ENTRY_POINT")) attachment.entry = reader.word("an entry's name");
  while (reader.accept("SPECIALIZE")) {
    const std::uint32_t id = reader.count("a constant's id");
    reader.expect("AS");
    attachment.constants[id] = read_constant_bits(reader);
  }
  pipeline.shaders[*stage] = std::move(attachment);
}

/// Reads a shader's name and then a block, whose settings apply wherever that shader is attached.
template <class ReadBlock>
void change_attachments(AmberParser& parser, Pipeline& pipeline, ReadBlock read) {
  const std::string name(parser.reader.peek());
  const std::size_t shader = parser.shaders.use(parser.reader);
  const auto is_it = [&](const auto& attached) { return attached.second.shader == shader; };
  if (std::ranges::none_of(pipeline.shaders, is_it)) bad_program("{} is not attached to this pipeline", name);
  const auto change = read();
  for (auto& attached : pipeline.shaders) {
    if (is_it(attached)) change(attached.second);
  }
}

void read_optimisation(AmberParser& parser, Pipeline& pipeline) {
  change_attachments(parser, pipeline, [&] {
    const bool any = read_optimiser_flags(parser.reader);
    return [any](Attachment& attachment) { attachment.optimised = any; };
  });
}

std::uint32_t read_subgroup_size(Reader& reader) {
  constexpr std::uint32_t largest = 128;
  if (reader.accept("MIN")) return Attachment::least_subgroup;
  if (reader.accept("MAX")) return Attachment::greatest_subgroup;
  const std::uint32_t size = reader.count("MIN, MAX or a size", 1, largest);
  if (!std::has_single_bit(size)) bad_program("a subgroup's size must be a power of two");
  return size;
}

/// Gives the parser back, if an earlier line asks for this feature of SubgroupSizeControl.
AmberParser& declaring(AmberParser& parser, std::string_view feature) {
  if (std::ranges::count(parser.script.requirements, feature, &Requirement::feature) != 0) return parser;
  bad_program("this needs an earlier DEVICE_FEATURE SubgroupSizeControl.{}", feature);
}

void read_subgroup(AmberParser& parser, Pipeline& pipeline) {
  static constexpr Setting<Attachment> settings[] = {
      {"FULLY_POPULATED",
       [](auto& from, auto& to) { to.full_subgroups = declaring(from, "computeFullSubgroups").read_switch(); }},
      {"REQUIRED_SIZE",
       [](auto& from, auto& to) {
         to.subgroup_size = read_subgroup_size(declaring(from, "subgroupSizeControl").reader);
       }},
      // This only permits the size to vary, so a fixed one meets it.
      {"VARYING_SIZE", [](auto& from, auto&) { declaring(from, "subgroupSizeControl").read_switch(); }},
  };
  change_attachments(parser, pipeline, [&] {
    Attachment read;
    read_block(parser, "SUBGROUP", settings, read);
    if (pipeline.graphics && (read.subgroup_size != 0 || read.full_subgroups)) {
      unsupported("spry controls the subgroups of compute shaders only");
    }
    return [read](Attachment& attachment) {
      attachment.subgroup_size = read.subgroup_size;
      attachment.full_subgroups = read.full_subgroups;
    };
  });
}

/// The numbers that follow a keyword, one for each descriptor.
template <class Apply>
void read_for_each(Reader& reader, Slot& slot, Apply apply) {
  for (Descriptor& descriptor : slot.descriptors) apply(descriptor, reader);
  if (reader.at_number()) bad_program("there are more numbers than buffers");
}

void add_offset(Descriptor& descriptor, Reader& reader) {
  descriptor.offset += reader.count("an offset for each buffer");
}

void set_range(Descriptor& descriptor, Reader& reader) {
  if (!reader.accept("-1")) descriptor.range = reader.count("a range for each buffer", 1);
}

void read_first_level(AmberParser& parser, Slot& slot) {
  const std::uint32_t levels = parser.script.buffers[*slot.descriptors.back().buffer].levels;
  const std::uint32_t level = parser.reader.count("a level", 0, levels - 1);
  for (Descriptor& descriptor : slot.descriptors) descriptor.first_level = level;
}

void read_slot(AmberParser& parser, Pipeline& pipeline, Slot slot, bool dynamic = false) {
  Reader& reader = parser.reader;
  reader.expect("DESCRIPTOR_SET");
  const std::uint32_t set = reader.count("a set");
  reader.expect("BINDING");
  const std::uint32_t binding = reader.count("a binding");
  if (dynamic) {
    reader.expect("OFFSET");
    read_for_each(reader, slot, add_offset);
  }
  if (slot.kind == BindingKind::uniform_buffer || slot.kind == BindingKind::storage_buffer) {
    if (reader.accept("DESCRIPTOR_OFFSET")) read_for_each(reader, slot, add_offset);
    if (reader.accept("DESCRIPTOR_RANGE")) read_for_each(reader, slot, set_range);
  } else if (is_image(slot.kind) && reader.accept("BASE_MIP_LEVEL")) {
    read_first_level(parser, slot);
  }
  pipeline.slots[{set, binding}] = std::move(slot);
}

void bind_once(std::optional<std::size_t>& role, std::size_t buffer, std::string_view name) {
  if (role) bad_program("this pipeline already has its {} buffer", name);
  role = buffer;
}

void read_color_target(Reader& reader, Pipeline& pipeline, std::size_t buffer) {
  reader.expect("LOCATION");
  const std::uint32_t location = reader.count("a location", 0, most_color_locations - 1);
  for (const auto& [taken, target] : pipeline.colors) {
    if (taken == location) bad_program("this pipeline already has a color buffer at location {}", taken);
    if (target.buffer == buffer) bad_program("this buffer is already the color buffer at location {}", taken);
  }
  pipeline.colors[location] = {buffer, reader.accept("BASE_MIP_LEVEL") ? reader.count("a level", 0, deepest_level) : 0};
}

/// Whether the buffer's role is one that needs no descriptor.
bool accept_role(AmberParser& parser, Pipeline& pipeline, std::size_t buffer) {
  Reader& reader = parser.reader;
  if (reader.accept("color")) {
    read_color_target(reader, pipeline, buffer);
  } else if (reader.accept("depth_stencil")) {
    bind_once(pipeline.depth_stencil, buffer, "depth_stencil");
  } else if (reader.accept("resolve")) {
    pipeline.resolves.push_back(buffer);
  } else if (reader.accept("push_constant")) {
    if (std::exchange(parser.inherits_push_constants, false)) pipeline.push_constants.reset();
    bind_once(pipeline.push_constants, buffer, "push_constant");
  } else {
    return false;
  }
  return true;
}

void read_bound_buffers(AmberParser& parser, Pipeline& pipeline, bool array) {
  Reader& reader = parser.reader;
  Slot slot;
  do {
    slot.descriptors.push_back({.buffer = parser.buffers.use(reader)});
  } while (array && reader.peek() != "AS");
  if (array && slot.descriptors.size() == 1) bad_program("a BUFFER_ARRAY has two buffers or more");
  reader.expect("AS");
  if (!array && accept_role(parser, pipeline, *slot.descriptors[0].buffer)) return;
  const bool dynamic = reader.peek().ends_with("_dynamic");
  slot.kind = reader.choice(descriptor_kinds);
  if (slot.kind == BindingKind::combined_image_sampler) {
    reader.expect("SAMPLER");
    const std::size_t sampler = parser.samplers.use(reader);
    for (Descriptor& descriptor : slot.descriptors) descriptor.sampler = sampler;
  }
  read_slot(parser, pipeline, std::move(slot), dynamic);
}

void read_bound_samplers(AmberParser& parser, Pipeline& pipeline, bool array) {
  Slot slot{.kind = BindingKind::sampler};
  do {
    slot.descriptors.push_back({.sampler = parser.samplers.use(parser.reader)});
  } while (array && parser.reader.peek() != "DESCRIPTOR_SET");
  if (array && slot.descriptors.size() == 1) bad_program("a SAMPLER_ARRAY has two samplers or more");
  read_slot(parser, pipeline, std::move(slot));
}

void read_bind(AmberParser& parser, Pipeline& pipeline) {
  constexpr Setting<Pipeline> kinds[] = {
      {"BUFFER", [](auto& from, auto& to) { read_bound_buffers(from, to, false); }},
      {"BUFFER_ARRAY", [](auto& from, auto& to) { read_bound_buffers(from, to, true); }},
      {"SAMPLER", [](auto& from, auto& to) { read_bound_samplers(from, to, false); }},
      {"SAMPLER_ARRAY", [](auto& from, auto& to) { read_bound_samplers(from, to, true); }},
  };
  parser.reader.choice(kinds)(parser, pipeline);
}

void read_vertex_data(AmberParser& parser, Pipeline& pipeline) {
  constexpr Keyword<bool> rates[] = {{"vertex", false}, {"instance", true}};
  Reader& reader = parser.reader;
  const std::size_t buffer = parser.buffers.use(reader);
  reader.expect("LOCATION");
  const std::uint32_t location = reader.count("a location");
  DataType type = parser.script.buffers[buffer].type;
  std::optional<std::uint32_t> stride;
  std::uint32_t offset = 0;
  bool per_instance = false;
  while (!reader.at_end()) {
    if (reader.accept("RATE")) {
      per_instance = reader.choice(rates);
    } else if (reader.accept("FORMAT")) {
      type = read_format(reader);
    } else if (reader.accept("OFFSET")) {
      offset = reader.count("an offset");
    } else if (reader.accept("STRIDE")) {
      stride = reader.count("a stride", 1);
    } else {
      reader.refuse("RATE, FORMAT, OFFSET or STRIDE");
    }
  }
  for (const VertexData& other : pipeline.vertices) {
    if (other.layout.attributes[0].location == location) bad_program("location {} already has VERTEX_DATA", location);
  }
  VertexLayout& layout = pipeline.vertices.emplace_back(vertex_data(buffer, location, type)).layout;
  layout.attributes[0].offset = offset;
  layout.stride = stride.value_or(layout.stride);
  layout.per_instance = per_instance;
}

void read_framebuffer_size(AmberParser& parser, Pipeline& pipeline) {
  pipeline.width = parser.reader.count("a width", 1, largest_side);
  pipeline.height = parser.reader.count("a height", 1, largest_side);
}

void read_viewport(AmberParser& parser, Pipeline& pipeline) {
  Reader& reader = parser.reader;
  Viewport& viewport = pipeline.viewport.emplace();
  viewport.x = reader.real("a position");
  viewport.y = reader.real("a position");
  reader.expect("SIZE");
  viewport.width = reader.real("a width");
  viewport.height = reader.real("a height");
  while (!reader.at_end()) {
    constexpr Keyword<float Viewport::*> ends[] = {{"MIN_DEPTH", &Viewport::min_depth},
                                                   {"MAX_DEPTH", &Viewport::max_depth}};
    float& depth = viewport.*reader.choice(ends);
    depth = reader.real("a depth");
  }
}

float read_labelled(Reader& reader, std::string_view label) {
  reader.expect(label);
  return reader.with_point("a number");
}

/// AmberScript has no way to turn on the test that these are for.
void read_depth_bounds(AmberParser& parser, FixedState& /*state*/) {
  read_labelled(parser.reader, "min");
  read_labelled(parser.reader, "max");
}

void read_depth_bias(AmberParser& parser, FixedState& state) {
  state.depth_bias = true;
  state.render.depth_bias.constant = read_labelled(parser.reader, "constant");
  state.render.depth_bias.clamp = read_labelled(parser.reader, "clamp");
  state.render.depth_bias.slope = read_labelled(parser.reader, "slope");
}

void read_depth(AmberParser& parser, Pipeline& pipeline) {
  constexpr Setting<FixedState> settings[] = {
      {"TEST", [](auto& from, auto& to) { to.depth_test = from.read_switch(); }},
      {"WRITE", [](auto& from, auto& to) { to.render.depth_write = from.read_switch(); }},
      {"COMPARE_OP", [](auto& from, auto& to) { to.render.depth_compare = read_compare(from.reader); }},
      {"CLAMP", [](auto& from, auto& to) { to.render.depth_clamp = from.read_switch(); }},
      {"BOUNDS", read_depth_bounds},
      {"BIAS", read_depth_bias},
  };
  read_block(parser, "DEPTH", settings, pipeline.state);
}

void read_stencil(AmberParser& parser, Pipeline& pipeline) {
  constexpr Keyword<CullMode> faces[] = {
      {"front", CullMode::front}, {"back", CullMode::back}, {"front_and_back", CullMode::both}};
  constexpr Setting<StencilFace> settings[] = {
      {"FAIL_OP", [](auto& from, auto& to) { to.fail = read_stencil_operation(from.reader); }},
      {"PASS_OP", [](auto& from, auto& to) { to.pass = read_stencil_operation(from.reader); }},
      {"DEPTH_FAIL_OP", [](auto& from, auto& to) { to.depth_fail = read_stencil_operation(from.reader); }},
      {"COMPARE_OP", [](auto& from, auto& to) { to.compare = read_compare(from.reader); }},
      {"COMPARE_MASK", [](auto& from, auto& to) { to.compare_mask = from.reader.count("a mask"); }},
      {"WRITE_MASK", [](auto& from, auto& to) { to.write_mask = from.reader.count("a mask"); }},
      {"REFERENCE", [](auto& from, auto& to) { to.reference = from.reader.count("a value", 0, largest_stencil); }},
  };
  Reader& reader = parser.reader;
  RenderState& state = pipeline.state.render;
  const CullMode face = reader.choice(faces);
  while (reader.more_in_block("STENCIL")) {
    if (reader.accept("TEST")) {
      pipeline.state.stencil_test = parser.read_switch();
      continue;
    }
    const auto read = reader.choice(settings);
    if (face == CullMode::both) {
      // The same words set each face, whose other settings may differ.
      const Reader before = reader;
      read(parser, state.stencil_back);
      reader = before;
    }
    read(parser, face == CullMode::back ? state.stencil_back : state.stencil_front);
  }
}

void read_blend(AmberParser& parser, Pipeline& pipeline) {
  constexpr Setting<Blend> settings[] = {
      {"SRC_COLOR_FACTOR", [](auto& from, auto& to) { to.color.source = read_blend_factor(from.reader); }},
      {"DST_COLOR_FACTOR", [](auto& from, auto& to) { to.color.destination = read_blend_factor(from.reader); }},
      {"COLOR_OP", [](auto& from, auto& to) { to.color.operation = read_blend_operation(from.reader); }},
      {"SRC_ALPHA_FACTOR", [](auto& from, auto& to) { to.alpha.source = read_blend_factor(from.reader); }},
      {"DST_ALPHA_FACTOR", [](auto& from, auto& to) { to.alpha.destination = read_blend_factor(from.reader); }},
      {"ALPHA_OP", [](auto& from, auto& to) { to.alpha.operation = read_blend_operation(from.reader); }},
  };
  pipeline.state.blending = true;
  read_block(parser, "BLEND", settings, pipeline.state.blend);
}

void read_alpha_to_coverage(AmberParser& parser, Pipeline& /*pipeline*/) {
  if (parser.read_switch()) unsupported("spry has no alpha to coverage");
}

void refuse_kernel_setting(AmberParser& /*parser*/, Pipeline& /*pipeline*/) {
  bad_program("this is only for OPENCL-C shaders");
}

constexpr Setting<Pipeline> pipeline_settings[] = {
    {"ATTACH", read_attach},
    {"BIND", read_bind},
    {"VERTEX_DATA", read_vertex_data},
    {"INDEX_DATA", [](auto& from, auto& to) { bind_once(to.indices, from.buffers.use(from.reader), "INDEX_DATA"); }},
    {"FRAMEBUFFER_SIZE", read_framebuffer_size},
    {"VIEWPORT", read_viewport},
    {"POLYGON_MODE", [](auto& from, auto& to) { to.state.render.polygon_mode = read_polygon_mode(from.reader); }},
    {"DEPTH", read_depth},
    {"STENCIL", read_stencil},
    {"BLEND", read_blend},
    {"ALPHA_TO_COVERAGE", read_alpha_to_coverage},
    {"SUBGROUP", read_subgroup},
    {"SHADER_OPTIMIZATION", read_optimisation},
    // Without tessellation shaders it has no effect.
    {"PATCH_CONTROL_POINTS", [](auto& from, auto&) { from.reader.count("a count"); }},
    {"COMPILE_OPTIONS", refuse_kernel_setting},
    {"SET", refuse_kernel_setting},
};

void read_body(AmberParser& parser, Pipeline pipeline) {
  pipeline.line = parser.reader.line();
  parser.inherits_push_constants = pipeline.push_constants.has_value();
  while (parser.reader.next_in_block("PIPELINE")) parser.reader.choice(pipeline_settings)(parser, pipeline);
  at_line(pipeline.line, [&] {
    const Stage needed = pipeline.graphics ? Stage::vertex : Stage::compute;
    if (!pipeline.shaders.contains(needed)) bad_program("this pipeline has no {} shader", to_string(needed));
    size_targets(parser.script, pipeline, parser.budget);
  });
  parser.script.pipelines.push_back(std::move(pipeline));
}

}  // namespace

Stage read_stage(Reader& reader) { return runnable(reader.choice(stages)); }

void read_pipeline(AmberParser& parser) {
  constexpr Keyword<bool> kinds[] = {{"compute", false}, {"graphics", true}};
  if (parser.reader.peek() == "raytracing") unsupported("spry does not trace rays");
  Pipeline pipeline{.graphics = parser.reader.choice(kinds)};
  parser.pipelines.declare(parser.reader, parser.script.pipelines.size());
  read_body(parser, std::move(pipeline));
}

void read_derived_pipeline(AmberParser& parser) {
  const std::size_t index = parser.script.pipelines.size();
  parser.pipelines.declare(parser.reader, index);
  parser.reader.expect("FROM");
  const std::size_t parent = parser.pipelines.use(parser.reader);
  if (parent == index) bad_program("a pipeline cannot be derived from itself");
  read_body(parser, parser.script.pipelines[parent]);
}

}  // namespace spry::amber
