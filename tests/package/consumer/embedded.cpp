// Prints what the embedded shader computes.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <spry/spry.hpp>

#include "answer_comp.hpp"

int main() {
  auto answer = spry::resident(std::vector<int>{0});
  spry::runtime().load_words(shaders::answer_comp).compute().run({{"answer", answer}}, spry::groups(1));
  std::printf("%d\n", answer.read()[0]);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
