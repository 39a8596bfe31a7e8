#include "cli/run/workspace.hpp"

#include <algorithm>
#include <new>

#include "cli/console.hpp"
#include "cli/data/images.hpp"
#include "cli/data/value_file.hpp"
#include "cli/data/words.hpp"
#include "cli/options.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

bool is_texel_buffer(const Binding& binding) {
  return binding.kind == BindingKind::uniform_texel_buffer || binding.kind == BindingKind::storage_texel_buffer;
}

/// A block that holds just one array takes that array.
LayoutPtr without_block(const LayoutPtr& layout) {
  const bool sole_array = layout->members.size() == 1 && layout->members[0].layout->kind == Layout::Kind::array;
  return sole_array ? layout->members[0].layout : layout;
}

/// Whether one is the other, or a member of it.
bool overlap(const Parameter& one, const Parameter& other) {
  const auto [left, right] = std::ranges::mismatch(one.members, other.members);
  return one.binding == other.binding && one.element == other.element &&
         (left == one.members.end() || right == other.members.end());
}

Shape array_shape(const Layout& layout) { return layout.element ? Shape{layout.length} : Shape{}; }

Result result_of(const Texture& texture) { return {read_texels(texture), texel_shape(texture), texture}; }

Value texture_value(const Texture& texture, const std::optional<Sampler>& sampler) {
  return sampler ? sampled(texture, *sampler) : Value(texture);
}

}  // namespace

Value Result::plain() const { return texture ? packed : packed.packed(tight_layout(packed.layout())); }

Value Result::shaped() const { return texture ? packed : reshaped(plain(), shape); }

Workspace::Workspace(Runtime runtime, Parameters parameters, const std::vector<std::string>& assignments,
                     std::vector<LayoutPtr> pointees, std::optional<Program> kernel)
    : runtime_(std::move(runtime)),
      parameters_(std::move(parameters)),
      pointees_(std::move(pointees)),
      kernel_(std::move(kernel)) {
  // Names first, so that a misspelt one is reported before any large file is read.
  std::vector<std::pair<std::string, std::string>> pairs;
  std::vector<Parameter> named;
  for (const std::string& assignment : assignments) {
    const auto [name, text] = split_assignment(assignment, "NAME=VALUE");
    if (const LayoutPtr layout = variable_layout(name)) {
      kernel_->symbol(name).write(input(text, name, layout).value);
      continue;
    }
    pairs.emplace_back(name, text);
    const Parameter parameter = parameters_.find(name);
    for (std::size_t i = 0; i < named.size(); ++i) {
      if (!overlap(named[i], parameter)) continue;
      const Parameter& inner = named[i].members.size() > parameter.members.size() ? named[i] : parameter;
      bad_request("{} is given twice, by \"{}\" and by \"{}\"", inner.path, pairs[i].first, name);
    }
    named.push_back(parameter);
  }
  Bindings given;
  for (const auto& [name, text] : pairs) {
    try {
      add(name, text, given);
    } catch (const std::bad_alloc&) {
      bad_request("there is not enough memory for {}={:.200}", name, text);
    }
  }
  make_residents(given);
}

LayoutPtr Workspace::variable_layout(const std::string& name) const {
  if (!kernel_ || std::ranges::count(parameters_.used(), name, &Parameter::path) != 0) return nullptr;
  const std::vector<Symbol>& symbols = kernel_->manifest().symbols;
  const auto found = std::ranges::find(symbols, name, &Symbol::name);
  return found == symbols.end() ? nullptr : found->layout;
}

BufferInput Workspace::input(const std::string& text, const std::string& name, const LayoutPtr& layout) const {
  const DeviceInfo& device = runtime_.device();
  return read_buffer_input(text, name, layout, device.limits.storage_buffer_bytes,
                           {pointees_, device.kind == DeviceKind::cpu});
}

BufferInput Workspace::given_input(const std::string& text, const std::string& name, const LayoutPtr& layout) {
  BufferInput given = input(text, name, layout);
  hints_.packing = std::max(hints_.packing, given.packing);
  return given;
}

