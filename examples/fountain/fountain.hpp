// Particles that a compute pass moves and a render pass draws, in one frame and without leaving the device.
#pragma once

#include <spry/spry.hpp>

class Fountain {
 public:
  /// Finds its shaders in the current folder. `format` is that of the targets that it will draw into.
  Fountain(const spry::Runtime& runtime, const std::string& format)
      : move_(runtime.load("move.comp").compute()),
        sparks_(runtime.load("spark.vert")
                    .render(runtime.load("spark.frag"), {.topology = spry::Topology::triangle_strip,
                                                         .targets = {{format, spry::Blend::additive()}}})) {}

  /// Records `steps` sixtieths of a second, and then a picture.
  void record(spry::Frame& frame, int steps, const spry::Texture& target) const {
    for (int i = 0; i < steps; ++i)
      frame.run(move_, {{"particles", particles_}, {"dt", 1.0 / 60}}, spry::threads(count));
    const double aspect = static_cast<double>(target.size()[0]) / target.size()[1];
    frame.pass({.colors = {{target, {{0, 0, 0.02, 1}}}}})
        .draw(sparks_, {{"aspect", aspect}},
              {.instance_inputs = {{"position", particles_}, {"age", particles_}}, .count = 4});
  }

 private:
  static constexpr std::uint32_t count = 12'000;

  spry::AnyResident particles_{spry::zeros(count)};
  spry::ComputePipeline move_;
  spry::RenderPipeline sparks_;
};
