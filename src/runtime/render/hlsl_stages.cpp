#include "runtime/render/hlsl_stages.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "frontend/hlsl/stage_notes.hpp"
#include "manifest/pack_layouts.hpp"
#include "manifest/reflect.hpp"
#include "runtime/render/stages.hpp"
#include "spirv/interfaces.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry {
namespace {

namespace hlsl = frontend::hlsl;
using spirv::Id;
using spirv::Instruction;

void replace_module(device::Shader& shader, spirv::Module module) {
  shader.module = std::make_shared<const spirv::Module>(std::move(module));
  shader.manifest = std::make_shared<const Manifest>(manifest::reflect(*shader.module));
}

/// The new location for each old one.
std::map<std::uint32_t, std::uint32_t> joined_locations(const device::Shader& vertex, const device::Shader& fragment) {
  const auto written = hlsl::noted_semantics(*vertex.module, Stage::vertex, vertex.entry().name);
  auto read = hlsl::noted_semantics(*fragment.module, Stage::fragment, fragment.entry().name);
  std::map<std::uint32_t, std::uint32_t> moves;
  if (written.empty() || read.empty()) return moves;
  std::uint32_t unwritten = written.rbegin()->first + 1;
  for (const StageVariable& input : inputs_of(fragment)) {
    const std::uint32_t first = *input.declared->location;
    const std::uint32_t count = input.columns.empty() ? 1 : input.columns.back().location - first + 1;
    const auto start = std::ranges::find_if(written, [&](const auto& output) { return output.second == read[first]; });
    std::uint32_t matched = 0;
    for (auto output = start; output != written.end() && matched < count && output->first == start->first + matched &&
                              output->second == read[first + matched];
         ++output) {
      ++matched;
    }
    if (matched < count && input.used) {
      bad_request("{} reads \"{}\" as {}, but {} writes no such semantic{}", fragment.module->name(), input.name,
                  read[first + matched], vertex.module->name(),
                  matched == 0 ? "" : " right after " + read[first + matched - 1]);
    }
    moves[first] = matched == count ? start->first : std::exchange(unwritten, unwritten + 2 * count);
  }
  return moves;
}

spirv::Module with_inputs_moved(const spirv::Module& module, const std::map<std::uint32_t, std::uint32_t>& moves) {
  spirv::Writer writer(module);
  for (const Instruction& each : module.instructions()) {
    const bool locates = each.opcode == spv::OpDecorate && each.operand(1) == spv::DecorationLocation;
    if (locates && module.definition(each.operand(0)).operand(0) == spv::StorageClassInput &&
        moves.contains(each.operand(2))) {
      writer.add(spv::OpDecorate, {each.operand(0), spv::DecorationLocation, moves.at(each.operand(2))});
    } else {
      writer.copy(each);
    }
  }
  return writer.finish();
}

using SetAndBinding = std::pair<std::uint32_t, std::uint32_t>;

/// Stages that are compiled apart know each other's resources only by name. Every source has a `$Global` of its own.
bool is_same_resource(const Binding& left, const Binding& right) {
  if (left.kind != right.kind || left.set != right.set || left.count != right.count) return false;
  const bool has_same_members =
      left.layout && right.layout && manifest::same_shape(*left.layout, *right.layout) &&
      std::ranges::equal(left.layout->members, right.layout->members, {}, &Member::name, &Member::name);
  const bool is_plain_block = left.kind == BindingKind::uniform_buffer && left.name == left.block_name;
  if (is_plain_block && has_same_members && left.binding == right.binding) return true;
  return left.name == right.name && (left.name != "$Global" || has_same_members);
}

/// The new number of each of the fragment stage's bindings that needs one.
std::map<SetAndBinding, std::uint32_t> joined_bindings(const device::Shader& vertex, const device::Shader& fragment) {
  std::set<SetAndBinding> in_use;
  std::map<std::uint32_t, std::uint32_t> first_free;
  for (const BindingUse& use : vertex.entry().bindings) {
    in_use.emplace(vertex.manifest->bindings[use.index].set, vertex.manifest->bindings[use.index].binding);
  }
  for (const device::Shader* stage : {&vertex, &fragment}) {
    for (const Binding& each : stage->manifest->bindings)
      first_free[each.set] = std::max(first_free[each.set], each.binding + 1);
  }
  std::map<SetAndBinding, std::uint32_t> moves;
  for (const Binding& own : fragment.manifest->bindings) {
    const auto& uses = vertex.entry().bindings;
    const auto shared = std::ranges::find_if(
        uses, [&](const BindingUse& use) { return is_same_resource(vertex.manifest->bindings[use.index], own); });
    if (shared != uses.end()) {
      moves[{own.set, own.binding}] = vertex.manifest->bindings[shared->index].binding;
    } else if (in_use.contains({own.set, own.binding})) {
      moves[{own.set, own.binding}] = first_free[own.set]++;
    }
  }
  return moves;
}

spirv::Module with_bindings_moved(const spirv::Module& module, const std::map<SetAndBinding, std::uint32_t>& moves) {
  spirv::Writer writer(module);
  for (const Instruction& each : module.instructions()) {
    const bool binds = each.opcode == spv::OpDecorate && each.operand(1) == spv::DecorationBinding;
    const auto move =
        binds ? moves.find({module.literal(each.operand(0), spv::DecorationDescriptorSet).value_or(0), each.operand(2)})
              : moves.end();
    if (move != moves.end()) {
      writer.add(spv::OpDecorate, {each.operand(0), spv::DecorationBinding, move->second});
    } else {
      writer.copy(each);
    }
  }
  return writer.finish();
}

/// The variable of what Vulkan adds to an index.
struct BaseVariable {
  spv::BuiltIn built_in;
  Id id = 0;
  bool is_new = false;
};

/// By the variable of the index.
std::map<Id, BaseVariable> bases_of(const spirv::Module& module, spirv::Writer& writer) {
  std::map<std::uint32_t, Id> built_ins;
  for (const Instruction& each : module.instructions()) {
    if (each.opcode == spv::OpDecorate && each.operand(1) == spv::DecorationBuiltIn)
      built_ins[each.operand(2)] = each.operand(0);
  }
  std::map<Id, BaseVariable> bases;
  for (const auto& [index, base] : {std::pair(spv::BuiltInVertexIndex, spv::BuiltInBaseVertex),
                                    std::pair(spv::BuiltInInstanceIndex, spv::BuiltInBaseInstance)}) {
    if (!built_ins.contains(index)) continue;
    const bool is_new = !built_ins.contains(base);
    bases[built_ins[index]] = {base, is_new ? writer.new_id() : built_ins[base], is_new};
  }
  return bases;
}

spirv::Module counting_from_zero(const spirv::Module& module) {
  spirv::Writer writer(module);
  const std::map<Id, BaseVariable> bases = bases_of(module, writer);
  const bool needs_capability = !bases.empty() && !module.declares(spv::CapabilityDrawParameters);
  if (needs_capability) writer.add(spv::OpCapability, {spv::CapabilityDrawParameters});
  bool needs_extension = needs_capability && module.version() < spirv::version_word(1, 3);
  for (const Instruction& each : module.instructions()) {
    if (each.opcode != spv::OpCapability && std::exchange(needs_extension, false)) {
      writer.add(spv::OpExtension, spirv::string_words("SPV_KHR_shader_draw_parameters"));
    }
    const bool names_it =
        each.opcode == spv::OpLoad || (each.opcode == spv::OpDecorate && each.operand(1) == spv::DecorationBuiltIn);
    const auto found = bases.find(names_it ? each.operand(0) : each.result);
    if (found != bases.end() && each.opcode == spv::OpLoad) {
      const Id index = writer.new_id();
      const Id base = writer.new_id();
      const Id base_pointer = module.definition(found->second.is_new ? found->first : found->second.id).type;
      writer.add(spv::OpLoad, {each.type, index, found->first});
      writer.add(spv::OpLoad, {module.definition(base_pointer).operand(1), base, found->second.id});
      writer.add(spv::OpISub, {each.type, each.result, index, base});
      continue;
    }
    writer.copy(each);
    if (found == bases.end() || !found->second.is_new) continue;
    if (names_it) {
      writer.add(spv::OpDecorate, {found->second.id, spv::DecorationBuiltIn, found->second.built_in});
    } else {
      writer.add(spv::OpVariable, {each.type, found->second.id, spv::StorageClassInput});
    }
  }
  return spirv::with_complete_interfaces(writer.finish(), module.version());
}

}  // namespace

void follow_direct3d(device::RenderDescription& description) {
  device::Shader& vertex = description.vertex;
  const auto says = [](const device::Shader& stage, std::string_view fact) {
    return hlsl::has_note(*stage.module, stage.entry().name, fact);
  };
  if (says(vertex, hlsl::counts_from_zero)) replace_module(vertex, counting_from_zero(*vertex.module));
  if (!description.fragment) return;
  device::Shader& fragment = *description.fragment;
  if (const auto moves = joined_locations(vertex, fragment); !moves.empty()) {
    replace_module(fragment, with_inputs_moved(*fragment.module, moves));
  }
  if (says(vertex, hlsl::binds_registers) && says(fragment, hlsl::binds_registers)) {
    replace_module(fragment, with_bindings_moved(*fragment.module, joined_bindings(vertex, fragment)));
  }
}

}  // namespace spry
