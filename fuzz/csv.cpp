// Tables, whose reading depends on the buffer that they are for.
#include "round_trips.hpp"

namespace spry::fuzz {

void try_input(std::string_view input) {
  static const std::vector<cli::LayoutPtr> layouts = buffer_layouts();
  for (const cli::LayoutPtr& layout : layouts) {
    accepts([&] {
      const Value table = cli::read_csv(input, "input", {"v", element_of(*layout)});
      require_round_trips(table, layout, table.layout() ? cli::shape_of(*table.layout()) : cli::Shape{});
    });
  }
}

}  // namespace spry::fuzz
