#include "manifest/reflect.hpp"

#include <algorithm>
#include <unordered_set>

#include "manifest/authored.hpp"
#include "manifest/constants.hpp"
#include "manifest/kernel_arguments.hpp"
#include "manifest/kernel_variables.hpp"
#include "manifest/layouts.hpp"
#include "manifest/names.hpp"
#include "manifest/stage_variables.hpp"
#include "manifest/usage.hpp"
#include "spirv/binary.hpp"
#include "spirv/constants.hpp"
#include "spirv/enumerant.hpp"
#include "spirv/freeze.hpp"
#include "spirv/interfaces.hpp"
#include "spirv/names.hpp"
#include "spirv/pointers.hpp"
#include "spirv/queries.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::manifest {
namespace {

using spirv::Id;
using spirv::Instruction;
using GroupSize = std::array<std::uint32_t, 3>;

constexpr std::pair<spv::ExecutionModel, Stage> stages[] = {
    {spv::ExecutionModelVertex, Stage::vertex},
    {spv::ExecutionModelTessellationControl, Stage::tessellation_control},
    {spv::ExecutionModelTessellationEvaluation, Stage::tessellation_evaluation},
    {spv::ExecutionModelGeometry, Stage::geometry},
    {spv::ExecutionModelFragment, Stage::fragment},
    {spv::ExecutionModelGLCompute, Stage::compute},
    {spv::ExecutionModelKernel, Stage::kernel},
    {spv::ExecutionModelTaskNV, Stage::task},
    {spv::ExecutionModelTaskEXT, Stage::task},
    {spv::ExecutionModelMeshNV, Stage::mesh},
    {spv::ExecutionModelMeshEXT, Stage::mesh},
    {spv::ExecutionModelRayGenerationKHR, Stage::ray_generation},
    {spv::ExecutionModelIntersectionKHR, Stage::intersection},
    {spv::ExecutionModelAnyHitKHR, Stage::any_hit},
    {spv::ExecutionModelClosestHitKHR, Stage::closest_hit},
    {spv::ExecutionModelMissKHR, Stage::miss},
    {spv::ExecutionModelCallableKHR, Stage::callable},
};

Stage stage_of(std::uint32_t model) {
  for (const auto& [known, stage] : stages) {
    if (static_cast<std::uint32_t>(known) == model) return stage;
  }
  return Stage::other;
}

bool is_array(const Instruction& type) {
  return type.opcode == spv::OpTypeArray || type.opcode == spv::OpTypeRuntimeArray;
}

class Reflector {
 public:
  /// Takes a frozen module.
  explicit Reflector(const spirv::Module& module) : module_(module), layouts_(module), usage_(module), reach_(module) {
    if (is_kernel_) arguments_.emplace(module, layouts_, source_types_.emplace(module, layouts_));
  }

  Manifest run() {
    manifest_.version = spirv::version_name(module_.version());
    manifest_.generator = spirv::generator_name(module_.words()[2]);
    for (const Instruction& instruction : module_.instructions()) note(instruction);
    order_bindings();
    for (const Instruction* entry_point : entry_points_) manifest_.entries.push_back(describe_entry(*entry_point));
    manifest_.pointees = layouts_.pointees();
    return std::move(manifest_);
  }

