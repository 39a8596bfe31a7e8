#include "device/webgpu/wgsl/interface.hpp"

#include <algorithm>

#include "spirv/interfaces.hpp"
#include "spirv/names.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

constexpr std::size_t most_leaves = 1024;

struct SameInWgsl {
  spv::BuiltIn kind;
  const char* name;
  const char* type = "u32";
};

constexpr SameInWgsl same_in_wgsl[] = {
    {spv::BuiltInGlobalInvocationId, "global_invocation_id", "vec3<u32>"},
    {spv::BuiltInLocalInvocationId, "local_invocation_id", "vec3<u32>"},
    {spv::BuiltInLocalInvocationIndex, "local_invocation_index"},
    {spv::BuiltInWorkgroupId, "workgroup_id", "vec3<u32>"},
    {spv::BuiltInNumWorkgroups, "num_workgroups", "vec3<u32>"},
    {spv::BuiltInSubgroupSize, "subgroup_size"},
    {spv::BuiltInSubgroupLocalInvocationId, "subgroup_invocation_id"},
    {spv::BuiltInSubgroupId, "subgroup_id"},
    {spv::BuiltInNumSubgroups, "num_subgroups"},
    {spv::BuiltInInstanceIndex, "instance_index"},
    {spv::BuiltInFragCoord, "position", "vec4<f32>"},
    {spv::BuiltInFrontFacing, "front_facing", "bool"},
    {spv::BuiltInSampleId, "sample_index"},
    {spv::BuiltInSampleMask, "sample_mask"},
    {spv::BuiltInPrimitiveId, "primitive_index"},
};

std::string usual_value(Translator& translator, spv::BuiltIn kind) {
  const auto* same = std::ranges::find(same_in_wgsl, kind, &SameInWgsl::kind);
  if (same != std::end(same_in_wgsl)) return translator.built_in(same->name, same->type);
  const auto below = [&](spv::BuiltIn end, std::string_view more = "") {
    return lanes_below(translator, usual_value(translator, end).append(more));
  };
  constexpr spv::BuiltIn lane = spv::BuiltInSubgroupLocalInvocationId;
  switch (kind) {
    case spv::BuiltInSubgroupLtMask: return below(lane);
    case spv::BuiltInSubgroupLeMask: return below(lane, " + 1u");
    case spv::BuiltInSubgroupEqMask: return below(lane, " + 1u") + " ^ " + below(lane);
    case spv::BuiltInSubgroupGeMask: return below(spv::BuiltInSubgroupSize) + " ^ " + below(lane);
    case spv::BuiltInSubgroupGtMask: return below(spv::BuiltInSubgroupSize) + " ^ " + below(lane, " + 1u");

    case spv::BuiltInBaseVertex: return translator.fact({Fact::Kind::base_vertex});
    case spv::BuiltInBaseInstance: return translator.fact({Fact::Kind::base_instance});
    case spv::BuiltInDrawIndex:
    case spv::BuiltInDeviceIndex: return "0u";
    default: translator.refuse("the built-in " + spirv::name_of(kind));
  }
}

/// Takes a variable apart into built-ins and numbers.
class Walk {
 public:
  Walk(Translator& translator, Interface& found) : translator_(translator), found_(found) {}

  using Decorations = std::function<spirv::Module::Literals(spv::Decoration)>;

  /// `leaf` has what the variable and the structs around this one say.
  void decorated(Id type, Leaf leaf, const Decorations& decoration) {
    if (const auto kind = decoration(spv::DecorationBuiltIn)) {
      found_.built_ins.push_back({static_cast<spv::BuiltIn>(kind->front()), leaf.path, type,
                                  decoration(spv::DecorationInvariant).has_value()});
      return;
    }
    if (const auto index = decoration(spv::DecorationIndex); index && index->front() != 0) return;
    if (const auto location = decoration(spv::DecorationLocation)) location_ = location->front();
    if (const auto component = decoration(spv::DecorationComponent)) leaf.component = component->front();
    if (decoration(spv::DecorationNoPerspective)) leaf.interpolation = "linear";
    if (decoration(spv::DecorationCentroid)) leaf.interpolation += ", centroid";
    if (decoration(spv::DecorationSample)) leaf.interpolation += ", sample";
    if (decoration(spv::DecorationFlat) || leaf.interpolation.starts_with("flat")) leaf.interpolation = "flat";
    plain(type, leaf);
  }

