galley_module(texture USES core ktx)
galley_use_highway(galley_texture)
# Their short loops over vectors must be unrolled for the vectors to stay in registers.
set_source_files_properties(src/bc4_encoder.cpp src/bc7_encoder.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
galley_tests(texture)
if(GALLEY_TESTS)
    galley_use_highway(texture_tests)
endif()