 private:
  void note(const Instruction& instruction) {
    if (instruction.opcode == spirv::recent::op_constant_composite_replicate) return note_built_in_size(instruction);
    // One without a type is a heap of descriptors, which is no binding.
    if (instruction.opcode == spirv::recent::op_untyped_variable && !is_kernel_ && instruction.result != 0 &&
        spirv::data_type_of(module_, instruction.result) != 0)
      return note_variable(instruction);
    switch (instruction.opcode) {
      case spv::OpCapability:
        if (capabilities_.insert(instruction.operand(0)).second) {
          manifest_.capabilities.push_back(spirv::name_of(spirv::enumerant<spv::Capability>(instruction.operand(0))));
        }
        break;
      case spv::OpExtension: manifest_.extensions.emplace_back(instruction.string(0)); break;
      case spv::OpExtInstImport: manifest_.instruction_sets.emplace_back(instruction.string(0)); break;
      case spv::OpName: require_short(instruction.string(1)); break;
      case spv::OpMemberName: require_short(instruction.string(2)); break;
      case spv::OpEntryPoint: entry_points_.push_back(&instruction); break;
      case spv::OpExecutionMode:
        if (instruction.operand(1) == spv::ExecutionModeLocalSize) {
          local_sizes_[instruction.operand(0)] = {instruction.operand(2), instruction.operand(3),
                                                  instruction.operand(4)};
        }
        break;
      case spv::OpConstantComposite: note_built_in_size(instruction); break;
      case spv::OpVariable: note_variable(instruction); break;
      default: break;
    }
  }

  /// A block's name is copied for each member of it. A kernel has no blocks, and its mangled names can be long.
  void require_short(std::string_view name) const {
    constexpr std::size_t longest_name = 16384;
    constexpr std::size_t shown = 40;
    if (is_kernel_ || name.size() <= longest_name) return;
    bad_request("{}: the name \"{}...\" is longer than the limit of {} bytes", module_.name(), name.substr(0, shown),
                longest_name);
  }

  void note_built_in_size(const Instruction& constant) {
    if (module_.literal(constant.result, spv::DecorationBuiltIn) != spv::BuiltInWorkgroupSize) return;
    GroupSize size{};
    for (std::size_t i = 0; i < size.size(); ++i) {
      const Id part = constant.operand(constant.opcode == spv::OpConstantComposite ? i : 0);
      size[i] = static_cast<std::uint32_t>(spirv::integer_constant(module_, part).value_or(0));
    }
    built_in_size_ = size;
  }

  void note_variable(const Instruction& variable) {
    const std::uint32_t storage = variable.operand(0);
    if (storage == spv::StorageClassFunction) return;
    const bool numbered = module_.decoration(variable.result, spv::DecorationBinding).has_value();
    const bool constant = storage == spv::StorageClassUniformConstant;
    if (!numbered && (storage == spv::StorageClassCrossWorkgroup || (constant && is_kernel_))) {
      if (is_host_visible(module_, variable)) note_symbol(variable);
    } else if (numbered || constant || storage == spv::StorageClassUniform ||
               storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassPushConstant) {
      count_copied(resources_.emplace_back(variable.result, describe_binding(variable)).second.block_name);
    }
  }

  void note_symbol(const Instruction& variable) {
    Symbol symbol{std::string(symbol_name(module_, variable.result)),
                  layouts_.of(module_.definition(variable.type).operand(1), Packing::natural),
                  variable_size(module_, layouts_, variable)};
    // Clang's string literals are `.str` and so on.
    if (symbol.name.empty() || symbol.name.starts_with('.')) return;
    const auto typed = source_types_ ? source_types_->variable(symbol.name) : std::nullopt;
    if (typed && typed->size == symbol.size) symbol.layout = typed->layout;
    manifest_.symbols.push_back(std::move(symbol));
  }

  Binding describe_binding(const Instruction& variable) {
    const std::uint32_t storage = variable.operand(0);
    Binding binding{.name = std::string(module_.name_of(variable.result)),
                    .set = module_.literal(variable.result, spv::DecorationDescriptorSet).value_or(0),
                    .binding = module_.literal(variable.result, spv::DecorationBinding).value_or(0)};
    const Id data_type = spirv::data_type_of(module_, variable.result);
    if (data_type == 0) {
      bad_program("{}: the type of the variable %{} is not a pointer", module_.name(), variable.result);
    }
    const Instruction* type = &module_.definition(data_type);
    for (; is_array(*type) && storage != spv::StorageClassPushConstant; type = &module_.definition(type->operand(0))) {
      binding.count = binding.count.value_or(1) * static_cast<std::uint32_t>(layouts_.array_length(*type));
    }
    if (type->opcode == spv::OpTypeImage || type->opcode == spv::OpTypeSampledImage) {
      describe_image(*type, binding);
    } else if (type->opcode == spv::OpTypeSampler) {
      binding.kind = BindingKind::sampler;
    } else if (type->opcode == spv::OpTypeAccelerationStructureKHR) {
      binding.kind = BindingKind::acceleration_structure;
    } else {
      describe_block(*type, storage, binding);
    }
    binding.access = declared_access(variable.result, *type, binding.kind);
    return binding;
  }

