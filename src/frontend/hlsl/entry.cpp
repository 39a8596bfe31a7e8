#include "frontend/hlsl/entry.hpp"

#include <bit>

#include "frontend/hlsl/signature.hpp"
#include "frontend/hlsl/stage_notes.hpp"
#include "support/error.hpp"

namespace spry::frontend::hlsl {
namespace {

constexpr spv::StorageClass input_class = spv::StorageClassInput;
constexpr spv::StorageClass output_class = spv::StorageClassOutput;

class EntryWriter {
 public:
  EntryWriter(Unit& u, Function& entry) : u_(u), entry_(entry), declaration_(*entry.definition), signature_(u) {}

  void write(std::string_view name) {
    u_.has_quads = u_.stage == Stage::fragment;
    if (u_.stage == Stage::compute) {
      set_workgroup();
      note_wave_sizes(name);
    }
    if (u_.stage == Stage::tessellation_control) {
      write_hull();
    } else {
      call(entry_, {output_class});
    }
    u_.code.perform(spv::OpReturn, {});
    signature_.finish(name);
    u_.locate(declaration_.at);
    set_modes();
    u_.code.end_function();
  }

 private:
  struct Passed {
    Signature::Links links;
    Type type;
  };

  /// Gives the links of the result.
  Passed call(Function& function, const Signature::Side& outputs, Id vertex = 0) {
    const Declaration& declaration = *function.definition;
    Passed result{.type = function.result};
    if (result.type.kind != Type::Kind::none) {
      result.links = signature_.add(declaration, result.type, "@entryPointOutput", outputs);
    }
    std::vector<Operand> arguments;
    std::vector<Signature::Links> written;
    for (std::size_t i = 0; i < function.parameters.size(); ++i) {
      const Declaration& parameter = *declaration.members[i];
      const Type& type = function.parameters[i];
      arguments.push_back(argument_for(parameter, type));
      written.emplace_back();
      if (parameter.is_written() && !type.holds_objects()) {
        written.back() = signature_.add(parameter, type, std::string(parameter.name), outputs);
      }
    }
    u_.locate(declaration.at);
    const Value value = call_function(u_, function, arguments);
    u_.code.set_line(0, 0);
    signature_.write(result.links, value, vertex);
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (!written[i].empty()) signature_.write(written[i], load(u_, arguments[i]), vertex);
    }
    return result;
  }

  Operand argument_for(const Declaration& parameter, const Type& type) {
    u_.locate(parameter.at);
    if (type.is(Object::Kind::stream)) return stream(parameter, type);
    if (parameter.has("uniform") || type.holds_objects()) {
      return u_.resources.add({std::string(parameter.name), type, &parameter}, {parameter.slot, parameter.space});
    }
    const Operand argument = new_local(u_, type);
    if (!parameter.is_read()) return argument;
    const std::string_view spelt = parameter.type->path.empty() ? "" : parameter.type->path[0];
    const bool is_arrayed = type.is_array() && (u_.stage == Stage::geometry || spelt.ends_with("Patch"));
    if (!is_arrayed) {
      const bool is_patch = u_.stage == Stage::tessellation_evaluation;
      const Signature::Links links =
          signature_.add(parameter, type, std::string(parameter.name), {input_class, 0, is_patch});
      u_.code.set_line(0, 0);
      signature_.read(links, argument);
      return argument;
    }
    constexpr std::uint32_t most_vertices = 32;
    if (type.length == 0 || type.length > most_vertices) fail(u_.at, "a primitive has 1 to {} vertices", most_vertices);
    // A hull shader's two functions share the patch that comes in, and the second may read what the first wrote.
    const bool is_own = u_.stage == Stage::tessellation_control && spelt == "OutputPatch";
    if (u_.stage != Stage::tessellation_control) vertices_ = {};
    Passed& patch = is_own ? control_points_ : vertices_;
    if (patch.type.kind == Type::Kind::none && !is_own) {
      patch = {signature_.add(parameter, *type.element, std::string(parameter.name), {input_class, type.length}),
               *type.element};
    }
    if (patch.type != *type.element) fail(u_.at, "\"{}\" does not have the type of the patch", parameter.name);
    for (std::uint32_t i = 0; i < type.length; ++i) {
      signature_.read(patch.links, part_at(u_, argument, i), uint_constant(u_.code, i));
    }
    return argument;
  }

  Operand stream(const Declaration& parameter, const Type& type) {
    if (u_.stage != Stage::geometry) fail(u_.at, "only a geometry shader has a {}", type.object->name);
    if (u_.write_vertex) needs_dxc(u_.at, "a second stream");
    const std::string_view name = type.object->name;
    u_.code.set_mode(name == "PointStream"  ? spv::ExecutionModeOutputPoints
                     : name == "LineStream" ? spv::ExecutionModeOutputLineStrip
                                            : spv::ExecutionModeOutputTriangleStrip);
    u_.write_vertex = [this, type,
                       links = signature_.add(parameter, *type.element, std::string(parameter.name), {output_class})](
                          const Value& vertex) { signature_.write(links, convert(u_, vertex, *type.element)); };
    return Value{type, uint_constant(u_.code, 0)};
  }

