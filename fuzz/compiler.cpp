// Takes a module, as a binary or as assembly, and compiles each of its entries plain and checked, with both verifiers
// on. A hash of the input picks the rest: the instruction set, the gang's width, formats, samplers and debugging aids.
#include "compiler/compiler.hpp"

#include <random>

#include "compiler/lower/stage/stage.hpp"
#include "fuzz.hpp"
#include "runtime/module_state.hpp"
#include "spirv/binary.hpp"

namespace spry::fuzz {
namespace {

using compiler::LowerOptions;

// LLVM's back end takes longer than all the rest.
constexpr std::uint32_t inputs_per_backend_run = 32;
constexpr std::uint64_t most_invocations = 4096;

class Choices {
 public:
  explicit Choices(std::string_view input) : random_(std::hash<std::string_view>()(input)) {}

  bool one_in(std::uint32_t count) { return random_() % count == 0; }
  template <class Item>
  Item among(std::initializer_list<Item> items) {
    return items.begin()[random_() % items.size()];
  }
  const format::Format& format() { return format::all()[random_() % format::all().size()]; }
  Filter filter() { return among({Filter::linear, Filter::nearest}); }
  AddressMode address_mode() {
    return among({AddressMode::clamp, AddressMode::border, AddressMode::repeat, AddressMode::mirror_repeat,
                  AddressMode::mirror_clamp});
  }

 private:
  std::mt19937_64 random_;
};

compiler::Variants choose_variants(const Manifest& manifest, Choices& choose) {
  compiler::Variants variants;
  for (const Binding& binding : manifest.bindings) {
    const bool samples = binding.kind == BindingKind::sampler || binding.kind == BindingKind::combined_image_sampler;
    // Two variants stand for an array of mixed textures.
    for (int count = choose.one_in(8) ? 2 : 1; count > 0; --count) {
      if (binding.image)
        variants.images.push_back({binding.set, binding.binding, choose.format().vulkan, false, choose.one_in(2)});
      if (!samples) continue;
      variants.samplers.push_back({binding.set,
                                   binding.binding,
                                   choose.filter(),
                                   choose.filter(),
                                   choose.filter(),
                                   {choose.address_mode(), choose.address_mode(), choose.address_mode()}});
    }
  }
  return variants;
}

std::shared_ptr<compiler::StageOptions> choose_stage(const spirv::Module& module, const Entry& entry, Choices& choose) {
  auto stage = std::make_shared<compiler::StageOptions>();
  stage->is_fragment = entry.stage == Stage::fragment;
  RenderState& state = stage->state;
  state.samples = choose.among({1, 4});
  state.sample_shading = choose.one_in(4);
  state.depth_format = choose.among({"", "depth32float", "depth24plus-stencil8"});
  state.targets = {{.format = choose.among({"rgba8unorm", "rgba16float", "rgba8unorm-srgb"})}, {.format = "r32uint"}};
  if (choose.one_in(2)) state.targets[0].blend = Blend::over();
  stage->vertex_layouts = {{.stride = 16, .attributes = {{.format = choose.among({"rgba32float", "rg16sint"})}}}};
  const compiler::StageEntry own{&module, entry.name};
  stage->linkage = stage->is_fragment ? compiler::link_stages({}, own, state) : compiler::link_stages(own, {}, state);
  return stage;
}

void compile_entry(const FrozenModule& frozen, const Entry& entry, Choices& choose) {
  const compiler::Target target = compiler::named_target(choose.among({"sse4", "avx2", "avx512", "neon"}));
  LowerOptions options{.entry = entry.name,
                       .default_width = target.default_width(),
                       .fast_math = choose.one_in(4),
                       .variants = choose_variants(*frozen.manifest, choose),
                       .launch = {{64}, 256, choose.one_in(2), choose.one_in(2), choose.one_in(4)}};
  if (entry.stage == Stage::vertex || entry.stage == Stage::fragment) {
    options.stage = choose_stage(*frozen.module, entry, choose);
    options.workgroup_size[0] = options.gang_width = target.default_width();
  } else {
    options.workgroup_size =
        entry.workgroup_size.value_or(std::array{choose.among({1U, 24U, 64U}), choose.among({1U, 2U}), 1U});
    options.gang_width = choose.among({0, 0, 4, 64});
    const auto [x, y, z] = options.workgroup_size;
    if (std::min({x, y, z}) == 0 || std::max({x, y, z}) > most_invocations ||
        std::uint64_t{x} * y * z > most_invocations)
      return;  // As the device would refuse it.
  }
  const compiler::Debug debug(choose.one_in(inputs_per_backend_run) ? "verify" : "verify,skip=backend");
  compiler::compile(*frozen.module, options, target, debug);
  options.debug = {.check = true, .find_nan = choose.one_in(4)};
  if (choose.one_in(4)) options.debug.trace.emplace();
  compiler::compile(*frozen.module, options, target, debug);
}

}  // namespace

void try_input(std::string_view input) {
  const std::string name = "input";
  const ModuleState state(
      {spirv::is_binary(input) ? spirv::read_binary(input, name) : spirv::assemble(input, name, 0, 0).module},
      "universal", {});
  const FrozenModule frozen = state.specialise({});
  if (!compiler::unsupported_capabilities(*frozen.module).empty()) return;
  Choices choose(input);
  for (const Entry& entry : frozen.manifest->entries) accepts([&] { compile_entry(frozen, entry, choose); });
}

}  // namespace spry::fuzz
