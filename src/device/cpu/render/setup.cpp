#include "device/cpu/render/setup.hpp"

#include <cmath>
#include <cstring>

namespace spry::device::cpu {
namespace {

using compiler::Plane;

/// Twice the area in square subpixels, positive where the corners go clockwise in the picture.
std::int64_t area_of(const Corner& a, const Corner& b, const Corner& c) {
  return std::int64_t{b.point.x - a.point.x} * (c.point.y - a.point.y) -
         std::int64_t{c.point.x - a.point.x} * (b.point.y - a.point.y);
}

/// How the shares of a shape's second and third corner grow from pixel to pixel.
struct Gradients {
  static Gradients of_triangle(const Corner& a, const Corner& b, const Corner& c, std::int64_t area) {
    const double scale = subpixels / static_cast<double>(area);
    return {{(c.point.y - a.point.y) * scale, (a.point.y - b.point.y) * scale},
            {(a.point.x - c.point.x) * scale, (b.point.x - a.point.x) * scale}};
  }

  [[nodiscard]] Plane plane(double a, double b, double c) const {
    return {static_cast<float>(a), static_cast<float>((b - a) * per_x[0] + (c - a) * per_x[1]),
            static_cast<float>((b - a) * per_y[0] + (c - a) * per_y[1])};
  }

  std::array<double, 2> per_x{};
  std::array<double, 2> per_y{};
};

/// Only the guard band clips x and y, so the viewport's edges cut like the scissor's.
Box visible_box(const Draw& draw) {
  const auto pixel = [](double edge) {
    return static_cast<std::int32_t>(std::clamp(std::ceil(edge - 0.5), 0.0, guard_band));
  };
  const auto [x, y, width, height] =
      std::array<double, 4>{draw.viewport.x, draw.viewport.y, draw.viewport.width, draw.viewport.height};
  const Box viewport{pixel(x), pixel(std::min(y, y + height)), pixel(x + width), pixel(std::max(y, y + height))};
  const Scissor& scissor = draw.scissor;
  return viewport.within(
      {pixel(scissor.x), pixel(scissor.y), pixel(scissor.x + scissor.width), pixel(scissor.y + scissor.height)});
}

class Setup {
 public:
  Setup(const Draw& draw, const compiler::StageOptions& pipeline, const format::Format* depth_format,
        VertexOutputs outputs, Shapes& shapes)
      : state_(pipeline.state),
        linkage_(pipeline.linkage),
        biased_(state_.depth_bias != DepthBias{} && depth_format != nullptr && depth_format->depth
                    ? &depth_format->channels[0]
                    : nullptr),
        visible_(visible_box(draw)),
        clipper_(draw.viewport, !state_.depth_clamp, linkage_, outputs),
        outputs_(outputs),
        shapes_(shapes) {}

  void run(const IndexStream::Batch& batch) {
    shapes_.start(sizeof(Outline) + linkage_.primitive_bytes());
    clipper_.project(std::span(projected_).first(batch.vertex_count));
    const std::uint32_t count = corners_of(state_.topology);
    Clipper::Polygon corners;
    for (const IndexStream::Assembled& primitive : std::span(batch.primitives).first(batch.primitive_count)) {
      primitive_ = &primitive;
      const auto [a, b, c] = primitive.vertices;
      const std::uint32_t outside = projected_[a].outside | projected_[b].outside | projected_[c].outside;
      if ((projected_[a].outside & projected_[b].outside & projected_[c].outside) != 0) continue;
      if ((outside & Clipper::not_finite) != 0) continue;
      std::size_t left = count;
      if ((outside & Clipper::needs_clipping) != 0) {
        left = clipper_.clip(std::span(primitive.vertices).first(count), outside, corners);
      } else {
        for (std::size_t i = 0; i < 3; ++i) corners[i] = corner_of(i);
      }
      if (left == 1) add_point(corners[0], a);
      if (left == 2) add_line(corners[0], corners[1]);
      if (left >= 3) add_polygon(std::span(corners).first(left));
    }
  }

