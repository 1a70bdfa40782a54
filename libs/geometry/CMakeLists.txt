find_package(meshoptimizer CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

galley_module(geometry USES core format)
target_link_libraries(galley_geometry PRIVATE meshoptimizer::meshoptimizer TBB::tbb)
galley_tests(geometry LIBRARIES TBB::tbb)
galley_benchmarks(geometry LIBRARIES meshoptimizer::meshoptimizer TBB::tbb)
