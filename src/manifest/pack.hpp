// Packs a host value by a layout, following the rules of docs/values.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "manifest/pack_layouts.hpp"
#include "manifest/pack_value.hpp"

namespace spry::manifest {

/// A layout whose unsized array, if it had one, has the length that a value gives it.
struct Sized {
  LayoutPtr layout;
  std::uint64_t bytes = 0;  // With the padding of that array's last element, which the shader's `length()` counts.
};

/// Gives what the buffer reference `pointer` holds for a handle.
using AddressOf = std::function<std::uint64_t(const Value& handle, const Layout& pointer, const Path& path)>;

/// Reads no numbers, so it is quick for a value of any size.
Sized measure(const Value& value, const LayoutPtr& layout, const Path& path);

/// Padding is zero, unless the value's own layout agrees with this one.
std::vector<std::byte> pack(const Value& value, const Sized& sized, const Path& path, const AddressOf& address_of = {});
/// `layout` is sized, and `bytes` are zero wherever the value is `zeros`.
void pack_into(const Value& value, const Layout& layout, std::byte* bytes, const Path& path,
               const AddressOf& address_of = {});

/// Refuses a value of the wrong shape. The value is either all zero, or numbers with a layout.
void require_shape(const Value& value, const Layout& layout, const Path& path);

/// Whether it is known to be zero without looking at each element.
bool is_all_zero(const Value& value);
bool is_one_number(const Value& value);

/// Zeroed. A lack of memory is an error that names the place.
std::vector<std::byte> allocate(std::uint64_t size, const Path& path);

}  // namespace spry::manifest