 private:
  [[nodiscard]] Corner corner_of(std::size_t i) const {
    Corner corner = projected_[primitive_->vertices[i]].corner;
    corner.weights = {i == 1 ? 1.0F : 0.0F, i == 2 ? 1.0F : 0.0F};
    return corner;
  }

  void add_polygon(std::span<const Corner> corners) {
    std::int64_t area = 0;
    for (std::size_t i = 2; i < corners.size(); ++i) area += area_of(corners[0], corners[i - 1], corners[i]);
    is_front_ = area != 0 && (area > 0) == (state_.front_face == FrontFace::clockwise);
    if (state_.cull_mode == CullMode::both || state_.cull_mode == (is_front_ ? CullMode::front : CullMode::back))
      return;
    if (biased_ != nullptr) bias_ = depth_bias(corners);
    if (state_.polygon_mode == PolygonMode::fill) {
      for (std::size_t i = 2; i < corners.size(); ++i) add_triangle(corners[0], corners[i - 1], corners[i], area > 0);
    } else if (state_.polygon_mode == PolygonMode::line) {
      for (std::size_t i = 0; i < corners.size(); ++i) add_line(corners[i], corners[(i + 1) % corners.size()]);
    } else {
      for (std::size_t i = 0; i < 3; ++i) {
        const std::uint16_t vertex = primitive_->vertices[i];
        if ((projected_[vertex].outside & Clipper::needs_clipping) == 0) add_point(corner_of(i), vertex);
      }
    }
  }

  [[nodiscard]] float depth_bias(std::span<const Corner> corners) const {
    float slope = 0;
    std::int64_t largest_area = 0;
    for (std::size_t i = 2; i < corners.size(); ++i) {
      const auto &a = corners[0], &b = corners[i - 1], &c = corners[i];
      const std::int64_t area = area_of(a, b, c);
      if (std::abs(area) <= largest_area) continue;
      largest_area = std::abs(area);
      const Plane depth = Gradients::of_triangle(a, b, c, area).plane(a.depth, b.depth, c.depth);
      slope = std::max(std::abs(depth.per_x), std::abs(depth.per_y));
    }
    // A normalised depth gets the largest step that Vulkan allows, so that rounding cannot swallow it.
    int step_exponent = 1 - static_cast<int>(biased_->bits);
    if (biased_->numeric == format::Numeric::sfloat) {
      float deepest = std::numeric_limits<float>::min();
      for (const Corner& corner : corners) deepest = std::max(deepest, std::abs(corner.depth));
      step_exponent = std::ilogb(std::min(deepest, std::numeric_limits<float>::max())) - 23;
    }
    const DepthBias& wanted = state_.depth_bias;
    const float bias = slope * wanted.slope + std::ldexp(wanted.constant, step_exponent);
    return wanted.clamp > 0 ? std::min(bias, wanted.clamp) : wanted.clamp < 0 ? std::max(bias, wanted.clamp) : bias;
  }

  // Snapping can turn over a sliver of a clipped polygon, which would then cover its neighbour's samples again.
  void add_triangle(const Corner& a, const Corner& b, const Corner& c, bool clockwise) {
    const std::int64_t area = area_of(a, b, c);
    if (clockwise ? area <= 0 : area >= 0) return;
    const Point second = clockwise ? b.point : c.point;
    const Point third = clockwise ? c.point : b.point;
    if (Shape* shape = add({a.point, second, third, third})) {
      describe(shape->primitive, a, b, c, Gradients::of_triangle(a, b, c, area));
    }
  }

  /// A rectangle around the line, as Vulkan's strict lines are.
  void add_line(const Corner& a, const Corner& b) {
    const double x = b.point.x - a.point.x;
    const double y = b.point.y - a.point.y;
    const double squared_length = x * x + y * y;
    if (squared_length == 0) return;
    const double reach = half_of(state_.line_width, 0) / std::sqrt(squared_length);
    const Point side{static_cast<std::int32_t>(std::lround(y * reach)),
                     static_cast<std::int32_t>(std::lround(-x * reach))};
    const auto beside = [&](const Corner& end, int sign) {
      return Point{end.point.x + sign * side.x, end.point.y + sign * side.y};
    };
    if (Shape* shape = add({beside(a, 1), beside(b, 1), beside(b, -1), beside(a, -1)})) {
      describe(shape->primitive, a, b, a, {{x * subpixels / squared_length}, {y * subpixels / squared_length}});
    }
  }

