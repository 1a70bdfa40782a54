galley_module(render USES core format ktx gpu)
target_include_directories(galley_render PRIVATE shaders)
galley_embed_shaders(galley_render shaders)

galley_tests(render ONE_PROCESS LIBRARIES galley::geometry)
if(GALLEY_TESTS)
    target_compile_definitions(render_tests PRIVATE GALLEY_SHADERS="${CMAKE_CURRENT_SOURCE_DIR}/shaders")
endif()
galley_benchmarks(render LIBRARIES galley::animation galley::geometry galley::interchange)
