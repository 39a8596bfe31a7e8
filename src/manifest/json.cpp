// The manifest as JSON. Keys may be added within a schema version, but none changes its meaning.
#include <cmath>
#include <nlohmann/json.hpp>

#include "manifest/constants.hpp"
#include "manifest/layouts.hpp"
#include "manifest/reflect.hpp"
#include "manifest/spelling.hpp"
#include "spry/module.hpp"

namespace spry {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

/// An ordered object copies its values whenever it grows, unless it has room.
Json new_object() {
  constexpr std::size_t most_keys = 12;
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(most_keys);
  return object;
}

template <class Items, class Describe>
Json list_of(const Items& items, Describe describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Json describe_layout(const Layout& layout) {
  constexpr std::string_view kinds[] = {"scalar", "vector", "matrix", "array", "struct", "pointer"};
  Json json = new_object();
  json["kind"] = kinds[static_cast<std::size_t>(layout.kind)];
  json["type"] = layout.type;
  json["size"] = layout.size;
  if (layout.kind == Layout::Kind::matrix) {
    json["row_major"] = layout.row_major;
    json["matrix_stride"] = manifest::matrix_stride(layout);
  }
  if (layout.pointee) json["pointee"] = *layout.pointee;
  if (layout.element) {
    json["stride"] = layout.stride;
    if (layout.length != 0) json["length"] = layout.length;
    json["element"] = describe_layout(*layout.element);
  }
  if (layout.kind != Layout::Kind::structure) return json;
  json["members"] = list_of(layout.members, [](const Member& member) {
    Json described = {{"name", member.name}, {"offset", member.offset}, {"layout", nullptr}};
    described["layout"] = describe_layout(*member.layout);
    return described;
  });
  return json;
}

Json describe_binding(const Binding& binding) {
  const bool numbered = binding.kind != BindingKind::push_constant;
  Json json = new_object();
  json["name"] = manifest::label_of(binding);
  if (!binding.block_name.empty()) json["block"] = binding.block_name;
  json["set"] = numbered ? Json(binding.set) : Json();
  json["binding"] = numbered ? Json(binding.binding) : Json();
  json["kind"] = to_string(binding.kind);
  json["access"] = to_string(binding.access);
  if (binding.argument) json["argument"] = {{"offset", binding.argument->offset}, {"size", binding.argument->size}};
  if (binding.count) json["count"] = *binding.count;
  if (const auto& image = binding.image) {
    json["image"] = {{"dimension", manifest::dimension_name(image->dimension)},
                     {"arrayed", image->arrayed},
                     {"multisampled", image->multisampled},
                     {"depth", image->depth},
                     {"texel", manifest::type_name(image->texel)},
                     {"format", image->format.empty() ? Json() : Json(image->format)}};
  }
  json["layout"] = binding.layout ? describe_layout(*binding.layout) : Json();
  return json;
}

Json describe_variable(const InterfaceVariable& variable) {
  return {{"name", variable.name},
          {"type", variable.layout->type},
          {"location", variable.location ? Json(*variable.location) : Json()},
          {"component", variable.component},
          {"built_in", variable.built_in.empty() ? Json() : Json(variable.built_in)},
          {"layout", describe_layout(*variable.layout)}};
}

Json describe_entry(const Entry& entry, const Manifest& manifest) {
  Json reached = Json::array();
  Json written = Json::array();
  for (const BindingUse& use : entry.bindings) {
    reached.push_back(manifest::label_of(manifest.bindings[use.index]));
    if (manifest::is_written(use.access)) written.push_back(reached.back());
  }
  const auto& push = entry.push_constant;
  return {{"name", entry.name},
          {"stage", to_string(entry.stage)},
          {"workgroup_size", entry.workgroup_size ? Json(*entry.workgroup_size) : Json()},
          {"inputs", list_of(entry.inputs, describe_variable)},
          {"outputs", list_of(entry.outputs, describe_variable)},
          {"bindings", reached},
          {"writes", written},
          {"push_constant", push ? Json(manifest::label_of(manifest.push_constants[push->index])) : Json()}};
}

Json describe_constant(const Constant& constant) {
  // Through text, so that a float's 0.1 is not spelt with a double's digits. JSON has no infinity or NaN.
  const std::string text = manifest::to_text(constant.default_value, constant.type);
  const double* real = std::get_if<double>(&constant.default_value);
  Json value = real != nullptr && !std::isfinite(*real) ? Json(text) : Json::parse(text);
  if (real != nullptr && value.is_number()) value = std::copysign(value.get<double>(), *real);
  return {
      {"name", constant.name}, {"id", constant.id}, {"type", manifest::type_name(constant.type)}, {"default", value}};
}

Json describe_symbol(const Symbol& symbol) {
  return {{"name", symbol.name}, {"type", symbol.layout->type}, {"size", symbol.size}};
}

}  // namespace

std::string to_json(const Manifest& manifest) {
  manifest::require_printable(manifest);
  Json json = new_object();
  json["schema"] = schema_version;
  json["version"] = manifest.version;
  json["generator"] = manifest.generator;
  json["capabilities"] = manifest.capabilities;
  json["extensions"] = manifest.extensions;
  json["instruction_sets"] = manifest.instruction_sets;
  json["entries"] = list_of(manifest.entries, [&](const Entry& entry) { return describe_entry(entry, manifest); });
  json["bindings"] = list_of(manifest.bindings, describe_binding);
  json["push_constants"] = list_of(manifest.push_constants, describe_binding);
  json["constants"] = list_of(manifest.constants, describe_constant);
  json["symbols"] = list_of(manifest.symbols, describe_symbol);
  json["pointees"] = list_of(manifest.pointees, [](const auto& layout) { return describe_layout(*layout); });
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace spry