 private:
  void plain(Id type, const Leaf& whole) {
    const bool is_struct = translator_.is(type, spv::OpTypeStruct);
    const bool nests = is_struct || translator_.is(type, spv::OpTypeArray) || translator_.is(type, spv::OpTypeMatrix);
    std::uint32_t word = whole.component;
    for (std::uint32_t i = 0; i < translator_.length(type); ++i) {
      Leaf leaf = whole;
      leaf.path += translator_.part(type, i);
      if (is_struct) {
        decorated(translator_.part_type(type, i), leaf,
                  [&](spv::Decoration kind) { return translator_.module.member_decoration(type, i, kind); });
      } else if (nests) {
        plain(translator_.part_type(type, i), leaf);
      } else {
        add_number(std::move(leaf), translator_.number(type), word);
      }
    }
    if (!nests) location_ += (word + 3) / 4;
  }

  void add_number(Leaf leaf, const NumberType& type, std::uint32_t& word) {
    if (found_.leaves.size() == most_leaves)
      translator_.refuse(fmt::format("more than {} inputs or outputs", most_leaves));
    const std::uint32_t words = type.bits == 64 ? 2 : 1;
    leaf.type = type;
    leaf.location = location_ + word / 4;
    leaf.component = word % 4;
    leaf.attribute = location_;
    leaf.channel = word / words % 4;
    if (type.kind != NumberType::Kind::floating || words == 2) leaf.interpolation = "flat";
    word += words;
    found_.leaves.push_back(std::move(leaf));
  }

  Translator& translator_;
  Interface& found_;
  std::uint32_t location_ = 0;
};

/// An initialiser can only ask for zeros. WebGPU promises them anyway, but this library does not give them.
void zero_shared_memory(Translator& compute, std::uint32_t invocations) {
  const std::span<const Id> listed = spirv::interface_of(compute.entry_point);
  bool any = false;
  for (const Instruction& variable : compute.module.instructions()) {
    if (variable.opcode != spv::OpVariable || variable.operand(0) != spv::StorageClassWorkgroup ||
        variable.operands.size() == 1)
      continue;
    if (!compute.pointers.contains(variable.result) && std::ranges::count(listed, variable.result) == 0) continue;
    const std::size_t object = compute.pointer(variable.result).first;
    compute.code.open("for (var word = {}; {}u > word; word += {}u)",
                      usual_value(compute, spv::BuiltInLocalInvocationIndex), (compute.objects[object].bytes + 3) / 4,
                      invocations);
    compute.code.line(fmt::runtime(compute.atomic.contains(object) ? "atomicStore(&{}[word], 0u);" : "{}[word] = 0u;"),
                      compute.array_of(object));
    compute.code.close();
    any = true;
  }
  if (any) compute.code.line("workgroupBarrier();");
}

}  // namespace

Interface::Interface(Translator& translator, spv::StorageClass storage) {
  for (const Id id : spirv::interface_of(translator.entry_point)) {
    // An input that nothing reads needs no value.
    if (translator.module.definition(id).operand(0) != storage) continue;
    const bool per_sample =
        translator.module.decoration(id, spv::DecorationSample) ||
        translator.module.literal(id, spv::DecorationBuiltIn) == std::uint32_t{spv::BuiltInSampleId};
    if (storage == spv::StorageClassInput && !translator.pointers.contains(id) && !per_sample) continue;
    const Pointer& variable = translator.pointer(id);
    Walk(translator, *this)
        .decorated(variable.type, {.path = variable.path, .interpolation = "perspective"},
                   [&](spv::Decoration kind) { return translator.module.decoration(id, kind); });
  }
}