void Workspace::add(const std::string& name, const std::string& text, Bindings& given) {
  const Parameter parameter = parameters_.find(name);
  const Binding& binding = *parameter.binding;
  const std::uint32_t element = parameter.element.value_or(0);
  if (gives_16_bit_picture(text)) given_16_bits_.insert(&binding);
  hints_.any_is_picture |= is_picture_extension(extension_of(split_options(text).value));
  if (binding.count && !parameter.element) {
    if (parameter.layout && text.starts_with('[')) {
      given.set(name, read_data(text, name, nullptr).value);
      return;
    }
    // One value for an array of descriptors is given to each of them.
    for (std::uint32_t i = 0; i < std::max(*binding.count, 1U); ++i) add(fmt::format("{}[{}]", name, i), text, given);
  } else if (is_texel_buffer(binding)) {
    given.set(name, add_texel_buffer(parameter, name, text));
  } else if (!parameter.layout) {
    given.set(name, add_image(parameter, name, text));
  } else if (binding.kind == BindingKind::local_memory && parse_number(text)) {
    given.set(name, read_data(text, name, nullptr).value);
  } else if (parameter.pointee && !parse_number(text)) {
    const LayoutPtr pointee = without_block(parameter.pointee);
    given.set(name, *add_resident({&binding, element, parameter.members}, pointee, name, text).resident);
  } else {
    const auto [value, shape, packing] = given_input(text, name, parameter.layout);
    if (parameter.used) {
      held_[{&binding, element, {}}].shapes[parameter.members] = shape;
    } else {
      held_[{&binding, element, parameter.members}] = {
          .bound = value, .layout = parameter.layout, .shapes = {{Members{}, shape}}};
    }
    given.set(name, value);
  }
}

Value Workspace::add_image(const Parameter& parameter, const std::string& name, const std::string& text) {
  const Binding& binding = *parameter.binding;
  const ImageRequest request = ImageRequest::parse(text, name);
  if (binding.kind == BindingKind::sampler) {
    if (!request.data.empty() || request.mips || request.flip || !request.format.empty()) {
      bad_request("{} is a sampler, so it takes only options such as filter=nearest,address=repeat", name);
    }
    return runtime_.sampler(request.sampler);
  }
  if (!binding.image || binding.kind == BindingKind::input_attachment) {
    if (!parameter.used) return {};
    unsupported("{} is of the kind {}, which spry cannot bind", name, to_string(binding.kind));
  }
  Held& held = held_[{&binding, parameter.element.value_or(0), {}}];
  held.texture = make_texture(runtime_, request, *binding.image, name);
  held.shapes[{}] = texel_shape(*held.texture);
  held.sampler = requested_sampler(runtime_, *held.texture, request, binding, name);
  return texture_value(*held.texture, held.sampler);
}

Value Workspace::add_texel_buffer(const Parameter& parameter, const std::string& name, const std::string& text) {
  const ImageRequest request = ImageRequest::parse(text, name);
  if (request.mips || request.flip || request.has_sampler_options)
    bad_request("{} is a texel buffer, whose only option is format", name);
  const ImageType& type = *parameter.binding->image;
  std::string format = request.format.empty() ? type.format : request.format;
  if (format.empty()) {
    const Value data = read_data(request.data, name, nullptr).value;
    const Shape shape = data.layout() ? cli::shape_of(*data.layout()) : Shape{};
    const std::uint64_t channels = shape.size() > 1 ? shape.back() : 1;
    format = fmt::format("{}32{}", std::string_view("rgba").substr(0, std::clamp<std::uint64_t>(channels, 1, 4)),
                         type.texel.kind == ScalarKind::floating         ? "float"
                         : type.texel.kind == ScalarKind::signed_integer ? "sint"
                                                                         : "uint");
  }
  const Key key{parameter.binding, parameter.element.value_or(0), {}};
  return texel_buffer(*add_resident(key, texel_buffer_layout(format), name, request.data).resident, format);
}

