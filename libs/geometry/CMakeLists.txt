find_package(meshoptimizer CONFIG REQUIRED)

galley_module(geometry USES core format)
target_link_libraries(galley_geometry PRIVATE meshoptimizer::meshoptimizer)
galley_tests(geometry)
galley_benchmarks(geometry LIBRARIES meshoptimizer::meshoptimizer)
