find_package(EnTT CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

galley_module(scene USES core format runtime animation geometry)
target_link_libraries(galley_scene PUBLIC EnTT::EnTT PRIVATE $<BUILD_LOCAL_INTERFACE:nlohmann_json::nlohmann_json>)

galley_tests(scene)
galley_benchmarks(scene)
if(GALLEY_TESTS)
    target_compile_definitions(scene_tests PRIVATE GALLEY_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/tests/fixtures")
endif()
