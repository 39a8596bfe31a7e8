// The vertex and fragment entries of one pipeline. WebGPU wants their interfaces to match exactly, so they are written
// together. Vulkan's clip space, clip distances and points with a size are made here.
#include <algorithm>

#include "device/webgpu/wgsl/interface.hpp"
#include "support/error.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

constexpr std::string_view standard_samples =
    "array(vec2(0.375, 0.125), vec2(0.875, 0.375), vec2(0.125, 0.625), vec2(0.625, 0.875))";

/// Whether the shader may have stored anything to an output, or anything but the constant 1.
bool was_stored(const Translator& translator, const BuiltInVariable* output, bool counting_ones = true) {
  return output != nullptr && std::ranges::any_of(translator.stored_outputs, [&](const auto& stored) {
           const auto holds = [](const std::string& outer, const std::string& inner) {
             return inner == outer || inner.starts_with(outer + '.') || inner.starts_with(outer + '[');
           };
           return (holds(stored.first, output->path) || holds(output->path, stored.first)) &&
                  (counting_ones || !stored.second);
         });
}

class Stages {
 public:
  Stages(Translator& vertex, Translator* fragment, const RenderDescription& render)
      : vertex_(vertex),
        fragment_(fragment),
        render_(render),
        translation_(vertex.translation),
        outputs_(vertex, spv::StorageClassOutput) {
    if (fragment != nullptr) inputs_.emplace(*fragment, spv::StorageClassInput);
    const BuiltInVariable* distances = outputs_.find(spv::BuiltInClipDistance);
    if (was_stored(vertex, distances)) distances_ = distances;
    const bool sized = was_stored(vertex, outputs_.find(spv::BuiltInPointSize), false);
    const bool points = render.state.topology == Topology::points;
    translation_.point_quads = points && (sized || (inputs_ && inputs_->find(spv::BuiltInPointCoord) != nullptr));
    if (translation_.point_quads) translation_.pulled.assign(translation_.pulled.size(), true);
    if (sized && render.state.polygon_mode == PolygonMode::point && render.state.topology >= Topology::triangles) {
      vertex.refuse("a point size for the polygon mode point");
    }
    if (inputs_) {
      for (const Leaf& leaf : inputs_->leaves) interpolations_.emplace(leaf.location, leaf.interpolation);
    }
  }

  std::string vertex_module() {
    Code& code = vertex_.code;
    EntryFunction entry(vertex_);
    const Interface inputs(vertex_, spv::StorageClassInput);
    const std::string given_index = vertex_.built_in("vertex_index", "u32");
    const std::string index =
        translation_.point_quads ? fmt::format("({} / {}u)", given_index, corners_of_point) : given_index;
    fetch_vertex(entry, inputs, index);
    entry.call(inputs,
               [&](const BuiltInVariable& input) { return input.kind == spv::BuiltInVertexIndex ? index : ""; });

    const BuiltInVariable* position = outputs_.find(spv::BuiltInPosition);
    entry.add_result(fmt::format("@builtin(position) {}position: vec4<f32>",
                                 position != nullptr && position->invariant ? "@invariant " : ""));
    if (position != nullptr) code.line("result.position = {};", position->path);
    for (const std::string& varying : varyings()) entry.add_result(varying);
    for (const Leaf& leaf : outputs_.leaves) pass_on(leaf);
    for (std::uint32_t i = 0; i < distance_count(); ++i)
      code.line("result.distances{}[{}] = {}[{}];", i / 4, i % 4, distances_->path, i);
    if (translation_.point_quads) spread_point(given_index);
    code.line("result.position.y *= bitcast<f32>({});", vertex_.fact({Fact::Kind::y_sign}));
    code.line("if {} != 0u {{ result.position.z = result.position.w - result.position.z; }}",
              vertex_.fact({Fact::Kind::depth_reversed}));
    return entry.finish("@vertex");
  }

  /// Empty where none is needed.
  std::string fragment_module() {
    if (fragment_ == nullptr) {
      if (distances_ == nullptr) return "";
      return fmt::format("@fragment fn main({}) {{\n  if {} {{ discard; }}\n}}\n", fmt::join(varyings(), ", "),
                         is_clipped());
    }
    Translator& fragment = *fragment_;
    EntryFunction entry(fragment);
    for (const std::string& varying : varyings()) entry.add_parameter(varying);
    const bool early = has_mode(fragment, spv::ExecutionModeEarlyFragmentTests);
    if (distances_ != nullptr && early) fragment.refuse("clip distances together with early fragment tests");
    if (distances_ != nullptr) fragment.code.line("if {} {{ discard; }}", is_clipped());
    if (render_.state.sample_shading) fragment.built_in("sample_index", "u32");
    for (const Leaf& leaf : inputs_->leaves) receive(leaf);
    entry.call(*inputs_, [&](const BuiltInVariable& input) { return fragment_built_in(input); });
    if (fragment.module.declares(spv::CapabilityDemoteToHelperInvocation)) {
      fragment.helper("demoted", [] { return "var<private> demoted: bool;"; });
      fragment.code.line("if demoted {{ discard; }}");
    }
    write_fragment(entry, early);
    return entry.finish(early ? "@fragment @early_depth_test(force)" : "@fragment");
  }