  void describe_block(const Instruction& type, std::uint32_t storage, Binding& binding) {
    const bool old_storage_block = module_.decoration(type.result, spv::DecorationBufferBlock).has_value();
    if (storage == spv::StorageClassUniform) binding.kind = BindingKind::uniform_buffer;
    if (storage == spv::StorageClassStorageBuffer || old_storage_block) binding.kind = BindingKind::storage_buffer;
    if (storage == spv::StorageClassPushConstant) binding.kind = BindingKind::push_constant;
    binding.layout = layouts_.of(type.result, Packing::declared);
    if (type.opcode == spv::OpTypeStruct) binding.block_name = authored_type_name(module_.name_of(type.result));
    if (binding.name.empty()) binding.name = binding.block_name;
  }

  void describe_image(const Instruction& type, Binding& binding) const {
    constexpr std::uint32_t without_sampler = 2;
    const bool combined = type.opcode == spv::OpTypeSampledImage;
    const Instruction& image = combined ? module_.definition(type.operand(0)) : type;
    binding.image = layouts_.image_type(image);
    const bool storage = image.operand(5) == without_sampler;
    if (binding.image->dimension == ImageDimension::subpass) {
      binding.kind = BindingKind::input_attachment;
    } else if (binding.image->dimension == ImageDimension::buffer) {
      binding.kind = storage ? BindingKind::storage_texel_buffer : BindingKind::uniform_texel_buffer;
    } else if (combined) {
      binding.kind = BindingKind::combined_image_sampler;
    } else {
      binding.kind = storage ? BindingKind::storage_image : BindingKind::sampled_image;
    }
  }

  [[nodiscard]] Access declared_access(Id variable, const Instruction& type, BindingKind kind) const {
    const auto is = [&](spv::Decoration decoration) {
      if (module_.decoration(variable, decoration)) return true;
      if (type.opcode != spv::OpTypeStruct || type.operands.empty()) return false;
      for (std::uint32_t i = 0; i < type.operands.size(); ++i) {
        if (!module_.member_decoration(type.result, i, decoration)) return false;
      }
      return true;
    };
    const bool storage = kind == BindingKind::storage_buffer || kind == BindingKind::storage_image ||
                         kind == BindingKind::storage_texel_buffer;
    if (!storage) return Access::read;
    return (is(spv::DecorationNonReadable) ? Access::none : Access::read) |
           (is(spv::DecorationNonWritable) ? Access::none : Access::write);
  }

  void order_bindings() {
    std::ranges::sort(resources_, {}, [](const auto& each) {
      return std::tuple(each.second.kind == BindingKind::push_constant, each.second.set, each.second.binding,
                        each.first);
    });
    for (auto& [variable, binding] : resources_) {
      if (binding.layout && !binding.name.empty()) {
        manifest_.symbols.push_back({binding.name, binding.layout, binding.layout->size});
      }
      const bool is_push = binding.kind == BindingKind::push_constant;
      std::vector<Binding>& list = is_push ? manifest_.push_constants : manifest_.bindings;
      (is_push ? push_indices_ : binding_indices_)[variable] = list.size();
      list.push_back(std::move(binding));
    }
  }

