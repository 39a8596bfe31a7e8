// What the examples share: stopping at a failed call, and comparing a result with the host's.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) check(call, __FILE__, __LINE__)

inline void check(cudaError_t error, const char* file, int line) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(error));
  std::exit(EXIT_FAILURE);
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* device = nullptr;
  CHECK(cudaMalloc(&device, values.size() * sizeof(T)));
  CHECK(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

/// Gives the program's exit status.
inline int compare(const char* what, const float* device, const std::vector<float>& expected, float tolerance) {
  CHECK(cudaGetLastError());
  std::vector<float> actual(expected.size());
  CHECK(cudaMemcpy(actual.data(), device, actual.size() * sizeof(float), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::fabs(actual[i] - expected[i]) <= tolerance) continue;
    std::printf("%s: element %zu is %g, not %g\n", what, i, actual[i], expected[i]);
    return EXIT_FAILURE;
  }
  std::printf("%s: all %zu values are right\n", what, actual.size());
  return EXIT_SUCCESS;
}