 private:
  [[nodiscard]] std::uint32_t distance_count() const {
    return distances_ != nullptr ? vertex_.length(distances_->type) : 0;
  }

  /// The declarations of what passes between the stages.
  [[nodiscard]] Texts varyings() const {
    Texts found;
    const auto add = [&](const std::string& name, std::string_view type, std::string_view interpolation) {
      found.push_back(fmt::format("@location({}) @interpolate({}) {}: {}", found.size(), interpolation, name, type));
    };
    for (const auto& [location, interpolation] : interpolations_) {
      add(fmt::format("location{}", location), interpolation == "flat" ? "vec4<u32>" : "vec4<f32>", interpolation);
    }
    // Each sample is clipped by itself.
    for (std::uint32_t i = 0; i < distance_count(); i += 4) {
      add(fmt::format("distances{}", i / 4), "vec4<f32>",
          render_.state.samples > 1 ? "perspective, sample" : "perspective");
    }
    if (translation_.point_quads) add("in_point", "vec2<f32>", "linear");
    return found;
  }

  [[nodiscard]] std::string is_clipped() const {
    Texts tests;
    for (std::uint32_t i = 0; i < distance_count(); i += 4)
      tests.push_back(fmt::format("any(vec4<f32>() > distances{})", i / 4));
    return fmt::format("{}", fmt::join(tests, " | "));
  }

  void fetch_vertex(EntryFunction& entry, const Interface& inputs, const std::string& index) {
    std::uint32_t fetched = 0;
    for (std::size_t slot = 0; slot < render_.vertex_layouts.size(); ++slot) {
      const VertexLayout& layout = render_.vertex_layouts[slot];
      for (const VertexAttribute& attribute : layout.attributes) {
        const format::Format& format = format::named(attribute.format);
        std::string texel = fmt::format("attribute{}", fetched);
        if (translation_.pulled[slot]) {
          const std::string array = vertex_.bind({.kind = Resource::Kind::vertices, .slot = slot});
          const std::string byte = vertex_.code.temporary(
              fmt::format("{} * {}u + {}u", layout.per_instance ? vertex_.built_in("instance_index", "u32") : index,
                          layout.stride, attribute.offset));
          texel = vertex_.code.temporary(
              decode_texel(vertex_, format, byte, [&](const std::string& word) { return array + "[" + word + "]"; }));
        } else {
          entry.add_parameter(fmt::format("@location({}) {}: vec4<{}>", fetched++, texel, kind_name(format.kind())));
        }
        for (const Leaf& leaf : inputs.leaves) {
          if (leaf.attribute != attribute.location) continue;
          std::string number = fmt::format("{}({}[{}])", scalar_name(leaf.type), texel, leaf.channel);
          if (leaf.type.bits < 32) {
            number = leaf.type.kind == NumberType::Kind::floating
                         ? vertex_.round_to_half(number)
                         : fmt::format("{} & {}u", number, leaf.type.truncate(UINT32_MAX));
          }
          vertex_.code.line("{} = {};", leaf.path, number);
        }
      }
    }
  }

  void pass_on(const Leaf& leaf) {
    const auto interpolation = interpolations_.find(leaf.location);
    if (interpolation == interpolations_.end()) return;
    const auto set = [&](std::uint32_t component, const std::string& value) {
      vertex_.code.line("result.location{}[{}] = {};", leaf.location, component % 4, value);
    };
    if (interpolation->second != "flat") return set(leaf.component, "f32(" + leaf.path + ")");
    const std::string bits = vertex_.to_bits(leaf.path, leaf.type);
    set(leaf.component, "u32(" + bits + ")");
    if (leaf.type.bits == 64) set(leaf.component + 1, "u32(" + bits + " >> 32u)");
  }

  void receive(const Leaf& leaf) {
    const auto word = [&](std::uint32_t component) {
      return fmt::format("location{}[{}]", leaf.location, component % 4);
    };
    std::string value = word(leaf.component);
    if (interpolations_.at(leaf.location) != leaf.interpolation) {
      bad_program("{}: the inputs at location {} are interpolated in different ways", fragment_->module.name(),
                  leaf.location);
    }
    if (leaf.type.bits == 64) value = fmt::format("(u64({}) | (u64({}) << 32u))", value, word(leaf.component + 1));
    fragment_->code.line("{} = {};", leaf.path,
                         leaf.interpolation == "flat" ? fragment_->from_bits(value, leaf.type) : value);
  }

