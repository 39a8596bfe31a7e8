// `spry cc`, and the programs that it builds.
#include <gmock/gmock.h>

#include <filesystem>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Cc : public InShell {
 protected:
  [[nodiscard]] bool exists(const char* name) const { return fs::exists(scratch.folder() / name); }
};

/// Each program checks itself, and prints the lines that fail.
class Programs : public InShell, public ::testing::WithParamInterface<const char*> {};

TEST_P(Programs, PassTheirOwnChecks) {
  fs::copy(SPRY_CUDA_PROGRAMS, scratch.folder());
  const Outcome outcome = shell(std::string("spry cc ") + GetParam() + ".cu && ./a.out");
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_EQ(outcome.status, 0);
}

INSTANTIATE_TEST_SUITE_P(Cuda, Programs,
                         ::testing::Values("classic_calls", "runtime", "intrinsics", "language", "leniencies",
                                           "addresses"),
                         [](const auto& info) { return info.param; });

TEST_F(Cc, PrintsWhenTheHostWaitsAndReportsAFailedAssertion) {
  scratch.write("print.cu", R"(
__global__ void greet(const char* own) { printf("%s%u:%.1f ", threadIdx.x ? own : "t", threadIdx.x, 0.5f); }
__global__ void insist(int* out) {
  assert(threadIdx.x != 1);
  out[threadIdx.x] = 1;
}
int main() {
  int* out;
  cudaMallocManaged(&out, 12);
  out[2] = 'u';
  greet<<<1, 2>>>((char*)(out + 2));
  printf("host ");
  cudaDeviceSynchronize();
  insist<<<1, 2>>>(out);
  printf("%d ", cudaGetLastError());
  printf("%d ", cudaDeviceSynchronize());
  printf("%d%d %d ", out[0], out[1], cudaMalloc(&out, 4));
  cudaDeviceReset();
  printf("%d ", cudaMalloc(&out, 4));
  greet<<<1, 1>>>(nullptr);
})");
  const Outcome outcome = shell("spry cc print.cu -o print && ./print");
  EXPECT_EQ(outcome.out, "host t0:0.5 u1:0.5 0 710 10 710 0 t0:0.5 ");
  EXPECT_EQ(outcome.err,
            "print.cu:4: void insist(int *): block: [0,0,0], thread: [1,0,0] Assertion `threadIdx.x != 1` failed.\n");
}

TEST_F(Cc, AnIllegalAddressIsAStickyErrorWithAMessage) {
  fs::copy(SPRY_CUDA_PROGRAMS, scratch.folder());
  const Outcome outcome = shell("spry cc illegal_addresses.cu && ./a.out");
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.status, 0);
  for (const char* message :
       {"spry: error: illegal_addresses.cu:11: illegal address: a kernel writes 4 bytes through a null pointer\n",
        "in memory that was freed", "reads 4 bytes at offset 17179869184 of an allocation of 256 bytes",
        "the pointer may be null, freed or the host's", "unsigned index that has wrapped around",
        "shared memory that the launch gave no size", "far outside a shared or private variable"}) {
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Cc, GivesTheCheckerLinesAndNames) {
  scratch.write("faults.cu", R"(__global__ void past(int* out) { out[threadIdx.x] = 1; }
__global__ void racy(int* out) {
  __shared__ int staged[64];
  staged[threadIdx.x] = 1;
  if (threadIdx.x == 0) out[0] = staged[63];
}
__global__ void unset(int* out, const int* in) { if (*in > 0) *out = 1; }
__global__ void local(int* out) {
  int sum;
  for (int i = 0; i < 3; ++i) sum += i;
  if (sum > 0) *out = 1;
}
__global__ void stale(int* out) { *out = 1; }
int main() {
  int *out, *in;
  cudaMalloc(&out, 16), cudaMalloc(&in, 4);
  past<<<1, 5>>>(out);
  racy<<<1, 64>>>(out);
  unset<<<1, 1>>>(out, in);
  local<<<1, 1>>>(out);
  cudaFree(in);
  stale<<<1, 1>>>(in);
})");
  EXPECT_THAT(shell("spry cc faults.cu && ./a.out").err, StartsWith("spry: error: faults.cu:13: illegal address"));
  const std::string findings = shell("SPRY_CHECK=1 ./a.out").err;
  for (const char* finding :
       {R"(faults.cu:1: out of bounds in buffer "out[4]")", R"(faults.cu:5: race on shared "staged[63]")",
        R"(faults.cu:7: uninitialized buffer "in[0]")", R"(faults.cu:11: uninitialized "sum")",
        R"(faults.cu:13: out of bounds in buffer "out")"}) {
    EXPECT_THAT(findings, HasSubstr(finding));
  }
}