Workspace::Held& Workspace::add_resident(const Key& key, LayoutPtr layout, const std::string& name,
                                         const std::string& text) {
  const auto [value, shape, packing] = given_input(text, name, layout);
  return held_[key] = {.resident = AnyResident(value), .layout = std::move(layout), .shapes = {{Members{}, shape}}};
}

void Workspace::make_residents(const Bindings& given) {
  const Bindings gathered = parameters_.gather(given);
  for (const auto& [name, value] : gathered.values()) {
    const Parameter parameter = parameters_.find(name);
    const Binding& binding = *parameter.binding;
    Held& held = held_[{&binding, parameter.element.value_or(0), {}}];
    held.name = name;
    held.bound = value;
    if (binding.layout) held.layout = binding.layout;
    if (binding.kind == BindingKind::uniform_buffer || binding.kind == BindingKind::storage_buffer)
      held.bound = *(held.resident = AnyResident(value));
    bindings_.set(name, held.bound);
  }
}

std::pair<Workspace::Key, Workspace::Members> Workspace::locate(const std::string& name) const {
  const Parameter parameter = parameters_.find(name);
  if (parameter.binding->count && !parameter.element) {
    bad_request("{0} is an array of descriptors, so name one of them, as in {0}[0]", name);
  }
  if (parameter.binding->kind == BindingKind::sampler) bad_request("{} is a sampler, which holds no data", name);
  if (parameter.binding->kind == BindingKind::local_memory)
    bad_request("{} is local memory, which ends with its group", name);
  const Members& members = parameter.members;
  for (auto end = members.end();; --end) {
    Key key{parameter.binding, parameter.element.value_or(0), Members(members.begin(), end)};
    if (held_.contains(key)) return {std::move(key), Members(end, members.end())};
    if (end == members.begin()) bad_request("{} was given no value, so it cannot be read", name);
  }
}

PictureHints Workspace::picture_hints(const std::string& name) const {
  PictureHints hints = hints_;
  hints.any_has_16_bits = !given_16_bits_.empty();
  hints.own_has_16_bits =
      !variable_layout(name) && !targets_.contains(name) && given_16_bits_.contains(parameters_.find(name).binding);
  return hints;
}

bool Workspace::is_image(const std::string& name) const {
  return !variable_layout(name) && (targets_.contains(name) || held_.at(locate(name).first).texture);
}

Shape Workspace::shape_of(const std::string& name) const {
  if (const LayoutPtr layout = variable_layout(name)) return array_shape(*layout);
  if (const auto target = targets_.find(name); target != targets_.end()) {
    if (target->second.options().samples != 1) bad_request("{} cannot be read where it has several samples", name);
    return texel_shape(target->second);
  }
  const auto [key, members] = locate(name);
  const auto& shapes = held_.at(key).shapes;
  const auto known = shapes.find(members);
  return known != shapes.end() ? known->second : read(name).shape;
}

Result Workspace::read(const std::string& name) const {
  if (const LayoutPtr layout = variable_layout(name)) return {kernel_->symbol(name).read_value(), array_shape(*layout)};
  if (targets_.contains(name)) return result_of(targets_.at(name));
  const auto [key, members] = locate(name);
  const Held& held = held_.at(key);
  const auto shape = held.shapes.find(members);
  if (held.texture) return {read_texels(*held.texture), shape->second, held.texture};

  Value value = held.resident ? held.resident->read_value() : held.bound;
  auto member = members.begin();
  LayoutPtr layout = held.layout;
  // Plain values that were joined member by member are taken apart first, because some may be buffer references.
  for (; member != members.end() && !value.layout() && layout->members.size() > 1; ++member) {
    value = value[*member];
    layout = layout->members[*member].layout;
  }
  for (value = value.packed(layout, name); member != members.end(); ++member) value = value[*member];
  if (shape != held.shapes.end()) return {value, shape->second};
  return {value, value.layout()->element ? Shape{value.size()} : Shape{}};
}