  /// Moves the vertex to its corner of the point's square. A point whose centre is clipped keeps no area.
  void spread_point(const std::string& index) {
    Code& code = vertex_.code;
    const BuiltInVariable* size = outputs_.find(spv::BuiltInPointSize);
    code.line("let corner = {} % {}u;", index, corners_of_point);
    code.line("result.in_point = vec2<f32>((vec2<u32>(0x32u, 0x2Cu) >> vec2<u32>(corner)) & vec2<u32>(1u));");
    code.line("let pixel = bitcast<vec2<f32>>(vec2<u32>({}, {}));", vertex_.fact({Fact::Kind::pixel_width}),
              vertex_.fact({Fact::Kind::pixel_height}));
    code.open("if all(vec2<f32>(result.position.w) >= abs(result.position.xy))");
    code.line("result.position += vec4<f32>((result.in_point - 0.5) * pixel * {} * result.position.w, 0.0, 0.0);",
              was_stored(vertex_, size) ? "max(" + size->path + ", 1.0)" : "1.0");
    code.close();
  }

  std::string fragment_built_in(const BuiltInVariable& input) {
    const bool triangles = render_.state.topology >= Topology::triangles;
    switch (input.kind) {
      case spv::BuiltInPointCoord: return translation_.point_quads ? "in_point" : "0.5";
      case spv::BuiltInFrontFacing: return triangles ? "" : "true";
      case spv::BuiltInSamplePosition:
        if (render_.state.samples == 1) return "0.5";
        return fmt::format("{}[{}]", standard_samples, fragment_->built_in("sample_index", "u32"));
      case spv::BuiltInPrimitiveId:
        return fragment_->built_in("primitive_index", "u32") + (translation_.point_quads ? " / 2u" : "");
      case spv::BuiltInClipDistance:
        return fragment_->construct(input.type, [&](std::uint32_t index) {
          return index < distance_count() ? fmt::format("distances{}[{}]", index / 4, index % 4) : "0.0";
        });
      default: return "";
    }
  }

  void write_fragment(EntryFunction& entry, bool early) {
    Translator& fragment = *fragment_;
    const Interface outputs(fragment, spv::StorageClassOutput);
    const std::vector<ColorTarget>& targets = render_.state.targets;
    for (const Leaf& leaf : outputs.leaves) {
      if (leaf.location >= targets.size() || targets[leaf.location].format.empty()) continue;
      const std::string kind = kind_name(format::named(targets[leaf.location].format).kind());
      if (translation_.colors.insert(leaf.location).second) {
        entry.add_result(fmt::format("@location({0}) color{0}: vec4<{1}>", leaf.location, kind));
        fragment.code.line("result.color{}.w = 1;", leaf.location);
      }
      std::string value = fmt::format("{}({})", kind, leaf.path);
      if (kind == "i32" && leaf.type.bits < 32) value = fmt::format("extractBits({}, 0u, {}u)", value, leaf.type.bits);
      fragment.code.line("result.color{}[{}] = {};", leaf.location, leaf.component, value);
    }
    const std::string& depth_format = render_.state.depth_format;
    const BuiltInVariable* depth = outputs.find(spv::BuiltInFragDepth);
    if (was_stored(fragment, depth) && !early && !depth_format.empty() && format::named(depth_format).depth) {
      entry.add_result("@builtin(frag_depth) depth: f32");
      fragment.code.line("result.depth = {};", depth->path);
    }
    if (const BuiltInVariable* mask = outputs.find(spv::BuiltInSampleMask); was_stored(fragment, mask)) {
      entry.add_result("@builtin(sample_mask) mask: u32");
      fragment.code.line("result.mask = {}{};", mask->path, fragment.part(mask->type, 0));
    }
  }

  Translator& vertex_;
  Translator* fragment_;
  const RenderDescription& render_;
  Translation& translation_;
  Interface outputs_;
  std::optional<Interface> inputs_;
  const BuiltInVariable* distances_ = nullptr;
  std::map<std::uint32_t, std::string> interpolations_;  // By location.
};

}  // namespace

Texts render_modules(Translator& vertex, Translator* fragment, const RenderDescription& render) {
  Stages stages(vertex, fragment, render);
  Texts modules{stages.vertex_module(), stages.fragment_module()};
  if (modules.back().empty()) modules.pop_back();
  return modules;
}

}  // namespace spry::device::webgpu::wgsl
