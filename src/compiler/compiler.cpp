#include "compiler/compiler.hpp"

#include <fmt/ranges.h>

#include <cstring>

#include "compiler/check/check.hpp"
#include "compiler/codegen/codegen.hpp"
#include "compiler/errors.hpp"
#include "compiler/lower/stage/stage.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

// Each round can unroll one more level of loops, and promote the arrays that those indexed.
constexpr int optimising_rounds = 6;
// In a kernel, each also follows one more level of pointers to pointers.
constexpr int kernel_rounds = 10;

/// Promotes variables without simplifying, which would turn what is undefined into zero.
void add_checks(Lowered& lowered, const Debug& debug) {
  ir::Program& program = lowered.program;
  for (int round = 0; round < kernel_rounds; ++round) {
    if (program.is_kernel) split_accesses(program);
    const bool promoted = promote_variables(program);
    if (program.is_kernel) trace_pointers(program);
    remove_dead_code(program);
    debug.run("settle", program, [](ir::Program& each) { Rewriter(each).run(); });
    if (!promoted) break;
  }
  remove_dead_code(program);
  debug.run("follow_undefined_values", program, [&](ir::Program&) { check::follow_undefined_values(lowered); });
  debug.run("add_checks", program, [&](ir::Program&) { check::add_checks(lowered); });
}

void optimise(ir::Program& program, const Debug& debug) {
  bool unrolled = true;
  for (int round = 0; round < (program.is_kernel ? kernel_rounds : optimising_rounds); ++round) {
    bool promoted = false;
    if (program.is_kernel) debug.run("split_accesses", program, split_accesses);
    debug.run("promote_variables", program, [&](ir::Program& each) { promoted = promote_variables(each); });
    if (!promoted && !unrolled) break;
    if (program.is_kernel) debug.run("trace_pointers", program, trace_pointers);
    debug.run("remove_dead_code", program, remove_dead_code);  // So that loops are measured at their real size.
    // A load that can fault must stay where it is until `mark_flat_accesses` has seen it.
    if (!program.flat_addresses) debug.run("find_read_only_objects", program, find_read_only_objects);
    debug.run("simplify", program, [&](ir::Program& each) { unrolled = simplify(each) || promoted; });
  }
  debug.run("remove_dead_code", program, remove_dead_code);
  if (!program.is_kernel) return;
  if (program.flat_addresses) debug.run("find_read_only_objects", program, find_read_only_objects);
  debug.run("mark_flat_accesses", program, mark_flat_accesses);
  debug.run("enclose_critical_sections", program, enclose_critical_sections);
  debug.run("share_counters", program, share_counters);
  debug.run("remove_dead_code", program, remove_dead_code);
  debug.run("look_up_pointers", program, look_up_pointers);
}

// From here on the program is not built again, since the builder knows nothing of gangs.
void vectorise(ir::Program& program, const Debug& debug) {
  debug.run("poll_at_barriers", program, poll_at_barriers);
  debug.run("lay_out_memory", program, lay_out_memory);
  debug.run("split_guards", program, split_guards);
  debug.run("mark_acquires", program, mark_acquires);
  debug.run("remove_dead_code", program, remove_dead_code);
  debug.run("form_regions", program, [](ir::Program& each) {
    form_regions(each);
    carry_across_regions(each);
  });
  debug.run("remove_dead_code", program, remove_dead_code);
  debug.run("trim_regions", program, trim_regions);
  debug.run("find_polling_loops", program, find_polling_loops);
}

struct Header {
  KernelTraits traits;
  std::uint64_t argument_count = 0;
};

}  // namespace

CompiledKernel compile(const spirv::Module& module, const LowerOptions& options, const Target& target,
                       const Debug& debug) {
  return naming_module(module, [&] {
    Lowered lowered = lower(module, options);
    debug.note_time("lower");
    lowered.program.has_fma = target.has_fma;
    if (lowered.program.is_kernel && !options.launch.is_huge) lowered.program.largest_argument = usual_range_limit;
    debug.run("close_scopes", lowered.program, close_scopes);
    if (lowered.check_notes) add_checks(lowered, debug);
    lowered.program.keeps_loads = false;
    optimise(lowered.program, debug);
    vectorise(lowered.program, debug);
    CompiledKernel kernel{.arguments = std::move(lowered.arguments)};
    kernel.object_code = generate_code(lowered.program, target, debug, kernel.traits);
    kernel.traits.fused_groups = lowered.fused_groups;
    ir::walk(lowered.program, [&](const ir::Node* node) {
      if (ir::is_access(node->op) && node->has(ir::flag::flat)) kernel.traits.has_flat_accesses = 1;
    });
    return kernel;
  });
}

KernelSignature signature_of(const spirv::Module& module, const LowerOptions& options) {
  Lowered lowered = naming_module(module, [&] { return lower(module, options); });
  return {std::move(lowered.arguments), std::move(lowered.local_size_offsets), lowered.uses_shared_bytes,
          lowered.uses_dimensions};
}

std::string cache_key(const spirv::Module& module, const LowerOptions& options, const Target& target) {
  const auto [x, y, z] = options.workgroup_size;
  std::string key = fmt::format("cpu|{}|{}|{}|{} {} {}|{} {} {}|{}|", target.triple, target.cpu, target.features, x, y,
                                z, options.gang_width, options.default_width, options.fast_math, options.entry);
  const Debugging& debug = options.debug;
  key += fmt::format("{} {} {} {}|", options.flat_addresses, debug.check, debug.find_nan,
                     debug.trace ? fmt::format("{}", fmt::join(*debug.trace, ",")) : "");
  key += options.variants.key() + options.launch.key();
  if (options.stage) key += options.stage->key();
  return key.append(reinterpret_cast<const char*>(module.words().data()),
                    module.words().size() * sizeof(std::uint32_t));
}

std::string serialise(const CompiledKernel& kernel) {
  const Header header{kernel.traits, kernel.arguments.size()};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(reinterpret_cast<const char*>(kernel.arguments.data()), kernel.arguments.size() * sizeof(Argument));
  return bytes + kernel.object_code;
}

std::optional<CompiledKernel> deserialise(std::string_view bytes) {
  Header header;
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.remove_prefix(sizeof header);
  if (header.argument_count > bytes.size() / sizeof(Argument)) return std::nullopt;
  CompiledKernel kernel{.traits = header.traits, .arguments = std::vector<Argument>(header.argument_count)};
  for (Argument& argument : kernel.arguments) {
    std::memcpy(&argument, bytes.data(), sizeof argument);
    bytes.remove_prefix(sizeof argument);
  }
  kernel.object_code = bytes;
  return kernel;
}

}  // namespace spry::compiler
