// What lies behind a `Value`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "manifest/pack_layouts.hpp"
#include "spry/value.hpp"

namespace spry {

/// A resident, a texture or the like. Only the runtime knows what to do with one.
class Bindable {
 public:
  virtual ~Bindable() = default;
  /// For messages: `a texture`.
  [[nodiscard]] virtual std::string_view description() const = 0;
};

struct ValueNode {
  /// Numbers in memory. Without a layout they are raw bytes.
  struct Data {
    manifest::LayoutPtr layout;
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;
  };
  struct List {
    enum class Kind { items, members, host_fields };
    std::vector<Value> items;
    Kind kind = Kind::items;
  };
  struct Record {
    std::vector<NamedValue> members;
  };
  struct Zeros {
    std::optional<std::uint64_t> count;
  };
  using Handle = std::shared_ptr<const Bindable>;

  std::variant<Data, List, Record, Zeros, Handle> content;

  template <class Content>
  static Value make(Content content) {
    return Value(std::make_shared<const ValueNode>(ValueNode{std::move(content)}));
  }

  template <class Kind, class... Arguments>
  static Value make_handle(Arguments&&... arguments) {
    return make(Handle(std::make_shared<const Kind>(std::forward<Arguments>(arguments)...)));
  }

  /// Null where the value holds something else.
  template <class Content>
  static const Content* get(const Value& value) {
    return value.node_ ? std::get_if<Content>(&value.node_->content) : nullptr;
  }

  template <class Kind>
  static const Kind* handle(const Value& value) {
    const Handle* held = get<Handle>(value);
    return held != nullptr ? dynamic_cast<const Kind*>(held->get()) : nullptr;
  }

  static bool is_raw(const Value& value) {
    const Data* data = get<Data>(value);
    return data != nullptr && !data->layout;
  }

  /// Takes the bytes over. A null layout leaves them raw.
  static Value own(manifest::LayoutPtr layout, std::vector<std::byte> bytes);

  /// For messages: `3 numbers`, `a texture`.
  static std::string describe(const Value& value);
};

}  // namespace spry