  /// Every invocation makes a control point, and then the first makes the patch's constants.
  void write_hull() {
    const Value point = load(u_, built_in_input(u_, spv::BuiltInInvocationId, Scalar::u32));
    const std::uint32_t count = attribute_number(u_, required("outputcontrolpoints"));
    u_.code.set_mode(spv::ExecutionModeOutputVertices, {count});
    control_points_ = call(entry_, {output_class, std::max(count, 1U)}, point.id);
    const Attribute* attribute = declaration_.attribute("patchconstantfunc");
    if (attribute == nullptr) return;
    const std::string name = attribute_text(*attribute);
    Function* constants = nullptr;
    for (Function& each : u_.functions) {
      if (each.definition != nullptr && each.prototype->name == name && each.owner == nullptr) constants = &each;
    }
    if (constants == nullptr) fail(attribute->at, "there is no function \"{}\"", name);
    Builder& code = u_.code;
    code.perform(spv::OpControlBarrier, {uint_constant(code, spv::ScopeWorkgroup),
                                         uint_constant(code, spv::ScopeInvocation), uint_constant(code, 0)});
    emit_if(u_, binary(u_, point, "==", 0), [&] { call(*constants, {output_class, 0, true}); });
  }

  const Attribute& required(std::string_view name) {
    const Attribute* attribute = declaration_.attribute(name);
    if (attribute == nullptr)
      fail(declaration_.at, "the entry \"{}\" needs the attribute [{}]", declaration_.name, name);
    return *attribute;
  }

  void set_mode_from(std::string_view name, const std::map<std::string, spv::ExecutionMode>& modes) {
    const Attribute* attribute = declaration_.attribute(name);
    if (attribute == nullptr) return;
    const auto found = modes.find(lower_case(attribute_text(*attribute)));
    if (found == modes.end()) fail(attribute->at, "Vulkan has no {} \"{}\"", name, attribute_text(*attribute));
    if (found->second != spv::ExecutionModeMax) u_.code.set_mode(found->second);
  }

  void set_modes() {
    using enum spv::ExecutionMode;
    Builder& code = u_.code;
    if (u_.stage == Stage::compute) {
      if (u_.uses_derivatives || (u_.uses_quads && quads_skip_lanes_)) set_derivative_groups();
    } else if (u_.stage == Stage::fragment) {
      code.set_mode(ExecutionModeOriginUpperLeft);
      const bool after_depth = declaration_.attribute("vk::post_depth_coverage") != nullptr;
      if (after_depth || declaration_.attribute("earlydepthstencil") != nullptr ||
          declaration_.attribute("vk::early_fragment_tests") != nullptr) {
        code.set_mode(ExecutionModeEarlyFragmentTests);
      }
      if (!after_depth) return;
      code.require("SPV_KHR_post_depth_coverage");
      code.require(spv::CapabilitySampleMaskPostDepthCoverage);
      code.set_mode(ExecutionModePostDepthCoverage);
    } else if (u_.stage == Stage::geometry) {
      set_geometry();
    } else if (u_.stage != Stage::vertex) {
      code.require(spv::CapabilityTessellation);
      set_mode_from(
          "domain",
          {{"tri", ExecutionModeTriangles}, {"quad", ExecutionModeQuads}, {"isoline", ExecutionModeIsolines}});
      set_mode_from("partitioning", {{"integer", ExecutionModeSpacingEqual},
                                     {"fractional_even", ExecutionModeSpacingFractionalEven},
                                     {"fractional_odd", ExecutionModeSpacingFractionalOdd}});
      set_mode_from("outputtopology", {{"point", ExecutionModePointMode},
                                       {"line", ExecutionModeMax},
                                       {"triangle_cw", ExecutionModeVertexOrderCw},
                                       {"triangle_ccw", ExecutionModeVertexOrderCcw}});
    }
  }

  void set_geometry() {
    constexpr std::pair<std::string_view, spv::ExecutionMode> primitives[] = {
        {"point", spv::ExecutionModeInputPoints},
        {"line", spv::ExecutionModeInputLines},
        {"lineadj", spv::ExecutionModeInputLinesAdjacency},
        {"triangle", spv::ExecutionModeTriangles},
        {"triangleadj", spv::ExecutionModeInputTrianglesAdjacency}};
    const auto* primitive = std::ranges::find_if(primitives, [&](const auto& each) {
      return std::ranges::any_of(declaration_.members,
                                 [&](const Declaration* parameter) { return parameter->has(each.first); });
    });
    if (primitive == std::end(primitives) || !u_.write_vertex) {
      fail(declaration_.at, "a geometry shader takes a primitive, such as `triangle T corners[3]`, and a stream");
    }
    const Attribute* instances = declaration_.attribute("instance");
    u_.code.require(spv::CapabilityGeometry);
    u_.code.set_mode(primitive->second);
    u_.code.set_mode(spv::ExecutionModeOutputVertices, {attribute_number(u_, required("maxvertexcount"))});
    u_.code.set_mode(spv::ExecutionModeInvocations, {instances != nullptr ? attribute_number(u_, *instances) : 1});
  }

