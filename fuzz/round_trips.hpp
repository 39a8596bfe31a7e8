// For the targets that read a value: a few buffers to pack it into, and what must hold once it is packed.
#pragma once

#include <vector>

#include "cli/data/arrays.hpp"
#include "cli/data/csv.hpp"
#include "cli/data/json.hpp"
#include "cli/data/npy.hpp"
#include "fuzz.hpp"

namespace spry::fuzz {

/// Unsized arrays of numbers, padded vectors and structs; then a matrix, a struct and a number alone.
inline std::vector<cli::LayoutPtr> buffer_layouts() {
  const auto array_of = [](const cli::LayoutPtr& element) { return array_layout(element, 0, element->size); };
  const cli::LayoutPtr real = scalar_layout({ScalarKind::floating, 32});
  const auto vec3 = std::make_shared<Layout>(*array_layout(real, 3, 4));
  vec3->kind = Layout::Kind::vector;
  const auto body = std::make_shared<Layout>(Layout{
      .kind = Layout::Kind::structure,
      .type = "Body",
      .size = 24,
      .members = {{"at", 0, vec3}, {"id", 16, scalar_layout({ScalarKind::signed_integer, 64})}},
  });
  return {array_of(real),
          array_of(scalar_layout({ScalarKind::floating, 16})),
          array_of(scalar_layout({ScalarKind::floating, 64})),
          array_of(scalar_layout({ScalarKind::signed_integer, 8})),
          array_of(scalar_layout({ScalarKind::unsigned_integer, 64})),
          array_layout(vec3, 0, 16),
          array_layout(body, 0, 32),
          array_layout(vec3, 2, 16),
          body,
          real};
}

inline const Layout* element_of(const Layout& layout) { return layout.element ? layout.element.get() : &layout; }

/// Each format that a value is saved in gives the same numbers when it is read for the same buffer.
inline void require_round_trips(const Value& value, const cli::LayoutPtr& layout, const cli::Shape& shape = {}) {
  const auto plain = [&](const Value& given) {
    const Value packed = given.packed(layout);
    return packed.packed(cli::tight_layout(packed.layout()));
  };
  const std::string numbers = cli::write_json(plain(value));
  const Value saved = cli::reshaped(plain(value), shape);
  const auto require_same = [&](const std::string& format, const auto& save_and_read) {
    std::string again;
    try {
      again = cli::write_json(plain(save_and_read()));
    } catch (const Error& error) {
      again = error.what();
    }
    require(again == numbers, format + " keeps the " + layout->type + " " + numbers + ", which became " + again);
  };
  require_same("JSON", [&] { return cli::read_json(cli::write_json(saved), "saved"); });
  require_same(".npy", [&] { return cli::read_npy(cli::write_npy(saved), "saved"); });
  if (cli::number_count(*saved.layout()) == 0) return;  // An empty table is refused as a failed export.
  require_same("CSV", [&] {
    return cli::read_csv(cli::write_csv(plain(value), shape), "saved", {"v", element_of(*layout)}, {.header = 0});
  });
}

}  // namespace spry::fuzz