Result Workspace::interpret_like(const Texture& model, const ImageType& type, const std::string& name,
                                 const std::string& text) const {
  if (extension_of(text) == ".bin") {
    const std::string bytes = read_value_file(text);
    Texture texture = runtime_.texture(model.options());
    texture.write_bytes(std::as_bytes(std::span(bytes)));
    return result_of(texture);
  }
  return result_of(make_texture(runtime_, {.data = text, .format = model.options().format}, type, name));
}

Result Workspace::interpret(const std::string& name, const std::string& text) const {
  if (const LayoutPtr layout = variable_layout(name)) {
    return {input(text, name, layout).value.packed(layout, name), array_shape(*layout)};
  }
  if (targets_.contains(name)) return interpret_like(targets_.at(name), {}, name, text);
  const auto [key, members] = locate(name);
  const Held& held = held_.at(key);
  if (held.texture) return interpret_like(*held.texture, *std::get<const Binding*>(key)->image, name, text);
  LayoutPtr layout = held.layout;
  for (const std::size_t member : members) layout = layout->members[member].layout;
  // For an expectation, `zeros` alone stands for as many as there are.
  const bool all_zero = text == "zeros" && layout->element;
  const auto [value, shape, packing] =
      input(all_zero ? fmt::format("zeros:{}", product(shape_of(name))) : text, name, layout);
  return {value.packed(layout, name), shape};
}

std::vector<std::string> Workspace::written() const {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters_.used()) {
    const bool writes = parameter.access == Access::write || parameter.access == Access::read_write;
    for (const auto& [key, held] : held_) {
      const auto& [binding, element, members] = key;
      if (binding != parameter.binding || binding->kind == BindingKind::local_memory) continue;
      if (!members.empty()) {
        // What is written through a buffer reference is not known.
        std::string name = parameter.slot + (binding->count ? fmt::format("[{}]", element) : "");
        for (const std::size_t member : members) name += fmt::format(".{}", member);
        names.push_back(binding->count ? name : parameters_.find(name).path);
      } else if (writes) {
        names.push_back(held.name);
      }
    }
  }
  return names;
}

std::vector<std::string> Workspace::results() const {
  std::vector<std::string> names = readable_targets_;
  std::ranges::copy(written(), std::back_inserter(names));
  return names;
}

void Workspace::add_target(const std::vector<std::string>& names, const Texture& texture) {
  bool is_listed = texture.options().samples != 1;
  for (const std::string& name : names) {
    if (name.empty()) continue;
    targets_[name] = texture;
    if (!std::exchange(is_listed, true)) readable_targets_.push_back(name);
  }
}

void Workspace::swap(const std::string& first, const std::string& second) {
  const auto whole = [&](const std::string& name) -> std::pair<Held&, Members> {
    const auto [key, members] = locate(name);
    Held& held = held_.at(key);
    if (held.name.empty() || (!members.empty() && held.layout->members.size() != 1) ||
        !(held.resident || held.texture)) {
      bad_request("--swap exchanges whole buffers or images that the entry uses, and {} is not one", name);
    }
    return {held, members};
  };
  const auto [one, one_members] = whole(first);
  const auto [other, other_members] = whole(second);
  if (&one == &other) bad_request("--swap needs two bindings, but {} and {} are the same", first, second);
  if (one.texture.has_value() != other.texture.has_value()) bad_request("--swap cannot exchange an image and a buffer");

  if (one.texture) {
    std::swap(one.texture, other.texture);
    for (Held* held : {&one, &other}) held->bound = texture_value(*held->texture, held->sampler);
  } else {
    std::swap(one.resident, other.resident);
    std::swap(one.bound, other.bound);
  }
  if (one.shapes.contains(one_members) && other.shapes.contains(other_members)) {
    std::swap(one.shapes[one_members], other.shapes[other_members]);
  } else {
    one.shapes = other.shapes = {};
  }
  bindings_.set(one.name, one.bound).set(other.name, other.bound);
}

}  // namespace spry::cli