TEST_F(Cc, BuildsFromSeveralFilesWithNvccsOptionsWhereverItIsInstalled) {
  const fs::path build = fs::path(SPRY_FOLDER).parent_path();
  const fs::path installed = scratch.folder() / "some where";
  fs::create_directories(installed / "bin");
  fs::copy(build / "bin/spry", installed / "bin");
  for (const char* folder : {"include", "lib"}) fs::create_directory_symlink(build / folder, installed / folder);

  scratch.write("headers/launch.cuh", R"(
static __device__ int own;
template <class T> __global__ void add(T* out, T value) { *out += value + own++; }
template <class T> void launch(T* out, T value) { add<T> << <1, 1 >> > (out, value); }
)");
  scratch.write("first.cu", R"(#include <launch.cuh>
#include <vector>
using namespace std;
int size = 1;  // Ambiguous since C++17.
__device__ int tripled(int);
extern __device__ int base;
__global__ void start(int* out) { *out = tripled(base); }
extern "C" void first(int* out) { start<<<size, 1>>>(out), launch(out, STEP); }
)");
  scratch.write("second file.cu", R"(#include "headers/launch.cuh"
__device__ int base = 1000;
__device__ int tripled(int x) { return 3 * x; }
extern "C" void second(int* out) { launch(out, 20); }
)");
  scratch.write("main.c", R"(#include <cuda_runtime.h>
#include <stdio.h>
void first(int*), second(int*);
int main(void) {
  int* out;
  cudaMallocHost((void**)&out, sizeof(int));
  first(out), second(out);
  printf("%d %s", *out, cudaGetErrorString(cudaDeviceSynchronize()));
})");
  EXPECT_THAT(result_of("'some where/bin/spry' cc -dc -I headers -DSTEP=100 -O2 "
                        "-gencode arch=compute_35,code=sm_35 -Xcompiler -Wall,-fPIC -Xptxas=-v -lineinfo first.cu && "
                        "spry cc -rdc=true main.c first.o 'second file.cu' -L/nowhere -lcudart -lm -o all && ./all"),
              ::testing::MatchesRegex("312[01] no error"));
}

TEST_F(Cc, NamesWhatItCannotTranslateAndKeepsTheOldOutput) {
  struct Row {
    const char* code;
    const char* message;
  };
  const Row rows[] = {
      {"__device__ int fib(int n) {\n return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
       "__global__ void k(int* x) { *x = fib(*x); }",
       R"(2 error: bad.cu:2: "k" uses recursion, in "fib")"},
      {"struct Shape { __device__ virtual int area() = 0; };\n__global__ void k(Shape* s, int* x) { *x = s->area(); }",
       R"(2 error: bad.cu:2: "k" uses a call through a function pointer or of a virtual function)"},
      {R"(__global__ void k(int* x) { asm("mov.u32 %0, %%smid;" : "=r"(*x)); })", "inline assembly (PTX)"},
      {"struct Own { int x; __device__ ~Own() {} };\n__global__ void k(Own) {}\nvoid (*pointer)(Own) = k;",
       R"(2 error: bad.cu: "k" takes an object with its own copy constructor or destructor)"},
      {"__global__ void k() {\n__shared__ int x = 1; }", "1 error: bad.cu does not compile:\nbad.cu:2:16: error: "},
      {"#include <thrust/sort.h>", "2 error: bad.cu uses <thrust/sort.h>, which spry's CUDA layer does not cover"},
      {"__device__ int other();\n__global__ void k(int* x) { *x = other(); }",
       R"(1 error: bad.cu:2: "k" uses "other", which this file's device code does not define)"},
      {"\nint main() { return missing; }", "1 error: bad.cu does not compile:\nbad.cu:2:21: error: "},
  };
  scratch.write("program", "old");
  for (const Row& row : rows) {
    scratch.write("bad.cu", row.code);
    EXPECT_THAT(result_of("spry cc -std=c++17 bad.cu -o program"), AllOf(HasSubstr(row.message), Not(StartsWith("0"))));
    EXPECT_EQ(scratch.read("program"), "old");
  }
}

TEST_F(Cc, RefusesBadRequests) {
  scratch.write("k.cu", "int main() {}");
  scratch.write("notes.txt", "");
  const std::pair<const char*, const char*> rows[] = {
      {"spry cc", "spry cc needs a file"},
      {"spry cc absent.cu", "cannot read absent.cu"},
      {"spry cc notes.txt", "add -x cu"},
      {"spry cc k.cu -o k.cu", "-o would replace the input k.cu"},
      {"spry cc k.cu -o", "-o needs a value"},
      {"spry cc k.cu --shraed", "did you mean \"--shared\"?"},
      {"spry cc k.cu -ptx", "no code for NVIDIA's hardware"},
      {"spry cc k.cu -lcublas", "-lcublas: NVIDIA's libraries"},
      {"spry cc -c k.cu k.cu -o k.o", "-o names one output"},
      {"PATH=\"$SPRY_FOLDER\" SPRY_CLANG= spry cc k.cu", "needs clang 22 or later (there is none on the path)"},
      {"SPRY_CLANG=/nowhere/clang spry cc k.cu", "/nowhere/clang does not run"},
  };
  for (const auto& [line, message] : rows) {
    EXPECT_THAT(result_of(line), AllOf(StartsWith("2 error: "), HasSubstr(message))) << line;
  }
  EXPECT_EQ(scratch.read("k.cu"), "int main() {}");
  EXPECT_FALSE(exists("a.out"));
}

}  // namespace
}  // namespace spry::testing
