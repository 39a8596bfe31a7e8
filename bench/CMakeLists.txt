if(NOT SPRY_CPU)
  return()
endif()
find_package(Vulkan REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(spry_bench ${sources})
target_compile_definitions(spry_bench PRIVATE SPRY_BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(spry_bench PRIVATE spry::spry spry_support Vulkan::Vulkan nlohmann_json::nlohmann_json)

# The program fails where a result differs from lavapipe's, and never on a time.
add_test(NAME bench.saxpy COMMAND spry_bench --only saxpy --repeat 1)
add_test(NAME bench.render COMMAND spry_bench render --repeat 1)
set_tests_properties(bench.saxpy bench.render PROPERTIES TIMEOUT 300 ENVIRONMENT SPRY_CACHE=${PROJECT_BINARY_DIR}/test-cache)
