#include "frontend/hlsl/dxc.hpp"

#include <algorithm>
#include <utility>

#include "frontend/binding_numbers.hpp"
#include "frontend/compilation.hpp"
#include "frontend/hlsl/stage_notes.hpp"
#include "frontend/hlsl/types.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::frontend::hlsl {
namespace {

std::string profile_of(Stage stage) {
  constexpr std::pair<Stage, std::string_view> prefixes[] = {{Stage::vertex, "vs"},
                                                             {Stage::tessellation_control, "hs"},
                                                             {Stage::tessellation_evaluation, "ds"},
                                                             {Stage::geometry, "gs"},
                                                             {Stage::fragment, "ps"},
                                                             {Stage::compute, "cs"},
                                                             {Stage::task, "as"},
                                                             {Stage::mesh, "ms"}};
  const auto* found = std::ranges::find(prefixes, stage, &std::pair<Stage, std::string_view>::first);
  return fmt::format("{}_6_7", found != std::end(prefixes) ? found->second : "lib");
}

/// The newest of dxc's that gives no later SPIR-V than the target takes.
std::string_view dxc_environment(const spirv::Environment& target) {
  constexpr std::string_view by_minor_version[] = {"vulkan1.0",         "vulkan1.0", "vulkan1.0", "vulkan1.1",
                                                   "vulkan1.1spirv1.4", "vulkan1.2", "vulkan1.3"};
  return by_minor_version[target.spirv_version >> 8 & 0xFF];
}

bool uses_attribute(const Job& job, std::string_view name) {
  const std::string_view words[] = {"vk", ":", ":", name};
  return !std::ranges::search(job.words, words).empty();
}

std::uint32_t locations_of(const spirv::Module& module, Id type_id) {
  const spirv::Instruction& type = module.definition(type_id);
  if (type.opcode == spv::OpTypePointer) return locations_of(module, type.operand(1));
  if (type.opcode == spv::OpTypeMatrix) return type.operand(1);
  if (type.opcode != spv::OpTypeArray) return 1;
  return spirv::integer_constant(module, type.operand(1)).value_or(1) * locations_of(module, type.operand(0));
}

/// dxc names a stage's variable after its semantic.
std::vector<std::string> stage_notes(const spirv::Module& module, const Job& job) {
  constexpr std::uint32_t most_locations = 256;
  const bool is_vertex = job.stage == Stage::vertex;
  std::vector<std::string> notes;
  if (!is_vertex && job.stage != Stage::fragment) return notes;
  if (!uses_attribute(job, "binding")) notes.push_back(entry_note(job.entry, binds_registers));
  if (is_vertex) notes.push_back(entry_note(job.entry, counts_from_zero));
  if (!is_vertex && uses_attribute(job, "location")) return notes;
  const std::string_view prefix = is_vertex ? "out.var." : "in.var.";
  for (const spirv::Instruction& variable : module.instructions()) {
    const std::optional<std::uint32_t> location = module.literal(variable.result, spv::DecorationLocation);
    if (!location || !module.name_of(variable.result).starts_with(prefix)) continue;
    const auto [semantic, index] = split_semantic(module.name_of(variable.result).substr(prefix.size()));
    for (std::uint32_t i = 0; i < std::min(locations_of(module, variable.type), most_locations); ++i) {
      notes.push_back(semantic_note(job.stage, job.entry, *location + i, semantic, index + i));
    }
  }
  return notes;
}

spirv::Module with_notes(const spirv::Module& module, std::vector<std::string> notes) {
  constexpr spv::Op earlier[] = {spv::OpCapability, spv::OpExtension,     spv::OpExtInstImport,  spv::OpMemoryModel,
                                 spv::OpEntryPoint, spv::OpExecutionMode, spv::OpExecutionModeId};
  spirv::Writer writer(module);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (std::ranges::count(earlier, instruction.opcode) == 0) {
      for (const std::string& note : std::exchange(notes, {}))
        writer.add(spv::OpSourceExtension, spirv::string_words(note));
    }
    writer.copy(instruction);
  }
  return writer.finish();
}

}  // namespace

std::optional<spirv::Module> compile_with_dxc(const Job& job) {
  if (!is_on_path("dxc")) return std::nullopt;
  const Compilation compilation(job.text, job.name, ".hlsl");
  const std::string profile = profile_of(job.stage);
  std::vector<std::string> command{"dxc", compilation.input(), "-spirv", "-T", profile, "-Fo", compilation.output()};
  const auto add = [&](std::initializer_list<std::string> words) { command.insert(command.end(), words); };
  if (!profile.starts_with("lib")) add({"-E", job.entry});
  add({fmt::format("-fspv-target-env={}", dxc_environment(job.target)), "-fvk-use-dx-layout", "-fspv-preserve-bindings",
       "-fspv-debug=file", "-fspv-debug=source", "-fspv-debug=line"});
  if (job.stage == Stage::fragment) add({"-fvk-use-dx-position-w"});
  if (job.options.trace) add({"-O0"});
  if (std::ranges::any_of(job.words, is_16_bit_type)) add({"-enable-16bit-types"});
  add({"-I", std::filesystem::absolute(job.name).parent_path().string()});
  for (const std::filesystem::path& folder : job.options.include_folders) add({"-I", folder.string()});
  for (const auto& [macro, value] : job.options.defines) add({"-D", fmt::format("{}={}", macro, value)});

  std::optional<spirv::Module> module;
  try {
    module = compilation.run(command);
  } catch (const Error& first) {
    // HLSL 2021, dxc's default, refuses some earlier HLSL, such as `?:` on vectors.
    add({"-HV", "2018"});
    try {
      module = compilation.run(command);
    } catch (const Error&) {
      throw first;
    }
  }
  if (!module) return std::nullopt;
  return separate_bindings(with_notes(*module, stage_notes(*module, job)), !uses_attribute(job, "binding"));
}

}  // namespace spry::frontend::hlsl
