// The VALUE of the command's NAME=VALUE, other than a file's name: JSON, generators and an image's options.
#include "cli/data/images.hpp"
#include "cli/data/inputs.hpp"
#include "cli/data/words.hpp"
#include "round_trips.hpp"

namespace spry::fuzz {
namespace {

constexpr std::uint64_t largest_buffer = 1024;

/// A list's node, which points to the next.
void try_references(const std::string& text) {
  const auto next = std::make_shared<Layout>(Layout{.kind = Layout::Kind::pointer, .size = 8, .pointee = 0});
  const std::vector<cli::LayoutPtr> node{struct_layout({{"next", 0, next}, {"id", 8, scalar_layout({})}})};
  cli::read_buffer_input(text, "v", node[0], largest_buffer, {.pointees = node, .any_address = false});
}

}  // namespace

void try_input(std::string_view input) {
  static const std::vector<cli::LayoutPtr> layouts = buffer_layouts();
  const std::string text(input.substr(0, input.find('\0')));
  require(text.starts_with(cli::split_options(text).value), "options follow the data");
  accepts([&] { cli::ImageRequest::parse(text, "v"); });
  accepts([&] { cli::TableOptions().apply(text); });
  if (cli::names_file(text)) return;
  accepts([&] { try_references(text); });
  for (const cli::LayoutPtr& layout : layouts) {
    accepts([&] {
      const cli::BufferInput given = cli::read_buffer_input(text, "v", layout, largest_buffer);
      require_round_trips(given.value, layout, given.shape);
    });
  }
}

}  // namespace spry::fuzz
