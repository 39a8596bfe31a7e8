// Host data on its way to a shader, and back.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "spry/detail/host_types.hpp"
#include "spry/export.hpp"
#include "spry/manifest.hpp"

namespace spry {

struct NamedValue;
struct ValueNode;

/// Anything that a name can be bound to. It owns its data and never changes, so copies are cheap and share it.
///
/// It is made implicitly from numbers, enums, C arrays, containers and spans, the user's own structs, vectors and
/// matrices in the style of GLM, braced lists, residents, textures and samplers, nested in any way.
class SPRY_API Value {
 public:
  /// No value. Binding it is like leaving the name out.
  Value() = default;
  Value(std::initializer_list<Value> items);
  template <class T>
    requires(!std::same_as<std::remove_cvref_t<T>, Value> && detail::is_host_value<std::remove_cvref_t<T>>())
  Value(T&& host) : Value(from_host(std::forward<T>(host))) {}

  /// For an array, a vector, a matrix's columns, or a struct's members in order.
  static Value list(std::vector<Value> items);
  /// For a struct's members by name.
  static Value record(std::vector<NamedValue> members);
  /// Numbers that lie in `bytes` as `layout` says. `owner` keeps the bytes alive; without one they are copied.
  static Value from_layout(std::shared_ptr<const Layout> layout, std::span<const std::byte> bytes,
                           std::shared_ptr<const void> owner = nullptr);

  [[nodiscard]] bool has_value() const { return node_ != nullptr; }

  /// The value as a `T`, by the rules that pack it: numbers convert where they fit, and containers are resized.
  template <class T>
  [[nodiscard]] T as() const {
    T result{};
    copy_to(result);
    return result;
  }

  /// The value packed as `layout` says. `name` is for messages.
  [[nodiscard]] Value packed(const std::shared_ptr<const Layout>& layout, std::string_view name = "the value") const;
  /// Where the numbers of a packed value lie, with the true length of every array; else null.
  [[nodiscard]] std::shared_ptr<const Layout> layout() const;
  /// Those of a packed value, with its padding, or of raw bytes.
  [[nodiscard]] std::span<const std::byte> bytes() const;

  /// How many elements or members it has.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Value operator[](std::size_t index) const;

 private:
  friend struct ValueNode;
  explicit Value(std::shared_ptr<const ValueNode> node) : node_(std::move(node)) {}

  template <class T>
  static Value from_host(T&& host);
  template <class T>
  void copy_to(T& host) const;

  static Value from_fields(std::vector<Value> fields);
  /// These three give the value as `count` fields or items, as a list, or as so many elements.
  [[nodiscard]] Value as_parts(std::size_t count) const;
  [[nodiscard]] Value as_list() const;
  [[nodiscard]] std::size_t count_as(const std::shared_ptr<const Layout>& element, std::size_t stride) const;
  void unpack(const std::shared_ptr<const Layout>& layout, std::span<std::byte> bytes) const;

  std::shared_ptr<const ValueNode> node_;
};

struct NamedValue {
  NamedValue(std::string name, Value value) : name(std::move(name)), value(std::move(value)) {}

  std::string name;
  Value value;
};

/// Clears whatever it is bound to, which must be of a fixed size.
SPRY_API Value zeros();
/// So many cleared elements of the array that it is bound to. In a block, the other members are cleared too.
SPRY_API Value zeros(std::uint64_t count);

/// Bytes that reach the device as they are, padding included.
SPRY_API Value raw_bytes(std::span<const std::byte> bytes);

template <class T>
Value Value::from_host(T&& host) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::same_as<Plain, Value>) {
    return host;
  } else if constexpr (detail::Handle<Plain>) {
    return host.as_value();
  } else if constexpr (detail::is_flat<Plain>()) {
    return from_layout(detail::layout_of<Plain>(), {reinterpret_cast<const std::byte*>(&host), sizeof(Plain)});
  } else if constexpr (detail::FlatSequence<Plain>) {
    using Element = detail::ElementOf<Plain>;
    auto layout = detail::layout_of_array<Element>(std::size(host));
    if constexpr (std::same_as<T, std::vector<Element>>) {
      const auto owner = std::make_shared<const Plain>(std::forward<T>(host));
      return from_layout(std::move(layout), std::as_bytes(std::span(*owner)), owner);
    } else {
      return from_layout(std::move(layout), std::as_bytes(std::span(std::data(host), std::size(host))));
    }
  } else if constexpr (detail::Sequence<Plain>) {
    std::vector<Value> items;
    items.reserve(std::size(host));
    for (const detail::ElementOf<Plain>& item : std::as_const(host)) items.push_back(from_host(item));
    return list(std::move(items));
  } else {
    static_assert(detail::Struct<Plain>, "spry takes numbers, containers and aggregates of them, and its own handles");
    std::vector<Value> values;
    std::apply([&](const auto&... fields) { (values.push_back(from_host(fields)), ...); }, detail::tie_fields(host));
    return from_fields(std::move(values));
  }
}

template <class T>
void Value::copy_to(T& host) const {
  if constexpr (std::same_as<T, Value>) {
    host = *this;
  } else if constexpr (detail::is_flat<T>()) {
    unpack(detail::layout_of<T>(), {reinterpret_cast<std::byte*>(&host), sizeof(T)});
  } else if constexpr (detail::Struct<T>) {
    const auto references = detail::tie_fields(host);
    const Value parts = as_parts(std::tuple_size_v<decltype(references)>);
    std::size_t index = 0;
    std::apply([&](auto&... fields) { (parts[index++].copy_to(fields), ...); }, references);
  } else if constexpr (detail::FixedSequence<T>) {
    const Value parts = as_parts(std::size(host));
    for (std::size_t index = 0; index < std::size(host); ++index) parts[index].copy_to(host[index]);
  } else if constexpr (detail::FlatSequence<T>) {
    using Element = detail::ElementOf<T>;
    host.resize(count_as(detail::layout_of<Element>(), sizeof(Element)));
    if (!host.empty()) unpack(detail::layout_of_array<Element>(host.size()), std::as_writable_bytes(std::span(host)));
  } else {
    static_assert(detail::Sequence<T>, "spry reads numbers, and containers and aggregates of them");
    const Value items = as_list();
    for (std::size_t index = 0; index < items.size(); ++index) {
      host.push_back(items[index].template as<detail::ElementOf<T>>());
    }
  }
}

}  // namespace spry
