find_package(Threads REQUIRED)

galley_module(runtime USES core format ktx)
target_link_libraries(galley_runtime PRIVATE Threads::Threads)
galley_tests(runtime LIBRARIES galley::geometry galley::animation)
galley_benchmarks(runtime LIBRARIES galley::c galley::geometry galley::animation galley::interchange)