const BuiltInVariable* Interface::find(spv::BuiltIn kind) const {
  const auto found = std::ranges::find(built_ins, kind, &BuiltInVariable::kind);
  return found == built_ins.end() ? nullptr : &*found;
}

void EntryFunction::call(const Interface& inputs, const std::function<std::string(const BuiltInVariable&)>& special) {
  for (const BuiltInVariable& input : inputs.built_ins) {
    std::string value = special(input);
    if (value.empty()) value = usual_value(translator_, input.kind);
    if (input.kind == spv::BuiltInSampleMask) {
      translator_.code.line("{}{} = {};", input.path, translator_.part(input.type, 0), value);
    } else {
      const bool is_array = translator_.is(input.type, spv::OpTypeArray);
      translator_.code.line("{} = {}({});", input.path, is_array ? "" : translator_.type_name(input.type), value);
    }
  }
  for (const auto& [variable, initialiser] : translator_.initialisers) {
    if (initialiser != 0)
      translator_.code.line("{} = {};", translator_.pointer(variable).path, translator_.literal(initialiser));
  }
  translator_.code.line("f0();");
}

std::string EntryFunction::finish(const std::string& attributes) {
  std::string copies;
  for (const auto& [name, type] : translator_.built_ins) {
    parameters_.push_back(fmt::format("@builtin({0}) given_{0}: {1}", name, type));
    copies += fmt::format("  own_{0} = given_{0};\n", name);
  }
  const bool returns = !results_.empty();
  return translator_.finish(fmt::format(
      "{}{} fn main({}){} {{\n{}{}{}}}\n",
      returns ? fmt::format("struct Result {{\n  {}\n}}\n", fmt::join(results_, ",\n  ")) : "", attributes,
      fmt::join(parameters_, ", "), returns ? " -> Result" : "", copies + (returns ? "  var result: Result;\n" : ""),
      translator_.code.text(), returns ? "  return result;\n" : ""));
}

bool has_mode(const Translator& translator, spv::ExecutionMode mode) {
  return std::ranges::any_of(translator.module.instructions(), [&](const Instruction& each) {
    return each.opcode == spv::OpExecutionMode && each.operand(0) == translator.entry_point.operand(1) &&
           each.operand(1) == mode;
  });
}

std::string compute_module(Translator& compute) {
  const Interface inputs(compute, spv::StorageClassInput);
  const auto [x, y, z] = compute.shader.entry().workgroup_size.value_or(std::array<std::uint32_t, 3>{1, 1, 1});
  std::string size = fmt::format("vec3<u32>({}u, {}u, {}u)", x, y, z);
  // The library numbers subgroups only in a group of one dimension.
  const bool in_a_row = y * z > 1 && (compute.module.declares(spv::CapabilityGroupNonUniform) ||
                                      compute.module.declares(spv::CapabilitySubgroupBallotKHR) ||
                                      compute.built_ins.contains("subgroup_invocation_id") ||
                                      inputs.find(spv::BuiltInSubgroupLocalInvocationId) != nullptr ||
                                      inputs.find(spv::BuiltInSubgroupId) != nullptr);
  const auto local_id = [&] {
    return fmt::format("({} / vec3<u32>(1u, {}u, {}u) % {})", usual_value(compute, spv::BuiltInLocalInvocationIndex), x,
                       x * y, size);
  };
  zero_shared_memory(compute, x * y * z);
  EntryFunction entry(compute);
  entry.call(inputs, [&](const BuiltInVariable& input) -> std::string {
    if (input.kind == spv::BuiltInWorkgroupSize) return size;
    if (in_a_row && input.kind == spv::BuiltInLocalInvocationId) return local_id();
    if (!in_a_row || input.kind != spv::BuiltInGlobalInvocationId) return "";
    return fmt::format("{} * {} + {}", usual_value(compute, spv::BuiltInWorkgroupId), size, local_id());
  });
  return entry.finish(in_a_row ? fmt::format("@compute @workgroup_size({})", x * y * z)
                               : fmt::format("@compute @workgroup_size({}, {}, {})", x, y, z));
}

}  // namespace spry::device::webgpu::wgsl
