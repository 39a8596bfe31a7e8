add_library(random_programs STATIC random_expression.cpp random_program.cpp random_source.cpp)
target_include_directories(random_programs PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(random_programs PRIVATE -O0)
target_link_libraries(random_programs PRIVATE fmt::fmt)
