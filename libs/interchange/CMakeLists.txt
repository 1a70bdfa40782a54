galley_module(interchange USES core)

# Models.
find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
target_link_libraries(galley_interchange PRIVATE draco::draco_static meshoptimizer::meshoptimizer simdjson::simdjson)
# The loops that convert accessors are vectorised only at -O3.
set_source_files_properties(src/gltf/accessors.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

galley_tests(interchange LIBRARIES draco::draco_static meshoptimizer::meshoptimizer)
