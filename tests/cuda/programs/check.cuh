// A build takes seconds, so each program holds many checks. It prints those that fail, and nothing else.
#pragma once

#include <cstdio>
#include <initializer_list>
#include <vector>

inline int failures = 0;

inline void expect(bool holds, const char* text, int line) {
  if (!holds) std::printf("line %d: not so: %s\n", line, text);
  failures += !holds;
}

/// The error must also be the thread's last one, once.
inline void expect_error(cudaError_t actual, cudaError_t expected, int line) {
  const cudaError_t last = cudaGetLastError();
  if (actual == expected && last == expected && cudaGetLastError() == cudaSuccess) return;
  std::printf("line %d: %s, then %s, rather than %s\n", line, cudaGetErrorName(actual), cudaGetErrorName(last),
              cudaGetErrorName(expected));
  ++failures;
}

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define EXPECT_ERROR(expected, ...) expect_error(__VA_ARGS__, expected, __LINE__)
#define EXPECT_OK(...) expect_error(__VA_ARGS__, cudaSuccess, __LINE__)

template <class T>
T* upload(const std::vector<T>& values) {
  T* device = nullptr;
  EXPECT_OK(cudaMalloc(&device, values.size() * sizeof(T)));
  EXPECT_OK(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class T>
T* zeros(size_t count) {
  return upload(std::vector<T>(count));
}

template <class T>
void expect_values(int line, const T* device, const std::vector<T>& expected, double tolerance = 0) {
  std::vector<T> actual(expected.size());
  expect_error(cudaMemcpy(actual.data(), device, actual.size() * sizeof(T), cudaMemcpyDeviceToHost), cudaSuccess, line);
  for (size_t i = 0; i < actual.size(); ++i) {
    const double got = actual[i], wanted = expected[i];
    if (actual[i] == expected[i] || (tolerance > 0 && fabs(got - wanted) <= tolerance * fmax(fabs(wanted), 1)))
      continue;
    std::printf("line %d: element %zu is %.17g, not %.17g\n", line, i, got, wanted);
    if (++failures > 40) return;
  }
}

#define EXPECT_VALUES(...) expect_values(__LINE__, __VA_ARGS__)

/// `function` of each thread's index, in one block.
template <class Result, class Function>
__global__ void each_thread(Result* results, Function function) {
  results[threadIdx.x] = function(threadIdx.x);
}

template <class Result, class Function>
Result* on_device(int threads, Function function) {
  Result* results = zeros<Result>(threads);
  each_thread<<<1, threads>>>(results, function);
  return results;
}

template <class Result, class Function>
std::vector<Result> on_host(int threads, Function function) {
  std::vector<Result> results;
  for (int i = 0; i < threads; ++i) results.push_back(function(i));
  return results;
}