  Entry describe_entry(const Instruction& entry_point) {
    const Id function = entry_point.operand(1);
    Entry entry{.name = std::string(entry_point.string(2)), .stage = stage_of(entry_point.operand(0))};
    if (const auto size = local_sizes_.find(function); size != local_sizes_.end()) entry.workgroup_size = size->second;
    const bool has_groups = entry.stage == Stage::compute || entry.stage == Stage::task || entry.stage == Stage::mesh;
    if (has_groups && built_in_size_) entry.workgroup_size = built_in_size_;

    std::unordered_set<Id> listed;
    for (const Id id : spirv::interface_of(entry_point)) {
      const Instruction* variable = module_.find(id);
      if (variable == nullptr || !spirv::is_stage_variable(*variable) || !listed.insert(id).second) continue;
      auto& list = variable->operand(0) == spv::StorageClassInput ? entry.inputs : entry.outputs;
      for (InterfaceVariable& each : describe_stage_variable(module_, layouts_, *variable)) {
        count_listed();
        count_copied(each.name);
        list.push_back(std::move(each));
      }
    }
    if (entry.stage == Stage::kernel && arguments_) add_arguments(function, entry);
    for (const auto& [variable, access] : usage_.from(function)) {
      count_listed();
      if (const auto found = binding_indices_.find(variable); found != binding_indices_.end()) {
        entry.bindings.push_back({found->second, access});
      } else if (const auto push = push_indices_.find(variable); push != push_indices_.end()) {
        entry.push_constant = {push->second, access};
      }
    }
    std::ranges::sort(entry.bindings, {}, &BindingUse::index);
    return entry;
  }

  void add_arguments(Id function, Entry& entry) {
    for (Binding& binding : arguments_->describe(function, entry.name)) {
      count_listed();
      count_copied(binding.name);
      entry.bindings.push_back({manifest_.bindings.size(), binding.access});
      manifest_.bindings.push_back(std::move(binding));
    }
    for (const Instruction* variable : reach_.variables_from(function)) {
      count_listed();
      if (variable->operand(0) != spv::StorageClassWorkgroup || spirv::is_imported(module_, variable->result)) continue;
      entry.shared_bytes += variable_size(module_, layouts_, *variable);
    }
  }

  /// Thousands of entries that each reach thousands of variables take few words to declare.
  void count_listed() {
    constexpr std::size_t most_listed = 1 << 20;
    if (++listed_count_ <= most_listed) return;
    bad_request("{}: its entries together reach more variables than the limit of {}", module_.name(), most_listed);
  }

  void count_copied(std::string_view name) { require_few_name_bytes(copied_bytes_ += name.size(), module_.name()); }

  const spirv::Module& module_;
  bool is_kernel_ = module_.declares(spv::CapabilityKernel);
  Layouts layouts_;
  Usage usage_;
  Reach reach_;
  std::optional<SourceTypes> source_types_;
  std::optional<KernelArguments> arguments_;
  Manifest manifest_;
  std::unordered_set<std::uint32_t> capabilities_;
  std::vector<const Instruction*> entry_points_;
  std::unordered_map<Id, GroupSize> local_sizes_;
  std::optional<GroupSize> built_in_size_;  // Overrides every entry's own.
  std::vector<std::pair<Id, Binding>> resources_;
  std::unordered_map<Id, std::size_t> binding_indices_;
  std::unordered_map<Id, std::size_t> push_indices_;
  std::size_t listed_count_ = 0;
  std::size_t copied_bytes_ = 0;
};

}  // namespace

Manifest reflect(const spirv::Module& module) {
  spirv::require_whole(module);
  if (spirv::is_frozen(module)) return Reflector(module).run();
  const spirv::Module frozen = spirv::freeze(module);
  spirv::require_within_limits(frozen);
  Manifest manifest = Reflector(frozen).run();
  manifest.constants = constants_of(module);
  return manifest;
}

std::string label_of(const Binding& binding) { return binding.name.empty() ? slot_name(binding) : binding.name; }

}  // namespace spry::manifest
