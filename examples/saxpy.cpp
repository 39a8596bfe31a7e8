// A first program. Run it in this folder.
#include <spry/spry.hpp>

int main() {
  auto y = spry::resident(std::vector<float>{10, 20, 30});
  auto saxpy = spry::runtime().load("saxpy.comp").compute();
  saxpy.run({{"x", std::vector<float>{1, 2, 3}}, {"y", y}, {"a", 2.0f}, {"n", 3}}, spry::threads(3));
  return y.read() == std::vector<float>{12, 24, 36} ? 0 : 1;
}
