find_package(GTest REQUIRED)
include(GoogleTest)

# spry_tests(NAME target...) makes one GoogleTest program from the current folder's sources. Tests that depend on the
# age of Khronos's tools are in its `current/` or `outdated/`.
function(spry_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${spry_tools_folder}/*.cpp)
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${ARGN} fmt::fmt GTest::gmock GTest::gtest_main)
  target_compile_definitions(test_${name} PRIVATE SPRY_BUILT_DEVICES="$<JOIN:${spry_devices},$<COMMA>>")
  # Tests take several times longer to optimise than to run.
  target_compile_options(test_${name} PRIVATE -O0)
  gtest_discover_tests(
    test_${name}
    TEST_PREFIX ${name}.
    DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60
    NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 300 ENVIRONMENT SPRY_CACHE=${PROJECT_BINARY_DIR}/test-cache
               ENVIRONMENT_MODIFICATION SPRY_VULKAN_VALIDATE=set:1)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
