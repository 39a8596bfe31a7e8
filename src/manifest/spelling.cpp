#include "manifest/spelling.hpp"

#include "spry/module.hpp"
#include "support/error.hpp"

namespace spry {

std::string_view to_string(Stage stage) {
  constexpr std::string_view names[] = {"vertex",
                                        "tessellation_control",
                                        "tessellation_evaluation",
                                        "geometry",
                                        "fragment",
                                        "compute",
                                        "kernel",
                                        "task",
                                        "mesh",
                                        "ray_generation",
                                        "intersection",
                                        "any_hit",
                                        "closest_hit",
                                        "miss",
                                        "callable",
                                        "other"};
  static_assert(std::size(names) == static_cast<std::size_t>(Stage::other) + 1);
  return names[static_cast<std::size_t>(stage)];
}

std::string_view to_string(BindingKind kind) {
  constexpr std::string_view names[] = {"uniform_buffer",
                                        "storage_buffer",
                                        "push_constant",
                                        "sampled_image",
                                        "storage_image",
                                        "combined_image_sampler",
                                        "sampler",
                                        "uniform_texel_buffer",
                                        "storage_texel_buffer",
                                        "input_attachment",
                                        "acceleration_structure",
                                        "value",
                                        "local_memory",
                                        "other"};
  static_assert(std::size(names) == static_cast<std::size_t>(BindingKind::other) + 1);
  return names[static_cast<std::size_t>(kind)];
}

std::string_view to_string(Access access) {
  constexpr std::string_view names[] = {"none", "read", "write", "read_write"};
  return names[static_cast<std::size_t>(access)];
}

namespace manifest {
namespace {

/// Counts roughly the bytes of a manifest's printed form, and stops at the limit.
class PrintedSize {
 public:
  void add(std::string_view name, const Layout* layout, std::size_t depth = 0) {
    constexpr std::size_t bytes_per_row = 128;
    constexpr std::size_t bytes_per_level = 32;
    bytes_ += bytes_per_row + bytes_per_level * depth + name.size();
    if (bytes_ > limit) bad_request("the manifest is too large to print: the limit is {} MiB", limit >> 20);
    if (layout == nullptr) return;
    if (layout->element) add(layout->type, layout->element.get(), depth + 1);
    for (const Member& member : layout->members) add(member.name, member.layout.get(), depth + 1);
  }

 private:
  static constexpr std::size_t limit = std::size_t{64} << 20;
  std::size_t bytes_ = 0;
};

}  // namespace

std::string_view dimension_name(ImageDimension dimension) {
  constexpr std::string_view names[] = {"1d", "2d", "3d", "cube", "buffer", "subpass"};
  return names[static_cast<std::size_t>(dimension)];
}

bool is_written(Access access) { return access == Access::write || access == Access::read_write; }

std::uint64_t matrix_stride(const Layout& matrix) { return matrix.row_major ? matrix.element->stride : matrix.stride; }

void require_printable(const Manifest& manifest) {
  PrintedSize size;
  for (const auto* bindings : {&manifest.bindings, &manifest.push_constants}) {
    for (const Binding& binding : *bindings) size.add(binding.name, binding.layout.get());
  }
  for (const auto& pointee : manifest.pointees) size.add({}, pointee.get());
  for (const Entry& entry : manifest.entries) {
    for (const auto* variables : {&entry.inputs, &entry.outputs}) {
      for (const InterfaceVariable& variable : *variables) size.add(variable.name, variable.layout.get());
    }
    for (const BindingUse& use : entry.bindings) size.add(manifest.bindings[use.index].name, nullptr);
  }
}

}  // namespace manifest
}  // namespace spry