  void add_point(const Corner& centre, std::uint32_t vertex) {
    const auto half =
        static_cast<std::int32_t>(std::lround(half_of(outputs_.real(compiler::point_size_row, vertex), 1)));
    const auto [x, y] = centre.point;
    if (Shape* shape =
            add({{{x - half, y - half}, {x + half, y - half}, {x + half, y + half}, {x - half, y + half}}})) {
      describe(shape->primitive, centre, centre, centre, {});
      shape->primitive.inverse_point_size = 0.5F * subpixels / static_cast<float>(half);
    }
  }

  /// In subpixels. A NaN gives the least.
  static float half_of(float width, float least) {
    return std::min(std::max(least, width), greatest_width) * (0.5F * subpixels);
  }

  /// Null where it can cover nothing.
  Shape* add(const Corners& corners) {
    const Box box = bounds_of(corners, state_.samples).within(visible_);
    if (box.is_empty()) return nullptr;
    Shape& shape = shapes_.add({corners, box});
    copy_varyings(reinterpret_cast<std::byte*>(&shape + 1));
    return &shape;
  }

  void describe(compiler::Primitive& primitive, const Corner& a, const Corner& b, const Corner& c,
                const Gradients& gradients) const {
    const auto weight = [&](std::size_t i) {
      return gradients.plane(double{a.weights[i]} * a.inverse_w, double{b.weights[i]} * b.inverse_w,
                             double{c.weights[i]} * c.inverse_w);
    };
    const auto clip_w = [&](std::size_t i) {
      return outputs_.real(compiler::position_row + 3, primitive_->vertices[i]);
    };
    primitive = {.origin_x = static_cast<float>(a.point.x) / subpixels,
                 .origin_y = static_cast<float>(a.point.y) / subpixels,
                 .depth = gradients.plane(a.depth, b.depth, c.depth),
                 .inverse_w = gradients.plane(a.inverse_w, b.inverse_w, c.inverse_w),
                 .weights = {weight(0), weight(1)},
                 .clip_w = {clip_w(1), clip_w(2)},
                 .is_front = is_front_ ? 1U : 0U,
                 .id = primitive_->id};
    primitive.depth.at_origin += bias_;
  }

  void copy_varyings(std::byte* to) const {
    const auto append = [&](const auto& value) {
      std::memcpy(to, &value, sizeof value);
      to += sizeof value;
    };
    const auto [a, b, c] = primitive_->vertices;
    const VertexOutputs outputs = outputs_;
    const std::uint32_t first_flat = linkage_.first_varying_row() + linkage_.smooth_varyings;
    const std::uint32_t rows = linkage_.rows();
    for (std::uint32_t row = linkage_.first_varying_row(); row < first_flat; ++row) {
      const float first = outputs.real(row, a);
      append(first);
      append(outputs.real(row, b) - first);
      append(outputs.real(row, c) - first);
    }
    for (std::uint32_t row = first_flat; row < rows; ++row) append(outputs.word(row, a));
  }

  const RenderState& state_;
  const compiler::Linkage& linkage_;
  const format::Channel* biased_;  // The depth channel, where there is a bias.
  const Box visible_;
  const Clipper clipper_;
  const VertexOutputs outputs_;
  Shapes& shapes_;
  std::array<Clipper::Projected, compiler::vertex_capacity> projected_;

  const IndexStream::Assembled* primitive_ = nullptr;
  bool is_front_ = true;
  float bias_ = 0;
};

}  // namespace

void set_up(const Draw& draw, const compiler::StageOptions& pipeline, const format::Format* depth_format,
            const IndexStream::Batch& batch, VertexOutputs outputs, Shapes& shapes) {
  Setup(draw, pipeline, depth_format, outputs, shapes).run(batch);
}

}  // namespace spry::device::cpu
