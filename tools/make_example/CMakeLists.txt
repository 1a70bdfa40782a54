# `make_example examples/project` writes the example project again.
find_package(libjpeg-turbo CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(make_example ${sources})
target_link_libraries(make_example PRIVATE galley_testing libjpeg-turbo::turbojpeg)
# It runs for a moment, and rarely.
target_compile_options(make_example PRIVATE -O0)