  void set_workgroup() {
    Builder& code = u_.code;
    std::vector<std::uint32_t> size(3, 1);
    Words ids(3, uint_constant(code, 1));
    const Attribute* threads = declaration_.attribute("numthreads");
    if (threads != nullptr && threads->arguments.size() > 3) fail(threads->at, "numthreads takes three numbers");
    for (std::size_t i = 0; threads != nullptr && i < threads->arguments.size(); ++i) {
      ids[i] = convert(u_, value_of(u_, *threads->arguments[i]), Scalar::u32).id;
      if (!is_specialised(code, ids[i].value)) size[i] = attribute_number(u_, *threads, i);
      if (size[i] == 0) fail(threads->at, "numthreads cannot be 0");
    }
    code.set_mode(spv::ExecutionModeLocalSize, size);
    if (std::ranges::any_of(ids, [&](const Word& id) { return is_specialised(code, id.value); })) {
      const Id all = code.declare(spv::OpSpecConstantComposite, type_id(u_, vector_of(Scalar::u32, 3)), ids);
      code.decorate(all, spv::DecorationBuiltIn, {spv::BuiltInWorkgroupSize});
      code.use(all);
    }
    is_one_row_ = size[1] == 1 && size[2] == 1;
    u_.has_quads = is_one_row_ ? size[0] % 4 == 0 : size[0] % 2 == 0 && size[1] % 2 == 0;
    quads_skip_lanes_ = u_.has_quads && !is_one_row_ && size[0] > 2;
  }

  /// `[WaveSize(size)]` or `[WaveSize(least, most, preferred)]`.
  void note_wave_sizes(std::string_view entry) {
    const Attribute* attribute = declaration_.attribute("wavesize");
    if (attribute == nullptr) return;
    const std::size_t count = attribute->arguments.size();
    const WaveSizes sizes{attribute_number(u_, *attribute), attribute_number(u_, *attribute, count > 1 ? 1 : 0),
                          count > 2 ? attribute_number(u_, *attribute, 2) : 0};
    const auto is_size = [](std::uint32_t size) { return std::has_single_bit(size) && size >= 4 && size <= 128; };
    const bool is_within = is_size(sizes.preferred) && sizes.allows(sizes.preferred);
    if (count > 3 || !is_size(sizes.least) || !is_size(sizes.most) || sizes.least > sizes.most ||
        (count == 3 && !is_within)) {
      fail(attribute->at, "WaveSize takes powers of two from 4 to 128: one, or the least, the most and one between");
    }
    u_.code.add_note(wave_note(entry, sizes));
  }

  void set_derivative_groups() {
    Builder& code = u_.code;
    code.require("SPV_NV_compute_shader_derivatives");
    code.require(is_one_row_ ? spv::CapabilityComputeDerivativeGroupLinearNV
                             : spv::CapabilityComputeDerivativeGroupQuadsNV);
    code.set_mode(is_one_row_ ? spv::ExecutionModeDerivativeGroupLinearNV : spv::ExecutionModeDerivativeGroupQuadsNV);
  }

  Unit& u_;
  Function& entry_;
  const Declaration& declaration_;
  Signature signature_;
  Passed vertices_;
  Passed control_points_;
  bool is_one_row_ = false;        // Of the workgroup.
  bool quads_skip_lanes_ = false;  // A quad is a square of the group, which is not four invocations in a row.
};

spv::ExecutionModel model_of(Stage stage) {
  switch (stage) {
    case Stage::vertex: return spv::ExecutionModelVertex;
    case Stage::tessellation_control: return spv::ExecutionModelTessellationControl;
    case Stage::tessellation_evaluation: return spv::ExecutionModelTessellationEvaluation;
    case Stage::geometry: return spv::ExecutionModelGeometry;
    case Stage::fragment: return spv::ExecutionModelFragment;
    default: return spv::ExecutionModelGLCompute;
  }
}

}  // namespace

std::vector<std::uint32_t> compile_entry(Unit& u, const SyntaxTree& tree, const std::string& entry) {
  const std::string file = u.at.file->name;
  const Id id = u.code.new_id();
  u.code.name(id, entry);
  u.code.begin_function(id, u.code.declare(spv::OpTypeVoid, 0, {}), {});
  for (const Declaration* declaration : tree.top) declare(u, *declaration);
  compile_postponed(u);
  const auto function = std::ranges::find_if(u.functions, [&](const Function& each) {
    return each.definition != nullptr && each.prototype->name == entry && each.scope->structure == nullptr;
  });
  if (function == u.functions.end()) bad_request("{} has no function \"{}\"; name its entry with --entry", file, entry);
  const InScope around(u, *function->scope);
  EntryWriter(u, *function).write(entry);
  define_discard(u);
  u.resources.finish();
  return u.code.finish(u.version, model_of(u.stage), id, entry);
}

}  // namespace spry::frontend::hlsl
