// Steps particles that stay on the device, given and read as a plain C++ struct. Run it in this folder.
#include <algorithm>
#include <iostream>
#include <spry/spry.hpp>

struct Particle {
  float position[3];
  float velocity[3];
  unsigned bounces;
};

int main() try {
  std::vector<Particle> start(1000);
  for (std::size_t i = 0; i < start.size(); ++i) start[i] = {{0, 1 + 0.01F * i, 0}, {1, 0, 0}, 0};
  const auto particles = spry::resident(start);

  const spry::Runtime runtime = spry::runtime();
  const spry::ComputePipeline step = runtime.load("particles.comp").compute();
  const spry::Bindings bindings{{"particles", particles}, {"gravity", {0, -9.81, 0}}, {"dt", 0.01}};
  spry::Frame frame = runtime.frame();
  for (int i = 0; i < 300; ++i) frame.run(step, bindings, spry::threads(start.size()));
  frame.submit();

  const std::vector<Particle> end = particles.read();
  std::cout << "After 3 s on " << runtime.device().name << ", the lowest particle has bounced " << end.front().bounces
            << " times and the highest " << end.back().bounces << ".\n";
  return std::ranges::all_of(end, [](const Particle& particle) { return particle.bounces > 0; }) ? 0 : 1;
} catch (const spry::Error& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
