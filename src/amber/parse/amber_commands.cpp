// The commands of AmberScript, which are what a REPEAT may hold.
#include <algorithm>

#include "amber/parse/amber_parser.hpp"
#include "amber/parse/common.hpp"
#include "support/error.hpp"

namespace spry::amber {
namespace {

constexpr std::uint32_t largest_code = 255;

constexpr Keyword<Comparison> comparisons[] = {
    {"EQ", Comparison::equal},      {"NE", Comparison::not_equal}, {"LT", Comparison::less},
    {"LE", Comparison::less_equal}, {"GT", Comparison::greater},   {"GE", Comparison::greater_equal},
};

std::size_t read_graphics_pipeline(AmberParser& parser) {
  const std::string name(parser.reader.peek());
  const std::size_t index = parser.pipelines.use(parser.reader);
  if (!parser.script.pipelines[index].graphics) bad_program("{} is not a graphics pipeline", name);
  return index;
}

DrawRectangle read_rectangle(Reader& reader, std::size_t pipeline) {
  DrawRectangle draw{.pipeline = pipeline};
  reader.expect("POS");
  draw.box[0] = reader.whole("a position");
  draw.box[1] = reader.whole("a position");
  reader.expect("SIZE");
  draw.box[2] = reader.whole("a width");
  draw.box[3] = reader.whole("a height");
  return draw;
}

Action read_draw_rectangle(AmberParser& parser, std::size_t pipeline) {
  if (parser.script.pipelines[pipeline].vertices.size() > 1) {
    bad_program("DRAW_RECT makes its own positions, so its pipeline cannot have several VERTEX_DATA");
  }
  return read_rectangle(parser.reader, pipeline);
}

Action read_draw_grid(AmberParser& parser, std::size_t pipeline) {
  constexpr std::uint32_t most_cells = 4096;
  Reader& reader = parser.reader;
  if (!parser.script.pipelines[pipeline].vertices.empty()) {
    bad_program("DRAW_GRID makes its own positions, so its pipeline cannot have VERTEX_DATA");
  }
  DrawRectangle draw = read_rectangle(reader, pipeline);
  reader.expect("CELLS");
  draw.cells = {reader.count("a count of columns", 1, most_cells), reader.count("a count of rows", 1, most_cells)};
  return draw;
}

/// How many indices or vertices a draw may take.
std::uint64_t available(const Script& script, const DrawArray& draw) {
  const Pipeline& pipeline = script.pipelines[draw.pipeline];
  if (pipeline.vertices.empty()) bad_program("DRAW_ARRAY needs VERTEX_DATA in its pipeline");
  if (draw.indexed) {
    if (!pipeline.indices) bad_program("an INDEXED draw needs INDEX_DATA in its pipeline");
    return script.buffers[*pipeline.indices].elements();
  }
  // Amber counts the first buffer's elements, whatever its rate and stride.
  const std::uint64_t elements = script.buffers[pipeline.vertices.front().buffer].elements();
  for (const auto& [buffer, layout] : pipeline.vertices) {
    if (layout.per_instance) continue;
    const std::uint64_t bytes = script.buffers[buffer].bytes.size();
    const std::uint64_t first_end =
        layout.attributes[0].offset + std::uint64_t{format_info(layout.attributes[0].format).texel_bytes};
    return bytes < first_end ? 0 : std::min(elements, (bytes - first_end) / layout.stride + 1);
  }
  return elements;
}

Action read_draw_array(AmberParser& parser, std::size_t pipeline) {
  constexpr Keyword<std::uint32_t DrawArray::*> numbers[] = {{"START_IDX", &DrawArray::first_vertex},
                                                             {"COUNT", &DrawArray::count},
                                                             {"START_INSTANCE", &DrawArray::first_instance},
                                                             {"INSTANCE_COUNT", &DrawArray::instances}};
  Reader& reader = parser.reader;
  DrawArray draw{.pipeline = pipeline, .indexed = reader.accept("INDEXED")};
  reader.expect("AS");
  draw.topology = read_topology(reader);
  while (!reader.at_end()) {
    if (reader.accept("INDEXED")) {
      draw.indexed = true;
      continue;
    }
    const std::uint32_t least = reader.peek().ends_with("COUNT") ? 1 : 0;
    std::uint32_t& number = draw.*reader.choice(numbers);
    number = reader.count("a number", least);
  }
  const std::uint64_t most = available(parser.script, draw);
  if (std::uint64_t{draw.first_vertex} + draw.count > most) {
    bad_program("START_IDX and COUNT reach past the pipeline's {} {}", most, draw.indexed ? "indices" : "vertices");
  }
  if (draw.count == 0) draw.count = most - draw.first_vertex;
  return draw;
}

Action read_run(AmberParser& parser) {
  constexpr Keyword<Action (*)(AmberParser&, std::size_t)> draws[] = {
      {"DRAW_RECT", read_draw_rectangle}, {"DRAW_GRID", read_draw_grid}, {"DRAW_ARRAY", read_draw_array}};
  Reader& reader = parser.reader;
  reader.accept("TIMED_EXECUTION");
  const std::size_t pipeline = parser.pipelines.use(reader);
  if (parser.script.pipelines[pipeline].graphics) return reader.choice(draws)(parser, pipeline);
  Dispatch dispatch{.pipeline = pipeline};
  for (std::uint32_t& count : dispatch.groups) count = reader.count("a count of groups");
  return dispatch;
}

std::vector<double> read_color(Reader& reader, std::size_t channels) {
  std::vector<double> color(channels);
  for (double& channel : color) channel = reader.count("a channel", 0, largest_code) / double{largest_code};
  return color;
}

Action read_clear_color(AmberParser& parser) {
  SetClear clear{.pipeline = read_graphics_pipeline(parser), .color = ClearColor{}};
  std::ranges::copy(read_color(parser.reader, clear.color->size()), clear.color->begin());
  return clear;
}

Action read_clear_depth(AmberParser& parser) {
  return SetClear{.pipeline = read_graphics_pipeline(parser), .depth = parser.reader.with_point("a depth")};
}

Action read_clear_stencil(AmberParser& parser) {
  return SetClear{.pipeline = read_graphics_pipeline(parser),
                  .stencil = parser.reader.count("a value", 0, largest_code)};
}

Action read_clear(AmberParser& parser) { return Clear{read_graphics_pipeline(parser)}; }

Action read_copy(AmberParser& parser) {
  Copy copy{.from = parser.buffers.use(parser.reader)};
  parser.reader.expect("TO");
  copy.to = parser.buffers.use(parser.reader);
  const Buffer& from = parser.script.buffers[copy.from];
  Buffer& to = parser.script.buffers[copy.to];
  if (copy.from == copy.to) bad_program("{} cannot be copied to itself", from.name);
  if (from.type.stride != to.type.stride) {
    bad_program("{} holds {}, but {} holds {}", from.name, from.type.name, to.name, to.type.name);
  }
  parser.budget.claim(to, to.type, from.claimed / from.type.stride);
  parser.copied_to.insert(copy.to);
  return copy;
}

Action read_expected_buffer(AmberParser& parser, std::size_t buffer) {
  using enum ExpectBuffer::Measure;
  constexpr Keyword<ExpectBuffer::Measure> measures[] = {
      {"EQ_BUFFER", bytes}, {"RMSE_BUFFER", root_mean_square}, {"EQ_HISTOGRAM_EMD_BUFFER", histogram_distance}};
  Reader& reader = parser.reader;
  if (!reader.peek().ends_with("BUFFER")) reader.refuse("IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER");
  ExpectBuffer expect{.buffer = buffer, .measure = reader.choice(measures)};
  expect.reference = parser.buffers.use(reader);
  const Buffer& left = parser.script.buffers[buffer];
  const Buffer& right = parser.script.buffers[expect.reference];
  const auto is_plain = [&](std::size_t index) {
    const Buffer& each = parser.script.buffers[index];
    return !each.size && each.elements() > 1 && !parser.copied_to.contains(index);
  };
  const auto is_picture = [&](std::size_t index) {
    const auto& size = parser.script.buffers[index].size;
    return size && ((*size)[0] > 1 || (*size)[1] > 1) && !parser.copied_to.contains(index);
  };
  if ((is_plain(buffer) && is_picture(expect.reference)) || (is_picture(buffer) && is_plain(expect.reference))) {
    bad_program("{} and {} cannot be compared, because only one has a WIDTH and HEIGHT", left.name, right.name);
  }
  if (expect.measure != bytes) {
    reader.expect("TOLERANCE");
    expect.tolerance = reader.real("a tolerance");
  }
  return expect;
}

Action read_expected_pixels(Reader& reader, std::size_t buffer, std::uint32_t x) {
  constexpr Keyword<std::size_t> channel_counts[] = {{"EQ_RGB", 3}, {"EQ_RGBA", 4}};
  ExpectPixels expect{.buffer = buffer, .box = {x, reader.count("a row")}, .shown_scale = largest_code};
  reader.expect("SIZE");
  expect.box.width = reader.count("a width", 1);
  expect.box.height = reader.count("a height", 1);
  expect.color = read_color(reader, reader.choice(channel_counts));
  if (reader.accept("TOLERANCE")) expect.tolerances = reader.tolerances();
  if (expect.tolerances.size() > expect.color.size()) bad_program("EQ_RGB takes at most three tolerances");
  return expect;
}

Action read_expect(AmberParser& parser) {
  Reader& reader = parser.reader;
  const std::size_t buffer = parser.buffers.use(reader);
  if (!reader.accept("IDX")) return read_expected_buffer(parser, buffer);
  const std::uint32_t place = reader.count("an offset in bytes");
  if (reader.at_number()) return read_expected_pixels(reader, buffer, place);

  const DataType& type = parser.script.buffers[buffer].type;
  if (place % type.stride != 0) {
    bad_program("IDX counts bytes, and is a multiple of the {} that each {} takes, not {}", type.stride, type.name,
                place);
  }
  ExpectNumbers expect{buffer, place};
  if (reader.accept("TOLERANCE")) expect.tolerances = reader.tolerances();
  if (!expect.tolerances.empty() && reader.peek() != "EQ") reader.refuse("EQ, which alone takes a TOLERANCE,");
  expect.comparison = reader.choice(comparisons);
  expect.numbers = reader.numbers_for(type);
  return expect;
}

constexpr Keyword<CommandReader> commands[] = {
    {"RUN", read_run},
    {"EXPECT", read_expect},
    {"COPY", read_copy},
    {"CLEAR", read_clear},
    {"CLEAR_COLOR", read_clear_color},
    {"CLEAR_DEPTH", read_clear_depth},
    {"CLEAR_STENCIL", read_clear_stencil},
};

}  // namespace

std::span<const Keyword<CommandReader>> command_keywords() { return commands; }

}  // namespace spry::amber
