#include "frontend/hlsl/signature.hpp"

#include <ranges>

#include "frontend/hlsl/stage_notes.hpp"

namespace spry::frontend::hlsl {
namespace {

struct SystemValue {
  std::string_view semantic;  // Or the name that `vk::builtin` takes.
  spv::BuiltIn built_in;
  std::string_view type;
  std::string_view read_by;  // The first letters of the stages: vertex, hull, domain, geometry, pixel, compute.
  std::string_view written_by;
  std::uint32_t length = 0;  // Where the built-in is an array.
  spv::Capability capability = spv::CapabilityShader;
  const char* extension = nullptr;
};

constexpr const char* draw_parameters = "SPV_KHR_shader_draw_parameters";

constexpr SystemValue system_values[] = {
    {"sv_position", spv::BuiltInPosition, "float4", "hdg", "vhdg"},
    {"sv_position", spv::BuiltInFragCoord, "float4", "p", ""},
    {"sv_vertexid", spv::BuiltInVertexIndex, "uint", "v", ""},
    {"sv_instanceid", spv::BuiltInInstanceIndex, "uint", "v", ""},
    {"sv_startvertexlocation", spv::BuiltInBaseVertex, "int", "v", "", 0, spv::CapabilityDrawParameters,
     draw_parameters},
    {"sv_startinstancelocation", spv::BuiltInBaseInstance, "uint", "v", "", 0, spv::CapabilityDrawParameters,
     draw_parameters},
    {"sv_primitiveid", spv::BuiltInPrimitiveId, "uint", "hd", ""},
    {"sv_primitiveid", spv::BuiltInPrimitiveId, "uint", "gp", "g", 0, spv::CapabilityGeometry},
    {"sv_isfrontface", spv::BuiltInFrontFacing, "bool", "p", ""},
    {"sv_sampleindex", spv::BuiltInSampleId, "uint", "p", "", 0, spv::CapabilitySampleRateShading},
    {"sv_coverage", spv::BuiltInSampleMask, "uint", "p", "p", 1},
    {"sv_depth", spv::BuiltInFragDepth, "float", "", "p"},
    {"sv_depthlessequal", spv::BuiltInFragDepth, "float", "", "p"},
    {"sv_depthgreaterequal", spv::BuiltInFragDepth, "float", "", "p"},
    {"sv_stencilref", spv::BuiltInFragStencilRefEXT, "uint", "", "p", 0, spv::CapabilityStencilExportEXT,
     "SPV_EXT_shader_stencil_export"},
    {"sv_rendertargetarrayindex", spv::BuiltInLayer, "uint", "p", "g", 0, spv::CapabilityGeometry},
    {"sv_rendertargetarrayindex", spv::BuiltInLayer, "uint", "", "vd", 0, spv::CapabilityShaderViewportIndexLayerEXT,
     "SPV_EXT_shader_viewport_index_layer"},
    {"sv_viewportarrayindex", spv::BuiltInViewportIndex, "uint", "p", "g", 0, spv::CapabilityMultiViewport},
    {"sv_viewportarrayindex", spv::BuiltInViewportIndex, "uint", "", "vd", 0,
     spv::CapabilityShaderViewportIndexLayerEXT, "SPV_EXT_shader_viewport_index_layer"},
    {"sv_viewid", spv::BuiltInViewIndex, "uint", "vhdgp", "", 0, spv::CapabilityMultiView, "SPV_KHR_multiview"},
    {"sv_gsinstanceid", spv::BuiltInInvocationId, "uint", "g", ""},
    {"sv_outputcontrolpointid", spv::BuiltInInvocationId, "uint", "h", ""},
    {"sv_domainlocation", spv::BuiltInTessCoord, "float3", "d", ""},
    {"sv_tessfactor", spv::BuiltInTessLevelOuter, "float", "d", "h", 4},
    {"sv_insidetessfactor", spv::BuiltInTessLevelInner, "float", "d", "h", 2},
    {"sv_dispatchthreadid", spv::BuiltInGlobalInvocationId, "uint3", "c", ""},
    {"sv_groupid", spv::BuiltInWorkgroupId, "uint3", "c", ""},
    {"sv_groupthreadid", spv::BuiltInLocalInvocationId, "uint3", "c", ""},
    {"sv_groupindex", spv::BuiltInLocalInvocationIndex, "uint", "c", ""},
    {"PointSize", spv::BuiltInPointSize, "float", "hdg", "vhdg"},
    {"HelperInvocation", spv::BuiltInHelperInvocation, "bool", "p", ""},
    {"BaseVertex", spv::BuiltInBaseVertex, "int", "v", "", 0, spv::CapabilityDrawParameters, draw_parameters},
    {"BaseInstance", spv::BuiltInBaseInstance, "uint", "v", "", 0, spv::CapabilityDrawParameters, draw_parameters},
    {"DrawIndex", spv::BuiltInDrawIndex, "uint", "v", "", 0, spv::CapabilityDrawParameters, draw_parameters},
    {"DeviceIndex", spv::BuiltInDeviceIndex, "uint", "vhdgpc", "", 0, spv::CapabilityDeviceGroup,
     "SPV_KHR_device_group"},
};

char letter_of(Stage stage) {
  switch (stage) {
    case Stage::vertex: return 'v';
    case Stage::tessellation_control: return 'h';
    case Stage::tessellation_evaluation: return 'd';
    case Stage::geometry: return 'g';
    case Stage::fragment: return 'p';
    default: return 'c';
  }
}

std::uint32_t location_count(const Type& type) {
  if (type.is_array() || type.is_matrix()) return type.part_count() * location_count(type.part(0));
  return bits_of(type.scalar) == 64 && type.columns > 2 ? 2 : 1;
}

/// No variable of a stage may hold a bool.
Type without_bools(Type type) {
  if (type.is_array()) type.element = std::make_shared<const Type>(without_bools(*type.element));
  return type.is_numeric() && type.scalar == Scalar::boolean ? type.with(Scalar::u32) : type;
}

Operand for_vertex(Operand variable, Id vertex) {
  for (Operand& part : variable.parts) part = for_vertex(part, vertex);
  variable.indices.insert(variable.indices.begin(), vertex);
  return variable;
}

}  // namespace

Signature::Links Signature::add(const Declaration& declaration, const Type& type, const std::string& name,
                                const Side& side) {
  constexpr std::uint64_t most_numbers = 4096;
  u_.locate(declaration.at);
  if (type.leaf_count() > most_numbers || type.holds_objects() || (type.is_array() && type.length == 0)) {
    fail(u_.at, "a {} cannot be passed between stages", to_string(type));
  }
  Links links;
  locations_taken_.clear();
  add_parts({.name = name, .declarations = {&declaration}}, type, side, links);
  return links;
}

void Signature::add_parts(const Part& part, const Type& type, const Side& side, Links& links) {
  if (type.innermost().structure == nullptr) return links.push_back(add_leaf(part, type, side));
  for (std::uint32_t i = 0; i < type.part_count(); ++i) {
    Part inner = part;
    inner.path.push_back(i);
    inner.name += type.is_array() ? fmt::format("[{}]", i) : "." + type.structure->members[i].name;
    if (!type.is_array()) inner.declarations.push_back(type.structure->members[i].declaration);
    add_parts(inner, type.part(i), side, links);
  }
}

Operand Signature::stage_variable(const Type& type, const Side& side, const std::string& name) {
  Operand variable = new_global(u_, side.vertices != 0 ? array_of(type, side.vertices) : type, side.storage, name);
  variable.type = type;
  u_.code.use(variable.base);
  if (side.is_patch) u_.code.decorate(variable.base, spv::DecorationPatch);
  return variable;
}

Operand Signature::distances(spv::BuiltIn built_in, const Type& type, const Side& side, std::uint32_t index) {
  Distances& all = distances_[{built_in, side.storage}];
  if (all.variable == 0) all = {u_.code.new_id(), side.vertices};
  std::vector<Operand> numbers;
  for (std::uint64_t i = 0; i < type.leaf_count(); ++i) {
    numbers.push_back(variable_at(Scalar::f32, all.variable, side.storage));
    numbers.back().indices = {all.positions.emplace(index, u_.code.new_id())->second};
  }
  return scattered(array_of(Scalar::f32, numbers.size()), numbers);
}

void Signature::define_distances() {
  for (const auto& [key, all] : distances_) {
    const auto [built_in, storage] = key;
    std::uint32_t length = 0;
    for (const Id id : all.positions | std::views::values) {
      u_.code.define(id, spv::OpConstant, type_id(u_, Scalar::u32), {literal(length++)});
    }
    Type type = array_of(Scalar::f32, length);
    if (all.vertices != 0) type = array_of(type, all.vertices);
    u_.code.define(all.variable, spv::OpVariable, pointer_type(u_.code, storage, type_id(u_, type)),
                   {literal(storage)});
    u_.code.decorate(all.variable, spv::DecorationBuiltIn, {built_in});
    u_.code.require(built_in == spv::BuiltInClipDistance ? spv::CapabilityClipDistance : spv::CapabilityCullDistance);
  }
}

std::optional<Operand> Signature::system_value(const Part& part, const Type& type, const Side& side,
                                               const std::string& semantic) {
  const bool is_input = side.storage == spv::StorageClassInput;
  const auto* rule = std::ranges::find_if(system_values, [&](const SystemValue& each) {
    return each.semantic == semantic &&
           (is_input ? each.read_by : each.written_by).find(letter_of(u_.stage)) != std::string::npos;
  });
  if (rule == std::end(system_values)) return std::nullopt;
  const spv::BuiltIn built_in = rule->built_in;
  const bool is_per_vertex = built_in == spv::BuiltInPosition || built_in == spv::BuiltInPointSize;
  if (side.vertices != 0 && !is_per_vertex) return std::nullopt;
  Type own = *numeric_type_named(rule->type);
  if (rule->length != 0) own = array_of(own, rule->length);
  if (type.leaf_count() > own.leaf_count() && !own.is_single()) {
    fail(u_.at, "{} cannot be a {}", part.declarations.back()->semantic, to_string(type));
  }
  u_.code.require(rule->capability);
  if (rule->extension != nullptr) u_.code.require(rule->extension);
  counts_from_zero_ |= built_in == spv::BuiltInVertexIndex || built_in == spv::BuiltInInstanceIndex;
  if (built_in == spv::BuiltInFragDepth) u_.code.set_mode(spv::ExecutionModeDepthReplacing);
  if (semantic == "sv_depthlessequal") u_.code.set_mode(spv::ExecutionModeDepthLess);
  if (semantic == "sv_depthgreaterequal") u_.code.set_mode(spv::ExecutionModeDepthGreater);
  if (semantic == "sv_stencilref") u_.code.set_mode(spv::ExecutionModeStencilRefReplacingEXT);

  Operand variable;
  if (is_input && side.vertices == 0) {
    const bool is_new = !u_.built_in_inputs.contains(built_in);
    variable = built_in_input(u_, built_in, own);
    if (is_new) u_.code.name(variable.base, part.name);
  } else {
    if (!is_input && !written_built_ins_.insert(built_in).second) fail(u_.at, "two outputs have this system value");
    variable = stage_variable(own, {side.storage, side.vertices}, part.name);
    u_.code.decorate(variable.base, spv::DecorationBuiltIn, {built_in});
  }
  if (rule->length > 1) u_.code.decorate(variable.base, spv::DecorationPatch);
  if (type.leaf_count() >= own.leaf_count() || side.vertices != 0) return variable;
  std::vector<Operand> numbers;
  for (std::uint32_t i = 0; i < type.leaf_count(); ++i) numbers.push_back(part_at(u_, variable, i));
  return scattered(array_of(numbers[0].type, numbers.size()), numbers);
}

Signature::Link Signature::add_leaf(const Part& part, const Type& type, const Side& side) {
  const bool is_input = side.storage == spv::StorageClassInput;
  const bool is_target = u_.stage == Stage::fragment && !is_input;
  const std::uint32_t count = location_count(type);
  u_.locate(part.declarations.back()->at);

  // The outermost semantic and location count, and go up by one for each location that they cover.
  Varying varying{.storage = side.storage, .index = 0, .count = count};
  std::string_view written;
  for (const Declaration* each : part.declarations) {
    const std::uint32_t before = std::exchange(locations_taken_[each], locations_taken_[each] + count);
    if (written.empty() && !each->semantic.empty()) {
      written = each->semantic;
      const auto [name, index] = split_semantic(written);
      varying.semantic = lower_case(name);
      varying.index = index + before;
    }
    const Attribute* location = each->attribute("vk::location");
    if (location != nullptr && !varying.location) varying.location = attribute_number(u_, *location) + before;
    if (const Attribute* built_in = each->attribute("vk::builtin"))
      written = varying.semantic = attribute_text(*built_in);
  }
  const std::string& semantic = varying.semantic;
  Link link{.path = part.path,
            .is_arrayed = side.vertices != 0,
            .is_pixel_position = u_.stage == Stage::fragment && is_input && semantic == "sv_position"};
  const bool is_distance = semantic == "sv_clipdistance" || semantic == "sv_culldistance";
  if (is_distance && u_.stage != Stage::compute && !is_target && !(u_.stage == Stage::vertex && is_input)) {
    link.variable = distances(semantic == "sv_clipdistance" ? spv::BuiltInClipDistance : spv::BuiltInCullDistance, type,
                              side, varying.index);
    return link;
  }
  if (std::optional<Operand> variable = system_value(part, type, side, semantic)) {
    link.variable = std::move(*variable);
    return link;
  }

  // No pipeline shades coarsely, or combines its rate with a primitive's.
  if (semantic == "sv_shadingrate" && u_.stage == Stage::fragment && is_input) {
    link.variable = integer_constant(u_, Scalar::u32, 0);
    return link;
  }

  // Elsewhere a system value is passed on like any other.
  const bool is_known = is_distance || semantic == "sv_target" || semantic == "sv_shadingrate" ||
                        std::ranges::count(system_values, semantic, &SystemValue::semantic) != 0;
  const bool is_vulkans = part.declarations.back()->attribute("vk::builtin") != nullptr;
  if (!is_known && (is_vulkans || semantic == "sv_barycentrics" || semantic == "sv_innercoverage")) {
    needs_dxc(u_.at, written);
  }
  if (!is_known && semantic.starts_with("sv_")) fail(u_.at, "there is no system value {}", written);
  if (u_.stage == Stage::compute || is_vulkans) {
    fail(u_.at, "\"{}\" cannot be an {} of this stage{}", part.name, is_input ? "input" : "output",
         written.empty() ? "; give it a system value, or make it uniform" : fmt::format(", which has no {}", written));
  }
  link.variable = stage_variable(without_bools(type), side, part.name);
  const Id id = varying.variable = link.variable.base;
  const Scalar scalar = type.innermost().scalar;
  if (bits_of(scalar) == 16) u_.code.require(spv::CapabilityStorageInputOutput16);
  if (is_target && !varying.location && (semantic == "sv_target" || semantic == "color"))
    varying.location = varying.index;
  if (const Attribute* index = part.declarations.back()->attribute("vk::index")) {
    u_.code.decorate(id, spv::DecorationIndex, {attribute_number(u_, *index)});
  }
  const auto has = [&](std::string_view word) {
    return std::ranges::any_of(part.declarations, [&](const Declaration* each) { return each->has(word); });
  };
  if (u_.stage == Stage::fragment && is_input) {
    const bool is_flat = has("nointerpolation") || !is_float(scalar) || scalar == Scalar::f64;
    if (is_flat) u_.code.decorate(id, spv::DecorationFlat);
    if (!is_flat && has("noperspective")) u_.code.decorate(id, spv::DecorationNoPerspective);
    if (has("sample")) u_.code.require(spv::CapabilitySampleRateShading);
    if (has("sample") || has("centroid"))
      u_.code.decorate(id, has("sample") ? spv::DecorationSample : spv::DecorationCentroid);
  }
  varyings_.push_back(std::move(varying));
  return link;
}

void Signature::read(const Links& links, const Operand& target, Id vertex) {
  for (const Link& link : links) {
    Operand part = target;
    for (const std::uint32_t index : link.path) part = part_at(u_, part, index);
    Value value = load(u_, link.is_arrayed ? for_vertex(link.variable, vertex) : link.variable);
    // Vulkan gives the reciprocal of the w that Direct3D gives.
    if (link.is_pixel_position && value.type.leaf_count() == 4) {
      Values numbers = leaves_of(u_, value);
      numbers[3] = binary(u_, constant_of(u_, Scalar::f32, 1), "/", numbers[3]);
      value = composed(u_, value.type, numbers);
    }
    store(u_, part, cast(u_, value, part.type));
  }
}

void Signature::write(const Links& links, const Value& value, Id vertex) {
  for (const Link& link : links) {
    Value part = value;
    for (const std::uint32_t index : link.path) part = part_of(u_, part, index);
    store(u_, link.is_arrayed ? for_vertex(link.variable, vertex) : link.variable, cast(u_, part, link.variable.type));
  }
}

void Signature::finish(std::string_view entry) {
  define_distances();
  for (const spv::StorageClass storage : {spv::StorageClassInput, spv::StorageClassOutput}) {
    auto side = varyings_ | std::views::filter([&](const Varying& each) { return each.storage == storage; });
    // Locations that the author gave to the inputs are meant to be obeyed.
    const bool is_joined =
        storage == spv::StorageClassInput
            ? u_.stage == Stage::fragment &&
                  std::ranges::none_of(side, [](const Varying& each) { return each.location.has_value(); })
            : u_.stage == Stage::vertex;
    const bool has_semantics = std::ranges::none_of(side, [](const Varying& each) { return each.semantic.empty(); });
    std::set<std::uint32_t> taken;
    for (const Varying& each : side) {
      for (std::uint32_t i = 0; each.location && i < each.count; ++i) taken.insert(*each.location + i);
    }
    std::uint32_t next = 0;
    for (Varying& each : side) {
      if (!each.location) {
        while (taken.lower_bound(next) != taken.lower_bound(next + each.count)) ++next;
        each.location = std::exchange(next, next + each.count);
      }
      u_.code.decorate(each.variable, spv::DecorationLocation, {*each.location});
      for (std::uint32_t i = 0; is_joined && has_semantics && i < each.count; ++i) {
        u_.code.add_note(semantic_note(u_.stage, entry, *each.location + i, each.semantic, each.index + i));
      }
    }
  }
  if (counts_from_zero_) u_.code.add_note(entry_note(entry, counts_from_zero));
  const bool draws = u_.stage == Stage::vertex || u_.stage == Stage::fragment;
  if (draws && !u_.resources.has_fixed_numbers()) u_.code.add_note(entry_note(entry, binds_registers));
}

}  // namespace spry::frontend::hlsl
